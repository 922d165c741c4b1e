"""From a Hugging Face folder or a GGUF file to a model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event

from ...files import read_json
from ...transformer.config import Config
from ...transformer.operations import Operations
from ...work import Status, Work, in_background, waiting_for
from ..fingerprint import fingerprint_of
from ..folder import CONFIG
from .checkpoint import Checkpoint, tensors_in
from .families import interpret
from .fitting import check_fits
from .gguf.architectures import interpret_header
from .gguf.header import read_gguf
from .gguf.vocabulary import Vocabulary
from .hub_cache import unchecked_files
from .layout import OPTIONAL, TEMPLATE, needed_files
from .model import PretrainedModel
from .text import Text, text_in

COMPILING = "compiling for this processor, once only"


def _kernels(checkpoint: Checkpoint, compiling: Event) -> Operations:
    from ...kernels.operations import CompiledOperations

    return CompiledOperations(checkpoint.stored_types, compiling.set)


def _assembling(
    name: str, kind: str, config: Config, checkpoint: Checkpoint, make_text: Callable[[], Text], taken_bytes: int
) -> Work[PretrainedModel]:
    size = sum(tensor.size for tensor in checkpoint.tensors.values())
    check_fits(name, config, size, is_mapped=True, taken_bytes=taken_bytes)
    # The kernels, the tokenizer and the weights' pages each take a while, so they come side by side.
    compiling = Event()
    ops = in_background(partial(_kernels, checkpoint, compiling))
    text = in_background(make_text)
    for index, tensor in enumerate(checkpoint.tensors.values()):
        tensor.page_in()
        yield 0.9 * index / len(checkpoint.tensors)
    for _ in waiting_for(ops):
        yield Status(0.9, COMPILING) if compiling.is_set() else 0.9
    model = PretrainedModel(name, kind, checkpoint.transformer(ops.result()), text.result())
    model.mapped_bytes = size
    return model


def opening_folder(name: str, folder: Path, taken_bytes: int = 0) -> Work[PretrainedModel]:
    fields = read_json(folder / CONFIG)
    family, config = interpret(fields)
    checkpoint = Checkpoint(folder, tensors_in(folder), family, config)
    make_text = partial(text_in, folder, fields)
    model = yield from _assembling(name, fields["model_type"], config, checkpoint, make_text, taken_bytes)
    model.fingerprint = fingerprint_of(folder / file for file in (*needed_files(folder), *OPTIONAL))
    if TEMPLATE in unchecked_files(folder):
        model.why_no_template = f" cached here, and the hub could not be asked for its {TEMPLATE}"
    return model


def opening_gguf(name: str, path: Path, taken_bytes: int = 0) -> Work[PretrainedModel]:
    header = read_gguf(path)
    family, config, kind = interpret_header(header)
    checkpoint = Checkpoint(path, header.tensors, family, config)
    model = yield from _assembling(name, kind, config, checkpoint, Vocabulary(header).text, taken_bytes)
    model.fingerprint = fingerprint_of(header.paths)
    model.why_no_template = " in its file"
    return model
