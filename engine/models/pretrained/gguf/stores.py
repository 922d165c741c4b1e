"""Where Ollama and LM Studio keep their models. These folders are only ever read."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ....errors import LabError
from ....files import read_json

OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama/models")
HOST, NAMESPACE, TAG = "registry.ollama.ai", "library", "latest"
MODEL_LAYER = "application/vnd.ollama.image.model"
ADAPTER_LAYER = "application/vnd.ollama.image.adapter"


def _files(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in folder.glob(pattern) if path.is_file())
    return []


def ollama_models() -> dict[str, Path]:
    """Each one's manifest, by the name that `ollama list` shows."""
    own = [Path(os.environ["OLLAMA_MODELS"])] if os.environ.get("OLLAMA_MODELS") else []
    manifests: dict[str, Path] = {}
    for store in (*own, Path.home() / ".ollama" / "models", OLLAMA_SERVICE):
        for path in _files(store / "manifests", "*/*/*/[!.]*"):
            manifests.setdefault(_short("/".join(path.parts[-4:-1]) + f":{path.name}"), path)
    return manifests


def _short(name: str) -> str:
    return name.removeprefix(f"{HOST}/").removeprefix(f"{NAMESPACE}/")


def ollama_name(typed: str) -> str | None:
    """As in Ollama, letter case does not count, and the tag may be left out."""
    name = _short(typed if ":" in typed.rpartition("/")[2] else f"{typed}:{TAG}").lower()
    return next((known for known in ollama_models() if known.lower() == name), None)


def ollama_file(name: str, manifest: Path) -> Path:
    layers = read_json(manifest).get("layers")
    if not isinstance(layers, list):
        layers = []
    digests = {str(layer.get("mediaType")): layer.get("digest") for layer in layers if isinstance(layer, dict)}
    if ADAPTER_LAYER in digests:
        raise LabError(f"{name} has an adapter on top of its weights, which is not supported.")
    if MODEL_LAYER not in digests:
        raise LabError(f"{name} has no weights on this machine; its manifest names none.")
    if not (digest := re.fullmatch(r"sha256[:-]([0-9a-f]{64})", str(digests[MODEL_LAYER]))):
        raise LabError(f"The manifest of {name} is damaged: its digest is no checksum.")
    blob = manifest.parents[4] / "blobs" / f"sha256-{digest[1]}"
    if not os.path.isfile(blob):  # noqa: PTH113  (raises nothing on a folder that cannot be read)
        raise LabError(f"The manifest of {name} names the blob {blob}, which is missing. Run: ollama pull {name}")
    return blob


def _lm_studio_homes() -> Iterator[Path]:
    if os.environ.get("LMSTUDIO_HOME"):
        yield Path(os.environ["LMSTUDIO_HOME"])
    with suppress(OSError, ValueError):
        yield Path((Path.home() / ".lmstudio-home-pointer").read_text("utf-8").strip())
    yield from (Path.home() / ".cache" / "lm-studio", Path.home() / ".lmstudio")


def is_first_file(name: str) -> bool:
    """Of a language model: no vision part, and no later part of a split one."""
    name = name.rpartition("/")[2].lower()
    return name.endswith(".gguf") and "mmproj" not in name and not re.search(r"-(?!00001)\d{5}-of-\d{5}\.gguf$", name)


def lm_studio_models() -> dict[str, Path]:
    """By publisher/repository/file."""
    models: dict[str, Path] = {}
    for home in _lm_studio_homes():
        folder = home / "models"
        with suppress(LabError):
            folder = Path(str(read_json(home / "settings.json").get("downloadsFolder") or folder))
        for path in _files(folder, "*/*/**/*"):
            if is_first_file(path.name):
                models.setdefault(path.relative_to(folder).as_posix(), path)
    return models
