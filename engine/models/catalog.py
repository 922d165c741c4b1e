"""Finding a model by its name, and listing the ones at hand."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from ..errors import LabError, excerpt
from ..files import ASSETS, STORY, read_json, read_text
from ..work import Work, finish
from .folder import CONFIG, FORMAT, open_folder
from .model import Model

BUNDLED = {
    "tiny": "knows 40 answers by heart",
    "tiny-wide": "the same, twice as wide",
    "tiny-ru": "the same, in Russian",
    "bigram": "word pairs from a story",
}
SUGGESTED = {  # the size is that of the weights file on the hub
    "openai-community/gpt2": "548 MB · the most studied",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "269 MB · a Llama that chats",
    "EleutherAI/pythia-70m": "166 MB · the quickest",
    "distilbert/distilgpt2": "353 MB · half of GPT-2",
}
HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Entry:
    name: str
    source: str  # "bundled", "trained", "cached" or "fetch"
    note: str


def models_home() -> Path:
    """Where the app keeps the models that it trains. They open by their bare names."""
    return user_data_path("llmlab") / "models"


def split_checkpoint(name: str) -> tuple[str, int | None]:
    """ "tiny@40" is tiny as it was after 40 steps of training."""
    match = re.fullmatch(r"(.+)@(\d{1,9})", name)
    return (match[1], int(match[2])) if match and not os.path.lexists(name) else (name, None)


def locate(name: str) -> Path | None:
    """The file or folder that a name stands for, if it is on this machine."""
    if name in BUNDLED:
        return STORY if name == "bigram" else ASSETS / "models" / name
    own, trained = os.path.expanduser(name), os.path.join(models_home(), name)  # noqa: PTH111, PTH118
    # A folder that holds no model, or a file, does not hide a trained model of its name.
    tests = ((own, os.path.join(own, CONFIG)), (trained, os.path.join(trained, CONFIG)), (own, own))  # noqa: PTH118
    return next((Path(path) for path, sign in tests if name and os.path.exists(sign)), None)  # noqa: PTH110


def load(name: str | Path) -> Model:
    """Open a bundled model, a model folder, a text file (as a bigram model) or a Hugging Face hub name."""
    return finish(loading(str(name.absolute()) if isinstance(name, Path) else name))


def loading(name: str) -> Work[Model]:
    base, step = split_checkpoint(name)
    path = locate(base)
    if path is None and HUB_NAME.fullmatch(name):
        from .pretrained.hub import cached_folder, fetching

        path = cached_folder(name) or (yield from fetching(name))
    if path is None:
        raise LabError(
            f"There is no model {excerpt(name, 60)}. Name one of {', '.join(BUNDLED)}, a model folder, "
            "a text file, or a hub model such as openai-community/gpt2."
        )
    if path.is_dir() and not (path / CONFIG).exists():
        raise LabError(f"{path} is not a model folder: it has no {CONFIG}.")
    if path.is_dir() and "model_type" not in read_json(path / CONFIG):
        return open_folder(name, path, step)
    if step is not None:
        raise LabError(f"{base} has no checkpoints; only models trained here have them.")
    if path.is_dir():
        from .pretrained.model import opening

        return (yield from opening(name, path))
    if path.name == CONFIG or path.suffix in (".safetensors", ".bin", ".gguf", ".pt"):
        raise LabError(f"{path} is a model's file. Name a folder that holds {CONFIG} and safetensors weights.")
    from .bigram import Bigram

    return Bigram(name, read_text(path))


def needs_download(name: str) -> bool:
    if locate(split_checkpoint(name)[0]) or not HUB_NAME.fullmatch(name):
        return False
    from .pretrained.hub import cached_folder

    return cached_folder(name) is None


def lasting_name(name: str) -> str:
    """A name that opens the same model from any working folder."""
    base, step = split_checkpoint(name)
    path = locate(base)
    if path is None or base in BUNDLED or path == models_home() / base:
        return name
    return str(path.absolute()) + ("" if step is None else f"@{step}")


def catalog() -> list[Entry]:
    """Bundled models, those trained in the app or under this folder, cached hub models, and suggestions."""
    from .pretrained.hub import cached_models

    entries = [Entry(name, "bundled", note) for name, note in BUNDLED.items()]
    for home, prefix in ((models_home(), ""), (Path(), "./")):
        for path in sorted(home.glob(f"[!.]*/{CONFIG}")):
            try:
                config = read_json(path)
            except LabError:
                continue  # some other program's file
            if config.get("format") == FORMAT:
                note = f"width {config.get('width')}, {config.get('steps')} steps"
                entries.append(Entry(prefix + path.parent.name, "trained", note))
    cached = cached_models()
    entries += [Entry(name, "cached", note) for name, note in cached.items()]
    return entries + [Entry(name, "fetch", note) for name, note in SUGGESTED.items() if name not in cached]
