"""One request to the hub at a time, as work that reports its progress and can be cancelled."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from huggingface_hub import constants

from ...errors import LabError
from ...work import Work, in_background, waiting_for

PATIENCE = 3.5  # seconds, for the first reply
Result = TypeVar("Result")


class UnreachableError(LabError):
    """No hub answered."""


class _Cancelled(BaseException):
    """Unwinds a download. It is no Exception, so that nothing on the way retries."""


def reaching(name: str, file: str, revision: str = "main") -> Work[bool]:
    """Whether the hub has this file. It is asked once: with no network, a download retries for half a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    timeouts: Any = (PATIENCE, _patience())  # to connect, and to read
    asking = _asking(name, lambda: get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=timeouts))
    return (yield from asking) is not None


def listing(name: str) -> Work[dict[str, int] | None]:
    """The size of each file. None if there is no such repository."""
    from huggingface_hub import HfApi

    def ask() -> dict[str, int]:
        info = HfApi(os.environ.get("HF_ENDPOINT")).model_info(name, files_metadata=True, timeout=_patience())
        return {file.rfilename: file.size or 0 for file in info.siblings or ()}

    return _asking(name, ask)


def _patience() -> float:
    return constants.HF_HUB_ETAG_TIMEOUT if "HF_HUB_ETAG_TIMEOUT" in os.environ else PATIENCE


def _asking(name: str, request: Callable[[], Result]) -> Work[Result | None]:
    reply = _requesting(request)
    patience = _patience()
    deadline = time.monotonic() + patience  # no timeout of the library's covers a name server that is silent
    for _ in waiting_for(reply):
        if time.monotonic() > deadline:
            raise UnreachableError(f"no reply in {patience:g} s; HF_HUB_ETAG_TIMEOUT allows more")
        yield 0.0
    return _outcome(name, reply)


def downloading(name: str, file: str, revision: str = "main") -> Work[Path | None]:
    """None if the repository has no such file. Closing this generator ends the transfer."""
    from huggingface_hub import hf_hub_download

    fraction, cancelled = 0.0, False

    class Meter:
        """Stands in for a tqdm bar. A real one starts a helper process, which fails inside the app."""

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            self.total, self.n = total, initial

        def __enter__(self) -> Self:
            return self

        def __exit__(self, *_: object) -> None:
            pass

        def update(self, count: int = 1) -> None:
            nonlocal fraction
            if cancelled:
                raise _Cancelled
            self.n += count
            fraction = min(self.n / self.total, 1.0) if self.total else 0.0

    meter: Any = Meter
    transfer = _requesting(lambda: hf_hub_download(name, file, revision=revision, tqdm_class=meter))
    try:
        for _ in waiting_for(transfer):
            yield fraction
    finally:
        cancelled = True
        if not transfer.done():
            _remove_partial_files(name)
    path = _outcome(name, transfer)
    return None if path is None else Path(path)


def _remove_partial_files(name: str) -> None:
    """The transfer would do it on its next block, but the process may end before that. Others' files are left."""
    import psutil

    for file in psutil.Process().open_files():
        if file.path.endswith(".incomplete") and name.replace("/", "--") in file.path:
            with suppress(OSError):
                Path(file.path).unlink()


def _requesting(request: Callable[[], Result]) -> Future[Result]:
    from huggingface_hub.utils.logging import set_verbosity_error

    set_verbosity_error()  # its retry notices would land in the middle of the screen
    return in_background(request)


def _outcome(name: str, request: Future[Result]) -> Result | None:
    """None if the file is merely absent. Mirrors say so with a bare 404, and the hub hides a private model by 401."""
    from huggingface_hub import errors, get_token

    error = request.exception()
    if error is None or isinstance(error, MemoryError):
        return request.result()
    cause = (error.__cause__ or error) if isinstance(error, errors.LocalEntryNotFoundError) else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status == 401 and get_token():
        advice = "Unset HF_TOKEN or put a valid one there" if os.environ.get("HF_TOKEN") else "Run: hf auth login"
        raise LabError(f"The hub rejected your access token. {advice}.") from error
    if isinstance(cause, errors.GatedRepoError):
        raise LabError(f"{name} is gated. Accept its terms on huggingface.co, then run: hf auth login") from error
    if isinstance(cause, errors.HFValidationError) or status in (401, 404):
        return None
    if status:
        raise LabError(f"The hub refused {name} (HTTP {status}).") from error
    if isinstance(error, OSError) and error.strerror:
        raise LabError(f"Cannot store {name} in {constants.HF_HUB_CACHE}: {error.strerror}.") from error
    if isinstance(cause, errors.OfflineModeIsEnabled):
        raise UnreachableError("HF_HUB_OFFLINE is set") from error
    raise UnreachableError(str(cause) or type(cause).__name__) from error
