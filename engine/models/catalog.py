"""Opening a model by its name, and listing the ones at hand."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import LabError
from ..files import read_json, read_text
from ..work import Work, finish
from .addresses import BUNDLED, Address, models_home, public_name, resolve
from .fingerprint import fingerprint_of_text
from .folder import CONFIG, FORMAT, open_folder
from .model import Model

SUGGESTED = {  # the size is that of the weights file on the hub
    "openai-community/gpt2": "548 MB · the most studied",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "269 MB · a Llama that chats",
    "EleutherAI/pythia-70m": "166 MB · the quickest",
    "distilbert/distilgpt2": "353 MB · half of GPT-2",
}


@dataclass(frozen=True)
class Entry:
    name: str
    source: str  # "bundled", "trained", "cached" or "fetch"
    note: str
    address: Address


def load(name: str | Path) -> Model:
    """Open a bundled model, a model folder, a text file (as a bigram model) or a Hugging Face hub name."""
    return finish(loading(str(name.absolute()) if isinstance(name, Path) else name))


def loading(which: str | Address, encoding: str | None = None, beside: Model | None = None) -> Work[Model]:
    """`encoding` is for a text file. A model `beside` stays open, so the two must fit in memory together."""
    address = resolve(which) if isinstance(which, str) else which
    name = public_name(str(which)) or public_name(str(address))
    model = yield from _opening(name, address, encoding, beside.mapped_bytes if beside else 0)
    model.address = address
    return model


def _opening(name: str, address: Address, encoding: str | None, taken_bytes: int) -> Work[Model]:
    path = address.path
    if path and path.is_dir() and not (path / CONFIG).exists():
        raise LabError(f"{path} is not a model folder: it has no {CONFIG}.")
    if path and path.is_dir() and "model_type" not in read_json(path / CONFIG):
        return open_folder(name, path, address.step)
    if address.step is not None:
        raise LabError(f"{public_name(address.place)} has no checkpoints; only models trained here have them.")
    if path is None:
        from .pretrained.hub import finding

        path = yield from finding(address.place)
    if path.is_dir():
        from .pretrained.model import opening

        return (yield from opening(name, path, taken_bytes))
    return _bigram(name, path, None if address.is_bundled else encoding)


def _bigram(name: str, path: Path, encoding: str | None) -> Model:
    from .bigram import Bigram

    if path.name == CONFIG or path.suffix in (".safetensors", ".bin", ".gguf", ".pt"):
        raise LabError(f"{path} is a model's file. Name a folder that holds {CONFIG} and safetensors weights.")
    guesses: list[str] = []
    text = read_text(path, encoding, guesses.append)
    model = Bigram(name, text)
    model.fingerprint, model.remarks = fingerprint_of_text(text), tuple(guesses)
    return model


def needs_download(address: Address) -> bool:
    if address.path:
        return False
    from .pretrained.hub_cache import missing_files, snapshot_of

    snapshot = snapshot_of(address.place)
    return snapshot is None or bool(missing_files(snapshot))


def catalog() -> list[Entry]:
    """Bundled models, those trained in the app or under this folder, cached hub models, and suggestions."""
    from .pretrained.hub_cache import cached_models

    entries = [Entry(name, "bundled", note, Address(name)) for name, note in BUNDLED.items()]
    for home, prefix in ((models_home(), ""), (Path(), "./")):
        for path in sorted(home.glob(f"[!.]*/{CONFIG}")):
            try:
                config = read_json(path)
            except LabError:
                continue  # some other program's file
            if config.get("format") == FORMAT:
                name, address = prefix + path.parent.name, Address(str(path.parent.resolve()))
                name = name if resolve(name) == address else str(address)  # a folder here hides its bare name
                entries.append(
                    Entry(name, "trained", f"width {config.get('width')}, {config.get('steps')} steps", address)
                )
    cached = cached_models()
    entries += [Entry(name, "cached", note, Address(name)) for name, note in cached.items()]
    return entries + [
        Entry(name, "fetch", note, Address(name)) for name, note in SUGGESTED.items() if name not in cached
    ]
