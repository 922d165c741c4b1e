"""From a name that a user typed to the one model that it means, now and from any other working folder."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from ..errors import LabError, excerpt
from ..files import ASSETS, STORY
from .folder import CONFIG

BUNDLED = {
    "tiny": "knows 40 answers by heart",
    "tiny-wide": "the same, twice as wide",
    "tiny-ru": "the same, in Russian",
    "bigram": "word pairs from a story",
}
HUB_NAME = re.compile(r"([A-Za-z0-9][\w.-]*/)?\w[\w.-]*", re.ASCII)
SHORT_HUB_NAMES = {  # these are older than the hub's owners, and tutorials still use them
    "gpt2": "openai-community/gpt2",
    "gpt2-medium": "openai-community/gpt2-medium",
    "gpt2-large": "openai-community/gpt2-large",
    "gpt2-xl": "openai-community/gpt2-xl",
    "distilgpt2": "distilbert/distilgpt2",
}


@dataclass(frozen=True)
class Address:
    """As a text, it is a name that opens the same model from any working folder."""

    place: str  # a bundled model's name, a hub name, Ollama's name:tag, or an absolute path
    step: int | None = None  # of a checkpoint

    def __str__(self) -> str:
        return self.place if self.step is None else f"{self.place}@{self.step}"

    @property
    def is_bundled(self) -> bool:
        return self.place in BUNDLED

    @property
    def path(self) -> Path | None:
        """None for a model of the hub, or of Ollama."""
        if self.is_bundled:
            return STORY if self.place == "bigram" else ASSETS / "models" / self.place
        return Path(self.place) if Path(self.place).is_absolute() else None

    def at(self, step: int | None) -> "Address":
        return replace(self, step=step)


class Found(NamedTuple):
    """A model that another program keeps."""

    name: str
    source: str
    place: str  # for its address
    size: int | None  # in bytes
    kind: str | None  # the type of its weights
    refusal: str | None  # why it cannot be opened
    has_chat_template: bool = False


def models_home() -> Path:
    """Where the app keeps the models that it trains. They open by their bare names."""
    return user_data_path("llmlab") / "models"


def lessons_home() -> Path:
    """Where a class's lesson is unpacked, with its models."""
    return user_data_path("llmlab") / "lessons"


def lesson_models() -> dict[str, Path]:
    """By their bare names. Of two with one name, that of the later lesson counts."""
    configs = sorted(lessons_home().glob(f"*/[!.]*/*/{CONFIG}"), key=lambda path: path.stat().st_mtime_ns)
    return {path.parent.name: path.parent for path in configs}


def public_name(name: str) -> str:
    """The name for screens and exports. A whole path would give away the user."""
    path = Path(name)
    return path.name if path.is_absolute() or ".." in path.parts else name


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (this one raises nothing on an odd name)


def resolve(name: str, in_working_folder: bool = True) -> Address:
    """A typed name may mean something in the working folder. A stored one never does."""
    checkpoint = re.fullmatch(r"(.+)@(\d{1,9})", name)  # "tiny@40" is tiny after 40 steps of training
    base, step = (checkpoint[1], int(checkpoint[2])) if checkpoint and not os.path.lexists(name) else (name, None)
    if base in BUNDLED:
        return Address(base, step)
    own, trained = Path(os.path.expanduser(base)), models_home() / base  # noqa: PTH111
    may_be_own = bool(base) and (in_working_folder or own.is_absolute())
    if may_be_own and _exists(own / CONFIG):
        return Address(str(own.resolve()), step)
    if base and _exists(trained / CONFIG):
        return Address(str(trained.resolve()), step)
    if base in SHORT_HUB_NAMES and not (may_be_own and os.path.isfile(own)):  # noqa: PTH113
        return Address(SHORT_HUB_NAMES[base], step)
    if may_be_own and _exists(own):
        return Address(str(own.absolute()), step)
    if stored := _in_a_store(base):
        return Address(stored, step)
    if of_lesson := lesson_models().get(base):
        return Address(str(of_lesson.resolve()), step)
    repository, colon, tag = base.removeprefix("hf.co/").partition(":")
    if colon and "/" in repository and HUB_NAME.fullmatch(repository) and HUB_NAME.fullmatch(tag):
        return Address(f"{repository}:{tag}", step)
    if HUB_NAME.fullmatch(base) and not base.lower().endswith(".gguf"):
        from .pretrained.hub_cache import snapshot_of

        if "/" in base or snapshot_of(base):
            return Address(base, step)
    raise LabError(
        f"There is no model {excerpt(name, 60)}. Name one of {', '.join(BUNDLED)}, a model folder, "
        "a GGUF file, a text file, or a hub model such as gpt2. llmlab models lists those of Ollama and LM Studio."
    )


def _in_a_store(name: str) -> str | None:
    from .pretrained.gguf.stores import lm_studio_models, ollama_name

    if name.lower().endswith(".gguf") and (path := lm_studio_models().get(name)):
        return str(path.absolute())
    return ollama_name(name)


def name_for(folder: Path) -> str:
    """What a user can type to open this folder. One that is called tiny needs ./ before it."""
    typed = str(folder)
    return f".{os.sep}{typed}" if typed.partition("@")[0] in BUNDLED or typed.startswith(("-", "~")) else typed
