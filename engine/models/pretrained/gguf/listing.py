"""What Ollama, LM Studio and the hub's cache hold, and whether each can be opened."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ....errors import LabError
from ...addresses import Found
from ..checkpoint import Checkpoint
from .architectures import interpret_header
from .header import Header, read_gguf
from .hub import cached_gguf_models
from .stores import lm_studio_models, ollama_file, ollama_models
from .vocabulary import tokenizer_kind

MIXTURES = {
    2: "Q4_0",
    3: "Q4_1",
    7: "Q8_0",
    8: "Q5_0",
    9: "Q5_1",
    14: "Q4_K_S",
    15: "Q4_K_M",
    16: "Q5_K_S",
    17: "Q5_K_M",
    18: "Q6_K",
}


def kind_of(header: Header) -> str:
    """The name of its mixture of types, or else the type of most of its matrices."""
    kinds = Counter(tensor.kind for tensor in header.tensors.values() if len(tensor.shape) == 2)
    mixture = header.metadata.get("general.file_type")
    if isinstance(mixture, int) and mixture in MIXTURES:
        return MIXTURES[mixture]
    return kinds.most_common(1)[0][0] if kinds else "none"


def _looked_at(name: str, source: str, place: str, find: Callable[[], Path]) -> Found:
    path, size, kind = None, None, None
    try:
        header = read_gguf(path := find(), with_vocabulary=False)
        size = sum(part.stat().st_size for part in header.paths)
        kind = kind_of(header)
        family, config, _ = interpret_header(header)
        Checkpoint(path, header.tensors, family, config)
        tokenizer_kind(header)
    except LabError as error:
        return Found(name, source, place, size, kind, str(error).replace(f"{path}: ", "").replace(str(path), "It"))
    return Found(name, source, place, size, kind, None, bool(header.metadata.get("tokenizer.chat_template")))


def stored_models() -> Iterator[Found]:
    for name, manifest in ollama_models().items():
        yield _looked_at(name, "ollama", name, partial(ollama_file, name, manifest))
    for name, path in lm_studio_models().items():
        yield _looked_at(name, "lmstudio", str(path.absolute()), path.absolute)
    for name, path in cached_gguf_models().items():
        yield _looked_at(name, "cached", name, path.absolute)
