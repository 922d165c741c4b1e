"""Opening a model by its name, and listing the ones at hand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import LabError
from ..files import read_json, read_text
from ..work import Work, finish
from .addresses import BUNDLED, Address, Found, lesson_models, models_home, public_name, resolve
from .fingerprint import fingerprint_of_text
from .folder import CONFIG, FORMAT, open_folder
from .model import Model
from .pretrained.gguf.stores import is_first_file, ollama_file, ollama_models

SUGGESTED = {  # the size is that of the weights file on the hub
    "openai-community/gpt2": "548 MB · the most studied",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "269 MB · a Llama that chats",
    "EleutherAI/pythia-70m": "166 MB · the quickest",
    "distilbert/distilgpt2": "353 MB · half of GPT-2",
}


@dataclass(frozen=True)
class Entry:
    name: str
    source: str  # "bundled", "trained", "ollama", "lmstudio", "cached" or "fetch"
    note: str
    address: Address
    found: Found | None = None


def load(name: str | Path) -> Model:
    """Open a bundled model, a folder, a GGUF file, a text file (as word pairs), or a name of the hub or Ollama."""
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
        path = _only_gguf_in(path)
    if path and path.is_dir() and "model_type" not in read_json(path / CONFIG):
        return open_folder(name, path, address.step)
    if address.step is not None:
        raise LabError(f"{public_name(address.place)} has no checkpoints; only models trained here have them.")
    if address.is_bundled and path:
        return _bigram(name, path, None)
    from .pretrained.gguf.header import is_gguf

    path = path or (yield from _finding(address.place))
    if not (path.is_dir() or address.path is None or is_gguf(path)):
        return _bigram(name, path, encoding)
    from .pretrained.opening import opening_folder, opening_gguf

    return (yield from (opening_folder if path.is_dir() else opening_gguf)(name, path, taken_bytes))


def _only_gguf_in(folder: Path) -> Path:
    files = sorted(path for path in folder.glob("*") if is_first_file(path.name))
    if len(files) > 1:
        raise LabError(f"{folder} holds {len(files)} GGUF models. Name one, such as {files[0].name}.")
    if not files:
        raise LabError(f"{folder} is not a model folder: it has no {CONFIG}.")
    return files[0]


def _finding(place: str) -> Work[Path]:
    if ":" not in place:
        from .pretrained.hub import finding

        return (yield from finding(place))
    if manifest := ollama_models().get(place):
        return ollama_file(place, manifest)
    from .pretrained.gguf.hub import finding_gguf

    return (yield from finding_gguf(place))


def _bigram(name: str, path: Path, encoding: str | None) -> Model:
    from .bigram import Bigram

    if path.name == CONFIG or path.suffix in (".safetensors", ".bin", ".pt"):
        raise LabError(
            f"{path} is a model's file. Name a folder that holds {CONFIG} and safetensors weights, or a GGUF file."
        )
    guesses: list[str] = []
    text = read_text(path, encoding, guesses.append)
    model = Bigram(name, text)
    model.fingerprint = fingerprint_of_text(text)
    model.remarks = tuple(guesses)
    return model


def needs_download(address: Address) -> bool:
    if address.path:
        return False
    from .pretrained.gguf.hub import cached_gguf
    from .pretrained.hub_cache import missing_files, snapshot_of

    if ":" in address.place:
        return address.place not in ollama_models() and not cached_gguf(address.place)
    snapshot = snapshot_of(address.place)
    return snapshot is None or bool(missing_files(snapshot))


def _note_on(found: Found) -> str:
    size = "" if found.size is None else f"{found.size / 1e6:,.0f} MB"
    chat = "chats" if found.has_chat_template else ""
    refusal = f"cannot be opened. {found.refusal}" if found.refusal else ""
    return " · ".join(filter(None, (size, found.kind, chat, refusal)))


def catalog() -> list[Entry]:
    """Bundled models, those trained in the app or in this folder, those that other programs keep, and suggestions."""
    from .pretrained.gguf.listing import stored_models
    from .pretrained.hub_cache import cached_models

    bundled = [Entry(name, "bundled", note, Address(name)) for name, note in BUNDLED.items()]
    trained = [*_trained_in(models_home(), ""), *_trained_in(Path(), "./"), *_trained(lesson_models().values())]
    found = sorted([*stored_models(), *cached_models()], key=lambda each: each.refusal is not None)
    kept = [Entry(each.name, each.source, _note_on(each), Address(each.place), each) for each in found]
    cached = {each.name for each in found}
    suggested = [Entry(name, "fetch", note, Address(name)) for name, note in SUGGESTED.items() if name not in cached]
    return bundled + trained + kept + suggested


def _trained_in(home: Path, prefix: str) -> Iterator[Entry]:
    return _trained((path.parent for path in sorted(home.glob(f"[!.]*/{CONFIG}"))), prefix)


def _trained(folders: Iterable[Path], prefix: str = "") -> Iterator[Entry]:
    for folder in folders:
        try:
            config = read_json(folder / CONFIG)
        except LabError:
            continue  # some other program's file
        if config.get("format") == FORMAT:
            name = prefix + folder.name
            address = Address(str(folder.resolve()))
            if resolve(name) != address:  # a folder here hides its bare name
                name = str(address)
            yield Entry(name, "trained", f"width {config.get('width')}, {config.get('steps')} steps", address)
