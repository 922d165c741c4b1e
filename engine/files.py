"""Reading users' files, and writing so that a crash never leaves half of one."""

import io
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import LabError

ASSETS = Path(__file__).parent.with_name("assets")
STORY = ASSETS / "corpora" / "story.txt"
MAX_TEXT_BYTES = 20_000_000
LOOK_LIKE_ASCII = ("utf-7", "hz")  # "1+AGE-" and "~{hi~}" are to be read as they stand


@contextmanager
def explaining(doing: str, path: Path) -> Iterator[None]:
    """Turn what the operating system refuses into a message for the user."""
    try:
        yield
    except OSError as error:
        raise LabError(f"Cannot {doing} {path}: {error.strerror or error}.") from error


def read_text(path: Path) -> str:
    """A text file in whatever encoding it was saved, with plain newlines."""
    with explaining("read", path), path.open("rb") as file:
        return decode(file.read(MAX_TEXT_BYTES + 1), str(path))


def decode(data: bytes, source: str) -> str:
    from chardet import detect

    if len(data) > MAX_TEXT_BYTES:
        raise LabError(f"{source} is over the limit of {MAX_TEXT_BYTES // 10**6} MB. Use a part of it.")
    encoding = detect(data, max_bytes=MAX_TEXT_BYTES, exclude_encodings=LOOK_LIKE_ASCII)["encoding"]
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8").read()
    except UnicodeError as error:
        raise LabError(f"{source} is not a text file. Save it as UTF-8 text or CSV.") from error


def read_json(path: Path) -> dict[str, Any]:
    with explaining("read", path):
        data = path.read_bytes()
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LabError(f"{path} is damaged: it is not JSON ({error}).") from error
    if not isinstance(value, dict):
        raise LabError(f"{path} is damaged: it should hold a JSON object.")
    return value


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Afterwards `path` holds all of the old content or all of the new, whatever happens meanwhile."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    with explaining("write", path):
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
