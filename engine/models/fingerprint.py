"""Telling whether a model is still the one that a saved experiment was run on."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..files import MAX_TEXT_BYTES, explaining


def fingerprint_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def fingerprint_of(files: Iterable[Path]) -> str:
    return fingerprint_of_text(" ".join(_identity(path) for path in files if path.exists()))


def _identity(path: Path) -> str:
    with explaining("read", path):
        if path.is_symlink() and path.readlink().parent.name == "blobs":
            return path.readlink().name  # the hub's cache names each file by its checksum
        status = path.stat()
        if status.st_size <= MAX_TEXT_BYTES:
            return hashlib.sha256(path.read_bytes()).hexdigest()
        return f"{status.st_size}:{status.st_mtime_ns}"  # reading gigabytes would take longer than opening them
