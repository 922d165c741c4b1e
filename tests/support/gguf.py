"""Writing GGUF files: changed copies of the references, and random models of any size."""

import hashlib
import json
import struct
from pathlib import Path

import numpy as np

from llmlab.engine.models.pretrained.gguf.header import TYPES, read_gguf
from llmlab.engine.transformer.quantised import BLOCK_TYPES
from tests.support.paths import REFERENCE

GGUF = REFERENCE / "gguf"
NUMBERS = {name: number for number, name in TYPES.items()}
FORMS = {bool: (7, "?"), int: (5, "i"), float: (6, "f")}


def _packed(value):
    """Its type's number, and its bytes."""
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        items = list(map(_packed, value))
        return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(data for _, data in items)
    number, code = FORMS[type(value)]
    return number, struct.pack(f"<{code}", value)


def write(path, metadata, tensors):
    """A tensor is its type, its shape and its bytes. A value of ... is left out."""
    metadata, tensors = (
        {key: value for key, value in each.items() if value is not ...} for each in (metadata, tensors)
    )
    header, offset = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(metadata))], 0
    for key, value in metadata.items():
        number, data = _packed(value)
        header += [_packed(key)[1], struct.pack("<I", number), data]
    for name, (kind, shape, data) in tensors.items():
        figures = struct.pack(f"<I{len(shape)}QIQ", len(shape), *reversed(shape), NUMBERS.get(kind, kind), offset)
        header += [_packed(name)[1], figures]
        offset += len(data) + -len(data) % 32
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        for data in (b"".join(header), *(data for _, _, data in tensors.values())):
            file.write(data)
            file.write(bytes(-len(data) % 32))
    return Path(path)


def contents(path):
    header = read_gguf(path if isinstance(path, Path) else GGUF / f"{path}.gguf")
    return header.metadata, {
        name: (each.kind, each.shape, each.bytes.tobytes()) for name, each in header.tensors.items()
    }


def changed(name, metadata=None, tensors=None, path="model.gguf"):
    old_metadata, old_tensors = contents(name)
    return write(path, old_metadata | (metadata or {}), old_tensors | (tensors or {}))


def random_blocks(kind, rows, width, size=0.02, seed=0):
    """Bytes [rows, ...] whose weights are of about this size."""
    block, random = BLOCK_TYPES[kind], np.random.default_rng([seed, rows, width])
    stored = random.integers(0, 256, (rows * width // block.weights, block.size), np.uint8)
    scales = {"Q8_0": (1 / 70,), "Q4_0": (1 / 5,), "Q5_0": (1 / 9,), "Q4_1": (1 / 5, -1.5), "Q5_1": (1 / 9, -1.7)}
    scales |= {"Q4_K": (1 / 250, 7.5 / 250), "Q5_K": (1 / 500, 15.5 / 500), "Q6_K": (1 / 1400,)}
    halves = (size * random.uniform(0.5, 1.5, (len(stored), 1)) * scales[kind]).astype(np.float16).view(np.uint8)
    stored[:, slice(-2, None) if kind == "Q6_K" else slice(halves.shape[1])] = halves
    return stored.reshape(rows, -1)


def random_llama(kind_of, source="llama-biased", width=256, neurons=512, layers=2, heads=4, groups=2, size=0.06):
    """Metadata and tensors. `kind_of` gives a matrix's type by its name, and `source` lends its tokenizer."""
    metadata, old = contents(source)
    figures = {"embedding_length": width, "feed_forward_length": neurons, "block_count": layers}
    figures |= {"attention.head_count": heads, "attention.head_count_kv": groups}
    figures |= dict.fromkeys(("attention.key_length", "attention.value_length", "rope.dimension_count"), width // heads)
    tokens, keys = old["token_embd.weight"][1][0], width // heads * groups
    own = {"attn_q": (width, width), "attn_k": (keys, width), "attn_v": (keys, width), "attn_output": (width, width)}
    own |= {"ffn_gate": (neurons, width), "ffn_up": (neurons, width), "ffn_down": (width, neurons)}
    own |= {"attn_norm": (width,), "ffn_norm": (width,)}
    shapes = {"token_embd": (tokens, width), "output": (tokens, width), "output_norm": (width,)}
    shapes |= {f"blk.{layer}.{name}": shape for layer in range(layers) for name, shape in own.items()}
    tensors = {
        f"{name}.weight": (kind_of(name), shape, random_blocks(kind_of(name), *shape, size, seed).ravel().data)
        if shape[1:]
        else ("F32", shape, np.ones(shape, np.float32).tobytes())
        for seed, (name, shape) in enumerate(shapes.items())
    }
    return metadata | {f"llama.{key}": value for key, value in figures.items()}, tensors


def put_in_ollama(store, name, file, **layer):
    """As `ollama pull` leaves it. `name` is host/namespace/model/tag."""
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    manifest, blob = store / "manifests" / name, store / "blobs" / f"sha256-{digest}"
    for path in (manifest, blob):
        path.parent.mkdir(parents=True, exist_ok=True)
    blob.write_bytes(file.read_bytes())
    layers = [{"mediaType": "application/vnd.ollama.image.model", "digest": f"sha256:{digest}"} | layer]
    manifest.write_text(json.dumps({"schemaVersion": 2, "layers": layers}))
    return blob
