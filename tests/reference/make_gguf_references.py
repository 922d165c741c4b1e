"""Convert the small checkpoints with llama.cpp's converter, and record how the gguf package decodes each block type.

    python tests/reference/make_gguf_references.py LLAMA_CPP_FOLDER

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

import json
import runpy
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from safetensors.numpy import save_file

HERE, SOURCE = Path(__file__).parent, Path(sys.argv[1])
NAMES = ("gpt2", "llama", "llama-3", "llama-biased", "llama-linear", "mistral-whole", "qwen2", "qwen3", "neox-serial",
         "phi3", "phi3-long", "smollm3", "gemma3")  # fmt: skip
sys.path[:0] = [str(SOURCE), str(SOURCE / "gguf-py")]


def merged(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def convert(name):
    from conversion.base import ModelBase, TextModel

    TextModel.get_vocab_base_pre = lambda *_: "gpt-2"  # it knows only published tokenizers, by their checksums
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(HERE / "checkpoints" / name, Path(scratch, name)))
        if name.startswith("phi3"):
            merged(folder / "tokenizer_config.json", tokenizer_class="GPT2Tokenizer")
        older_names = {"gpt2": {"n_ctx": 64}, "neox-serial": {"rotary_pct": 1}}.get(name, {})  # which it still reads
        read = ModelBase.load_hparams
        sys.argv = ["convert", str(folder), "--outtype", "f32", "--outfile", str(HERE / "gguf" / f"{name}.gguf")]
        with patch.object(ModelBase, "load_hparams", lambda *args, **named: read(*args, **named) | older_names):
            runpy.run_path(str(SOURCE / "convert_hf_to_gguf.py"), run_name="__main__")


def record_blocks():
    import gguf

    arrays, random = {}, np.random.default_rng(0)
    for name in ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K"):
        kind = gguf.GGMLQuantizationType[name]
        weights, size = gguf.GGML_QUANT_SIZES[kind]
        stored = random.integers(0, 256, (4, 512 // weights * size), np.uint8)
        stored[:, 1::2] &= 0xBF  # no float16 is then infinite
        arrays |= {name: stored, f"{name} decoded": gguf.dequantize(stored, kind)}
    save_file(arrays, HERE / "blocks.safetensors")


(HERE / "gguf").mkdir(exist_ok=True)
for each in NAMES:
    convert(each)
record_blocks()
