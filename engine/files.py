"""Reading users' files, and writing so that a crash never leaves half of one."""

import io
import json
import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import LabError, excerpt
from .work import ignore

ASSETS = Path(__file__).parent.with_name("assets")
STORY = ASSETS / "corpora" / "story.txt"
MAX_TEXT_BYTES = 20_000_000
LOOK_LIKE_ASCII = ("utf-7", "hz")  # "1+AGE-" and "~{hi~}" are to be read as they stand
ANYONE, OWNER_ONLY = 0o666, 0o600  # file modes, before the umask
Remark = Callable[[str], object]


@contextmanager
def explaining(doing: str, path: Path) -> Iterator[None]:
    """Turn what the operating system refuses into a message for the user."""
    try:
        yield
    except OSError as error:
        raise LabError(f"Cannot {doing} {path}: {error.strerror or error}.") from error


def read_text(path: Path, encoding: str | None = None, on_guess: Remark = ignore) -> str:
    """A text file in whatever encoding it was saved, with plain newlines."""
    with explaining("read", path), path.open("rb") as file:
        return decode(file.read(MAX_TEXT_BYTES + 1), path.name, encoding, on_guess)


def decode(data: bytes, source: str, encoding: str | None = None, on_guess: Remark = ignore) -> str:
    """A short text fits several old encodings equally well, so `on_guess` is told which one was taken."""
    from chardet import detect

    if len(data) > MAX_TEXT_BYTES:
        raise LabError(f"{source} is over the limit of {MAX_TEXT_BYTES // 10**6} MB. Use a part of it.")
    taken = encoding or detect(data, max_bytes=MAX_TEXT_BYTES, exclude_encodings=LOOK_LIKE_ASCII)["encoding"] or "utf-8"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), taken).read().removeprefix("\ufeff")
    except LookupError as error:
        raise LabError(f"There is no encoding {excerpt(taken)}. Name one such as utf-8 or cp1250.") from error
    except UnicodeError as error:
        raise LabError(
            f"{source} is not a text file{f' in {encoding}' if encoding else ''}. Save it as UTF-8."
        ) from error
    if not encoding and not taken.lower().startswith(("utf", "ascii")):
        on_guess(f"{source} was read as {taken}. If letters look wrong, save it as UTF-8 or use --encoding.")
    return text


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


def write_atomically(path: Path, data: bytes, mode: int = ANYONE) -> None:
    """Afterwards `path` holds all of the old content or all of the new, whatever happens meanwhile.

    In all else it is like writing in place: a link is followed, a file keeps its mode and its owner, and one
    that is read-only is refused. `mode` is for a new file.
    """
    with explaining("write", path):
        target = Path(os.path.realpath(path))
        old = target.stat() if os.path.lexists(target) else None
        if old and not stat.S_ISREG(old.st_mode):
            raise LabError(f"Cannot write {path}: it is not a plain file.")
        if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise LabError(f"Cannot write {path}: it is read-only.")
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with open(
                draft, "xb", opener=lambda name, flags: os.open(name, flags, OWNER_ONLY if old else mode)
            ) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if old:
                _copy_access(old, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        with suppress(PermissionError):  # anyone may set a group of their own, but only root another owner
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    mode = stat.S_IMODE(old.st_mode)
    path.chmod(mode if path.stat().st_gid == old.st_gid else mode & ~stat.S_IRWXG)


def mode_like(source: Path) -> int:
    """The mode for files that give away what `source` holds. Their group may be another, so it is all or owner."""
    with explaining("read", source):
        return ANYONE if source.stat().st_mode & stat.S_IROTH else OWNER_ONLY
