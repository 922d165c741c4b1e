"""The folder of a model trained here. `docs/models.md` describes the format."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import LabError, excerpt
from ..files import read_json
from ..transformer.config import Config
from .characters import CharacterModel
from .corpus import Corpus, Pair
from .fingerprint import fingerprint_of
from .tensors import read_all
from .trained_weights import shapes, transformer_of

FORMAT, VERSION = "llmlab", 1
CONFIG = "config.json"
CORPUS = "corpus.json"
WEIGHTS = "model.safetensors"
CHECKPOINTS = "checkpoints"
MAX_LAYERS = 64


@dataclass(frozen=True)
class Recipe:
    """A model's shape, and how it is trained. With the corpus it decides the weights."""

    width: int
    hidden: int
    layers: int
    heads: int
    context: int
    steps: int  # in the first round
    rounds: int  # at most: another follows only while answers are wrong
    batch: int
    seed: int
    learning_rate: float

    def config(self, corpus: Corpus) -> Config:
        heads, head_size = self.heads, self.width // self.heads
        return Config(len(corpus.alphabet), self.context, self.width, self.layers, heads, heads, head_size, self.hidden)


def checkpoint_path(folder: Path, step: int) -> Path:
    return folder / CHECKPOINTS / f"{step}.safetensors"


def checkpoint_steps(folder: Path) -> tuple[int, ...]:
    stems = (path.stem for path in (folder / CHECKPOINTS).glob("*.safetensors"))
    return tuple(sorted(int(stem) for stem in stems if stem.isdecimal()))


def describe(recipe: Recipe, corpus: Corpus) -> dict[str, bytes]:
    """The files of a folder that never change, by name."""
    config = {"format": FORMAT, "version": VERSION, "alphabet": corpus.alphabet, **asdict(recipe)}
    contents = {CONFIG: config, CORPUS: asdict(corpus)}
    return {name: json.dumps(value, indent=1, ensure_ascii=False).encode() for name, value in contents.items()}


def read_description(folder: Path) -> tuple[Recipe, Corpus]:
    config = read_json(folder / CONFIG)
    if config.get("format") != FORMAT:
        raise LabError(f"{folder} does not hold a model trained by llmlab.")
    if config.get("version") != VERSION:
        version = excerpt(str(config.get("version")))
        raise LabError(f"{folder} has the format version {version}; this llmlab reads {VERSION}. Upgrade it.")
    for field, kind in Recipe.__annotations__.items():
        value = config.get(field)
        least = 0 if field in ("seed", "learning_rate") else 1
        most = MAX_LAYERS if field == "layers" else 2**32
        if not (isinstance(value, kind | int) and least <= value <= most):
            raise LabError(f"{folder / CONFIG} is damaged: {field} is {excerpt(json.dumps(value))}.")
    corpus = _read_corpus(folder / CORPUS)
    if corpus.alphabet != config.get("alphabet"):
        raise LabError(f"{folder} is damaged: the alphabet in {CONFIG} is not that of {CORPUS}.")
    return Recipe(**{field: config[field] for field in Recipe.__annotations__}), corpus


def _read_corpus(path: Path) -> Corpus:
    match read_json(path):
        case {"pairs": list(pairs), "text": str(text), "markers": [str(question), str(answer)]} if all(
            isinstance(pair, list) and [type(part) for part in pair] == [str, str] for pair in pairs
        ):
            return Corpus(tuple(Pair(*pair) for pair in pairs), text, (question, answer))
    raise LabError(f"{path} is damaged: it should hold pairs, text and markers.")


def open_folder(name: str, folder: Path, step: int | None = None) -> CharacterModel:
    """The model's latest weights, or those of the checkpoint at `step`."""
    recipe, corpus = read_description(folder)
    steps = checkpoint_steps(folder)
    if step is not None and step not in steps:
        raise LabError(f"There is no checkpoint {name}. The steps kept are {', '.join(map(str, steps))}.")
    config = recipe.config(corpus)
    weights = folder / WEIGHTS if step is None else checkpoint_path(folder, step)
    model = CharacterModel(name, transformer_of(config, read_all(weights, shapes(config))), corpus, steps)
    model.fingerprint = fingerprint_of([folder / CONFIG, weights])
    return model
