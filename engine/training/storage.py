"""Writing a model's folder while it trains. At every moment the folder opens, and can be resumed from."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import save

from ..errors import LabError
from ..files import ANYONE, explaining, mode_like, write_atomically
from ..models.corpus import Corpus
from ..models.folder import CHECKPOINTS, CONFIG, CORPUS, WEIGHTS, Recipe, checkpoint_path, checkpoint_steps, describe
from ..models.tensors import read_all, read_header
from ..models.trained_weights import shapes
from ..transformer.config import Config
from .gradients import Arrays
from .history import HISTORY, History, parse_history, read_history
from .optimiser import initial_moments, moment_shapes

RESUME = "resume.safetensors"  # weights, moments and history in one file, so that they always agree
LOCK = ".lock"


@dataclass
class State:
    weights: Arrays
    moments: Arrays
    history: History

    @property
    def step(self) -> int:
        return len(self.history.losses)


def check_free(folder: Path) -> None:
    with explaining("use", folder):
        if (folder / CONFIG).exists():
            advice = "Add --resume to go on training it, or name" if (folder / RESUME).exists() else "Name"
            raise LabError(f"{folder} already holds a model. {advice} another folder.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise LabError(f"{folder} exists and is not an empty folder. Name a new one.")


def create(folder: Path, recipe: Recipe, corpus: Corpus, state: State, mode: int = ANYONE) -> bool:
    """The model appears whole or not at all. `mode` is that of its files. True if the folder is a new one."""
    check_free(folder)
    target = folder.resolve()
    is_new = not target.exists()  # if not, it may be a mount or someone's working folder, and must stay
    draft = (target.parent if is_new else target) / f".{secrets.token_hex(8)}.part"
    try:
        with explaining("create", folder):
            (draft / CHECKPOINTS).mkdir(parents=True)
            for name, content in describe(recipe, corpus).items():
                write_atomically(draft / name, content, mode)
            store(draft, state, checkpoint=True)
            if is_new:
                draft.rename(target)
            else:
                for path in sorted(draft.iterdir(), key=lambda path: path.name == CONFIG):
                    path.rename(target / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return is_new


def store(folder: Path, state: State, checkpoint: bool) -> None:
    """The file to resume from goes last: after a crash, whatever is newer is simply made again."""
    weights = save(state.weights)
    history = state.history.to_json()
    mode = mode_like(folder / CORPUS)  # the weights know it by heart
    if checkpoint:
        write_atomically(checkpoint_path(folder, state.step), weights, mode)
    write_atomically(folder / WEIGHTS, weights, mode)
    write_atomically(folder / HISTORY, history.encode(), mode)
    if state.history.finished:
        (folder / RESUME).unlink(missing_ok=True)
    else:
        write_atomically(folder / RESUME, save(state.weights | state.moments, {"history": history}), mode)


def restore(folder: Path, config: Config) -> State:
    expected = shapes(config)
    if not (folder / RESUME).exists():
        weights = read_all(folder / WEIGHTS, expected)
        history = read_history(folder)
        if not history.finished:
            raise LabError(f"{folder} has lost its {RESUME}, so its training cannot go on.")
        return State(weights, initial_moments(weights), history)
    moments = moment_shapes(expected)
    arrays = read_all(folder / RESUME, expected | moments)
    history = parse_history(read_header(folder / RESUME)[1].get("history", ""), folder / RESUME)
    return State({name: arrays[name] for name in expected}, {name: arrays[name] for name in moments}, history)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep a second trainer out, and clear away what a killed one left half written."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK, blocking=False)
    with explaining("write in", folder):
        try:
            lock.acquire()
        except Timeout as error:
            raise LabError(f"{folder} is being trained already, by another process.") from error
    try:
        for leftover in (*folder.glob(".*.part"), *(folder / CHECKPOINTS).glob(".*.part")):
            leftover.unlink(missing_ok=True)
        yield
    finally:
        (folder / LOCK).unlink(missing_ok=True)
        lock.release()


def discard(folder: Path, folder_too: bool) -> None:
    """Remove what training wrote, and nothing else."""
    for name in (CONFIG, CORPUS, WEIGHTS, HISTORY, RESUME, LOCK):
        (folder / name).unlink(missing_ok=True)
    for step in checkpoint_steps(folder):
        checkpoint_path(folder, step).unlink()
    with suppress(OSError):  # the user has put something there
        (folder / CHECKPOINTS).rmdir()
        if folder_too:
            folder.rmdir()
