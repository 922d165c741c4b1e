"""Models by their hub names: from the cache if they are there, and otherwise fetched into it."""

from contextlib import suppress
from pathlib import Path

from ...errors import LabError
from ...files import read_json
from ...work import Work, part_of, reporting
from ..folder import CONFIG
from .download import UnreachableError, downloading, reaching
from .families import interpret
from .fitting import announced_bytes, check_fits
from .hub_cache import mark_absent, missing_files, repository_of, snapshot_of, unchecked_files
from .layout import INDEX, PICKLE_ONLY, SINGLE, TOKENIZER, weight_files


def finding(name: str) -> Work[Path]:
    """The model's folder. One that is fully cached costs no request."""
    snapshot = snapshot_of(name)
    if snapshot and not missing_files(snapshot):
        if unchecked_files(snapshot):  # the program that filled the cache may have had no use for them
            with suppress(LabError):  # with no hub, what is here will do
                yield from _completing(snapshot)
        return snapshot
    try:
        return (yield from _fetching(repository_of(snapshot) if snapshot else name))
    except UnreachableError as error:
        snapshot = snapshot_of(name)
        lacking = f"{missing_files(snapshot)[0]} of {name}" if snapshot and missing_files(snapshot) else name
        raise LabError(f"Cannot reach the hub, and {lacking} is not cached here ({error}).") from error


def _completing(snapshot: Path) -> Work[None]:
    """Files of the commit that is cached, and not of a newer one, whose weights may differ."""
    name = repository_of(snapshot)
    if (yield from reaching(name, CONFIG, snapshot.name)):
        yield from _optional_files(name, snapshot, snapshot.name)


def _fetching(name: str) -> Work[Path]:
    """Only the files needed, the config first: what cannot be opened is refused before the weights."""
    config = (yield from _small_file(name, CONFIG)) if (yield from reaching(name, CONFIG)) else None
    if config is None:
        advice = f" For a GGUF file, add its type: {name}:Q4_K_M" if "gguf" in name.lower() else ""
        raise LabError(
            f"There is no folder {name}, and no public model of that name with a {CONFIG} on the hub.{advice}"
        )
    fields = read_json(config)
    shape = interpret(fields)[1]
    check_fits(name, shape, announced_bytes(fields, shape), is_mapped=False)
    if not (yield from _small_file(name, TOKENIZER)):
        raise LabError(f"{name} has no {TOKENIZER}, so text cannot be turned into tokens.")
    yield from _optional_files(name, config.parent)
    yield from _small_file(name, INDEX)
    files = weight_files(config.parent)
    for index, file in enumerate(files):
        if not (yield from part_of(downloading(name, file), index, len(files))):
            fault = f"has no {SINGLE}. Most likely it {PICKLE_ONLY}" if file == SINGLE else f"lacks {file}."
            raise LabError(f"{name} {fault}")
    return config.parent


def _optional_files(name: str, snapshot: Path, revision: str = "main") -> Work[None]:
    for file in unchecked_files(snapshot):
        if not (yield from _small_file(name, file, revision)):
            mark_absent(snapshot, file)


def _small_file(name: str, file: str, revision: str = "main") -> Work[Path | None]:
    return reporting(downloading(name, file, revision), lambda _: 0.0)
