"""The Hugging Face cache, which other programs fill too. Nothing here makes a request or loads an HTTP client."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants

from ...errors import LabError
from ...files import read_json
from ..addresses import SHORT_HUB_NAMES, Found
from ..folder import CONFIG
from .chat import read_template
from .families import interpret
from .layout import OPTIONAL, SETTINGS, needed_files, optional_json, weight_files


def snapshot_of(name: str) -> Path | None:
    """The model's folder, under its full name or its short one: whichever is more complete."""
    snapshots = []
    for alias in (name, *(short for short, full in SHORT_HUB_NAMES.items() if full == name)):
        repository = Path(constants.HF_HUB_CACHE) / "--".join(["models", *alias.split("/")])
        with suppress(OSError, ValueError):
            snapshots.append(repository / "snapshots" / (repository / "refs" / "main").read_text().strip())
    return min(snapshots, key=lambda folder: len(missing_files(folder)), default=None)


def repository_of(snapshot: Path) -> str:
    return snapshot.parents[1].name.removeprefix("models--").replace("--", "/", 1)


def missing_files(snapshot: Path) -> list[str]:
    return [file for file in needed_files(snapshot) if not (snapshot / file).exists()]


def unchecked_files(snapshot: Path) -> list[str]:
    """Optional files that are not here, and that nobody has asked the hub for."""
    if snapshot.parent.name != "snapshots":
        return []  # a folder of the user's own
    return [file for file in OPTIONAL if not (snapshot / file).exists() and not _absence_mark(snapshot, file).exists()]


def mark_absent(snapshot: Path, file: str) -> None:
    """The library does this only if the reply names a commit, and a mirror's may not."""
    with suppress(OSError):
        _absence_mark(snapshot, file).parent.mkdir(parents=True, exist_ok=True)
        _absence_mark(snapshot, file).touch()


def _absence_mark(snapshot: Path, file: str) -> Path:
    return snapshot.parents[1] / ".no_exist" / snapshot.name / file


def cached_models() -> Iterator[Found]:
    """Those with safetensors weights and a tokenizer."""
    repositories = sorted(Path(constants.HF_HUB_CACHE).glob("models--*"))
    names = (repository.name.removeprefix("models--").replace("--", "/", 1) for repository in repositories)
    for name in dict.fromkeys(SHORT_HUB_NAMES.get(name, name) for name in names):
        with suppress(LabError):
            if (folder := snapshot_of(name)) and not missing_files(folder):
                yield _looked_at(name, folder)


def _looked_at(name: str, folder: Path) -> Found:
    fields = read_json(folder / CONFIG)
    size = sum((folder / file).stat().st_size for file in weight_files(folder))
    kind = {"float16": "F16", "bfloat16": "BF16"}.get(str(fields.get("dtype") or fields.get("torch_dtype")), "F32")
    try:
        interpret(fields)
        has_template = bool(read_template(folder, optional_json(folder / SETTINGS)))
    except LabError as error:
        return Found(name, "cached", name, size, kind, str(error))
    return Found(name, "cached", name, size, kind, None, has_template)
