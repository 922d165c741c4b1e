"""What every model can do, whether it counts words or runs a transformer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..arrays import Tokens
from ..errors import LabError
from ..machine import keep_freed_memory
from ..transformer.config import Config, Head
from ..transformer.memory import Memory, Prediction, Query
from ..transformer.weights import Transformer, shapes
from ..work import Work

if TYPE_CHECKING:
    from .addresses import Address

MAX_PROMPT_CHARACTERS = 200_000


@dataclass(frozen=True)
class Focus:
    """The positions whose share of the attention is measured."""

    name: str
    start: int
    stop: int
    skips_first: bool = False  # the first token counts for no measure


@dataclass(frozen=True)
class Prompt:
    """Exactly what a model is fed."""

    ids: Tokens
    foci: tuple[Focus, Focus]  # the usual one, and the one behind the switch
    remark: str = ""  # for the user, where it is not framed as was asked

    @classmethod
    def plain(cls, ids: Tokens, remark: str = "") -> "Prompt":
        without_first = Focus("the prompt, first token aside", 1, len(ids), skips_first=True)
        return cls(ids, (Focus("the prompt", 0, len(ids)), without_first), remark)


@dataclass(frozen=True)
class Framing:
    """What is put around a prompt's text."""

    bos: bool | None = None
    chat: bool = False
    date: str | None = None  # for a chat template that prints one
    whole: bool = False  # the text is fed as it is, and not as a question
    after: str = ""  # the answer so far. It is cut into tokens together with the prompt


class Model(ABC):
    name: str  # for screens and exports
    address: "Address"  # opens it again, from any working folder
    fingerprint = ""  # changes when its files do
    remarks: tuple[str, ...] = ()  # for the user, on how it was read
    kind: str
    unit: str  # what one token is: "character", "word" or "token"
    vocabulary: int
    context: int
    parameters: int
    examples: tuple[str, ...]
    usual_tokens: int  # where an answer is cut unless the experiment says otherwise
    heads: tuple[Head, ...] = ()
    start_token: int | None = None
    has_chat_template = False
    why_no_template = ""
    prints_date = False  # its chat template does

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def layers(self) -> int:
        return self.heads[-1].layer + 1 if self.heads else 0

    @property
    def heads_per_layer(self) -> int:
        return self.heads[-1].number + 1 if self.heads else 0

    def read(self, text: str, framing: Framing | None = None) -> Prompt:
        """Turn a prompt into tokens, or say why not."""
        framing = framing or Framing()
        if len(text) > MAX_PROMPT_CHARACTERS:
            raise LabError(f"The prompt has {len(text):,} characters; the limit is {MAX_PROMPT_CHARACTERS:,}.")
        check_unicode(text + framing.after)
        if framing.bos and self.start_token is None:
            raise LabError(f"{self.name} has no start token.")
        if framing.chat and not self.has_chat_template:
            raise LabError(f"{self.name} has no chat template{self.why_no_template}.")
        if not text and not framing.bos:
            raise self.empty_prompt()
        prompt = self.frame(text, framing)
        if not prompt.ids:
            raise self.empty_prompt()
        if len(prompt.ids) > self.context:
            raise LabError(
                f"The prompt is {len(prompt.ids):,} {self.unit}s long, and the window of {self.name} "
                f"holds {self.context:,}. Shorten it."
            )
        return prompt

    def empty_prompt(self) -> LabError:
        return LabError(f"The prompt is empty. Try: {self.examples[0].splitlines()[0]}")

    def frame(self, text: str, framing: Framing) -> Prompt:
        """The text with whatever this model expects around it."""
        return Prompt.plain(self.encode(text + framing.after))

    def token_spelt(self, text: str) -> int | None:
        """The one token that stands for exactly this text, if there is one."""
        ids = self.encode(text)
        return ids[0] if len(ids) == 1 else None

    def speller(self, before: Tokens) -> Callable[[int], str]:
        """A function that is given the tokens after `before` in turn, and returns the text each adds."""
        return self.label

    def decode(self, ids: Tokens, before: Tokens = ()) -> str:
        return "".join(map(self.speller(before), ids))

    def breaks_repeat(self, token: int) -> bool:
        return not set(self.label(token)).isdisjoint('\n:"*')

    def earlier_answer(self, query: Query) -> Tokens:
        return ()

    @abstractmethod
    def encode(self, text: str) -> Tokens:
        """The tokens of a text, with nothing added."""

    @abstractmethod
    def label(self, token: int) -> str:
        """One token on its own."""

    @abstractmethod
    def ends(self, token: int) -> bool:
        """Whether an answer is over after this token."""

    @abstractmethod
    def predict(self, query: Query, ahead: Tokens = (), plain: bool = False) -> Work[Prediction]:
        """The logits of the next token. See `Memory.predict`."""


class TransformerModel(Model):
    reference_name: str

    def __init__(self, name: str, net: Transformer, reference: Tokens) -> None:
        """`reference` is the fixed text over which a head's mean output is taken."""
        keep_freed_memory()
        self.name, self.net, self.reference = name, net, reference[: net.config.context]
        self.vocabulary, self.context = net.config.vocabulary, net.config.context
        self.heads = net.config.all_heads
        self.parameters = count_parameters(net.config)
        self.memory = Memory(net, self.reference)

    def predict(self, query: Query, ahead: Tokens = (), plain: bool = False) -> Work[Prediction]:
        return self.memory.predict(query, ahead, plain)

    def earlier_answer(self, query: Query) -> Tokens:
        return self.memory.earlier_answer(query.prompt, query.ablation)


def check_unicode(text: str) -> None:
    if any("\ud800" <= character <= "\udfff" for character in set(text)):
        raise LabError("The text holds bytes that are not valid UTF-8.")


def count_parameters(config: Config) -> int:
    return sum(math.prod(shape) for shape in shapes(config).values())


def needs_transformer(model: Model, what: str) -> TransformerModel:
    if not isinstance(model, TransformerModel):
        raise LabError(f"{model.name} only counts word pairs, so it has no {what}. Try tiny.")
    return model
