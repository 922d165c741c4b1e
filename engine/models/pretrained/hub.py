"""Models by their hub names: from the shared Hugging Face cache, or fetched into it."""

import io
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from huggingface_hub import constants

from ...errors import LabError
from ...files import read_json
from ...work import Work, part_of, reporting
from ..folder import CONFIG
from .checkpoint import INDEX, PICKLE_ONLY, SINGLE, check_fits, weight_files
from .families import interpret
from .text import GENERATION, SETTINGS, SPECIALS, TEMPLATE, TOKENIZER


def cached_folder(name: str) -> Path | None:
    """The model's folder if all of it is here. This makes no request, and loads no HTTP client."""
    repository = Path(constants.HF_HUB_CACHE) / "--".join(["models", *name.split("/")])
    with suppress(OSError, LabError):
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
        known_absent = (repository / ".no_exist" / folder.name / SETTINGS).exists()
        needed = (CONFIG, TOKENIZER, *weight_files(folder), *[SETTINGS] * (not known_absent))
        if all((folder / file).exists() for file in needed):
            return folder
    return None


def cached_models() -> dict[str, str]:
    """A note on each cached model that can be opened."""
    notes = {}
    for repository in sorted(Path(constants.HF_HUB_CACHE).glob("models--*--*")):
        name = repository.name.removeprefix("models--").replace("--", "/", 1)
        with suppress(LabError):
            if folder := cached_folder(name):
                _, config = interpret(read_json(folder / CONFIG))
                megabytes = sum((folder / file).stat().st_size for file in weight_files(folder)) / 1e6
                notes[name] = f"{megabytes:,.0f} MB · {config.layers * config.heads} heads"
    return notes


def fetching(name: str) -> Work[Path]:
    """Fetch only the files needed, the config first: what cannot be opened is refused before the weights."""
    config = yield from _small_file(name, CONFIG)
    if config is None:
        raise LabError(f"There is no folder {name}, and no public model of that name with a {CONFIG} on the hub.")
    check_fits(name, interpret(read_json(config))[1])
    if not (yield from _small_file(name, TOKENIZER)):
        raise LabError(f"{name} has no {TOKENIZER}, so text cannot be turned into tokens.")
    for file in (SETTINGS, SPECIALS, GENERATION, TEMPLATE, INDEX):
        yield from _small_file(name, file)
    files = weight_files(config.parent)
    for index, file in enumerate(files):
        if not (yield from part_of(_downloading(name, file), index, len(files))):
            fault = f"has no {SINGLE}. Most likely it {PICKLE_ONLY}" if file == SINGLE else f"lacks {file}."
            raise LabError(f"{name} {fault}")
    return config.parent


def _small_file(name: str, file: str) -> Work[Path | None]:
    return reporting(_downloading(name, file), lambda _: 0.0)


class _Cancelled(BaseException):
    """Unwinds a download. It is no Exception, so that nothing on the way retries."""


def _downloading(name: str, file: str) -> Work[Path | None]:
    """None if the repository has no such file. Closing this generator ends the transfer."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.logging import set_verbosity_error
    from tqdm import tqdm

    fraction, cancelled = 0.0, False
    result: Future[str] = Future()

    class Meter(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            self.received, self.expected = options.get("initial", 0), options.get("total")
            super().__init__(disable=True, file=io.StringIO())

        def update(self, count: float | None = 1) -> None:
            nonlocal fraction
            if cancelled:
                raise _Cancelled
            self.received += count or 0
            fraction = min(self.received / self.expected, 1.0) if self.expected else 0.0

    def download() -> None:
        try:
            result.set_result(hf_hub_download(name, file, tqdm_class=Meter))
        except BaseException as error:
            result.set_exception(error)

    set_verbosity_error()  # its retry notices would land in the middle of the screen
    Thread(target=download, daemon=True).start()
    try:
        while not wait([result], timeout=0.05).done:
            yield fraction
    finally:
        cancelled = True
    error = result.exception()
    if error and (message := _explain(name, error)):
        raise LabError(message) from error
    return None if error else Path(result.result())


def _explain(name: str, error: BaseException) -> str | None:
    """None if the file is merely absent. Mirrors say so with a bare 404, and the hub hides a private model by 401."""
    from huggingface_hub import errors

    cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if isinstance(cause, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms on huggingface.co, then run: hf auth login"
    if isinstance(cause, errors.HFValidationError) or status in (401, 404):
        return None
    if status:
        return f"The hub refused {name} (HTTP {status})."
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot store {name} in {constants.HF_HUB_CACHE}: {error.strerror}."
    return f"Cannot reach the hub, and {name} is not cached here ({cause or error})."
