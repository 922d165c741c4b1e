"""One GGUF file of a repository on the hub, named as llama.cpp and Ollama name it: owner/repo:Q4_K_M."""

import re
from collections.abc import Iterable
from pathlib import Path

from huggingface_hub import constants

from ....errors import LabError
from ....work import Work, part_of
from ..download import UnreachableError, downloading, listing
from ..fitting import check_size
from ..hub_cache import repository_of
from .header import PART, parts_of
from .stores import is_first_file

TYPE_IN_NAME = re.compile(r"(?<![a-z0-9])(i?q\d\w*|b?f16|fp?32|fp16)(?![a-z0-9])", re.IGNORECASE)
UNSUPPORTED = re.compile(r"iq\d|tq\d|q[123]_|mxfp", re.IGNORECASE)


def tag_of(file: str) -> str:
    """What tells this file from the others of its repository: its type if its name has one, else that name."""
    name = file.rpartition("/")[2]
    types = TYPE_IN_NAME.findall(part[1] if (part := PART.fullmatch(name)) else name[: -len(".gguf")])
    return types[-1].upper() if types else name


def _choose(name: str, files: Iterable[str]) -> str | None:
    tag = name.rpartition(":")[2].lower()
    models = filter(is_first_file, set(files))
    fitting = sorted(file for file in models if tag in (tag_of(file).lower(), file.rpartition("/")[2].lower()))
    whole = [file for file in fitting if not PART.fullmatch(file)] or fitting  # the same model may be there split too
    if len(whole) > 1:
        raise LabError(f"{name} fits {len(whole)} files. Put one's name after the colon: {', '.join(whole[:4])}.")
    return whole[0] if whole else None


def _cached_files(repository: str = "*") -> dict[str, dict[str, Path]]:
    """For each repository: the whole models in it, by their names there. The newest download wins."""
    found: dict[str, dict[str, Path]] = {}
    snapshots = Path(constants.HF_HUB_CACHE).glob(f"models--{repository.replace('/', '--')}/snapshots/*/")
    for snapshot in sorted(snapshots, key=lambda folder: folder.stat().st_mtime):
        for path in snapshot.rglob("*.gguf"):
            if is_first_file(path.name) and all(part.exists() for part in parts_of(path)):
                found.setdefault(repository_of(snapshot), {})[path.relative_to(snapshot).as_posix()] = path
    return found


def cached_gguf_models() -> dict[str, Path]:
    models = {}
    for repository, files in sorted(_cached_files().items()):
        tags = [tag_of(file) for file in files]
        for (file, path), tag in zip(files.items(), tags, strict=True):
            models[f"{repository}:{tag if tags.count(tag) == 1 else file.rpartition('/')[2]}"] = path
    return models


def cached_gguf(name: str) -> Path | None:
    repository = name.rpartition(":")[0]
    files = _cached_files(repository).get(repository, {})
    return files.get(_choose(name, files) or "")


def finding_gguf(name: str) -> Work[Path]:
    """One that is cached costs no request."""
    if path := cached_gguf(name):
        return path
    repository, _, tag = name.rpartition(":")
    if UNSUPPORTED.match(tag):
        raise LabError(f"Weights of the type {tag} are not supported. Take a file such as Q4_K_M or Q8_0.")
    try:
        sizes = yield from listing(repository)
        if sizes is None:
            raise LabError(f"Ollama has no model {name} here, and there is no public {repository} on the hub.")
        if (file := _choose(name, sizes)) is None:
            tags = ", ".join(sorted({tag_of(each) for each in sizes if is_first_file(each)}))
            raise LabError(f"{repository} has no GGUF file of the type {tag}. It has {tags or 'none at all'}.")
        files = [part.as_posix() for part in parts_of(Path(file))]
        check_size(name, sum(sizes.get(each, 0) for each in files))
        for index, each in enumerate(files):
            if not (path := (yield from part_of(downloading(repository, each), index, len(files)))):
                raise LabError(f"{repository} lacks {each}.")
    except UnreachableError as error:
        raise LabError(f"Cannot reach the hub, and {name} is not cached here ({error}).") from error
    assert path
    return path
