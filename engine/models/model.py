"""What every model can do, whether it counts words or runs a transformer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..arrays import Tokens
from ..errors import LabError
from ..transformer.config import Head
from ..work import Work
from .conversation import Message, Switches, Turn
from .focus import Focus
from .prediction import Context, Prediction

if TYPE_CHECKING:
    from .addresses import Address

MAX_PROMPT_CHARACTERS = 200_000


@dataclass(frozen=True)
class Prompt:
    """Exactly what a model is fed."""

    ids: Tokens
    foci: tuple[Focus, ...]  # the usual one first
    remark: str = ""  # for the user, where it is not framed as was asked
    turns: tuple[Turn, ...] = ()

    @classmethod
    def plain(cls, ids: Tokens, remark: str = "", turns: tuple[Turn, ...] = ()) -> "Prompt":
        without_first = Focus("the prompt after its first token", 1, len(ids), skips_first=True)
        of_turns = (turn.focus for turn in turns)
        return cls(ids, (Focus("the prompt", 0, len(ids)), without_first, *of_turns), remark, turns)


@dataclass(frozen=True)
class Framing:
    """What is put around a prompt's text."""

    bos: bool | None = None
    chat: bool = False
    date: str | None = None  # for a chat template that prints one
    whole: bool = False  # the text is fed as it is, and not as a question
    after: str = ""  # the answer so far. It is cut into tokens together with the prompt
    earlier: tuple[Message, ...] = ()  # the conversation before the prompt, its system message included
    prefill: str | None = None  # the assistant's message after the prompt, which is to be continued
    switches: Switches = ()

    def conversation(self, prompt: str) -> list[Message]:
        asked = [Message("user", prompt)] if prompt or not self.earlier else []
        return [*self.earlier, *asked, *([] if self.prefill is None else [Message("assistant", self.prefill)])]


class Model(ABC):
    name: str  # for screens and exports
    address: "Address"  # opens it again, from any working folder
    fingerprint = ""  # changes when its files do
    remarks: tuple[str, ...] = ()  # for the user, on how it was read
    kind: str
    unit: str  # what to call one token: "character", "word" or "token"
    writes_characters = False  # each token is one character
    is_pretrained = False  # it was trained elsewhere, and has a tokenizer
    vocabulary: int
    context: int
    parameters: int
    examples: tuple[str, ...]
    usual_tokens: int  # where an answer is cut unless the experiment says otherwise
    heads: tuple[Head, ...] = ()
    start_token: int | None = None
    opposites = ("I feel wonderful", "I feel terrible")  # to steer by
    answer_opening = ""  # what every answer begins with
    joins_spaces = False  # a word's token begins with the space before it
    mapped_bytes = 0  # of its weights, which the system counts as free memory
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
        whole = "".join(message.content for message in framing.conversation(text))
        if len(whole) > MAX_PROMPT_CHARACTERS:
            raise LabError(f"The prompt has {len(whole):,} characters; the limit is {MAX_PROMPT_CHARACTERS:,}.")
        check_unicode(whole + framing.after)
        if framing.bos and self.start_token is None:
            raise LabError(f"{self.name} has no start token.")
        if framing.chat and not self.has_chat_template:
            raise LabError(f"{self.name} has no chat template{self.why_no_template}.")
        if not (text or framing.bos or framing.earlier):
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

    def stream_decoder(self, before: Tokens) -> Callable[[int], str]:
        """A function that is given the tokens after `before` in turn, and returns the text each adds."""
        return self.label

    def decode(self, ids: Tokens, before: Tokens = ()) -> str:
        return "".join(map(self.stream_decoder(before), ids))

    def breaks_repeat(self, token: int) -> bool:
        return not set(self.label(token)).isdisjoint('\n:"*')

    def span_of(self, name: str, text: str, framing: Framing) -> range | None:
        """The positions of a prompt's "question" or of a turn, such as "system" or "user1", if it has one."""
        turns = self.read(text, framing).turns
        if name == "question":
            return next((turn.positions for turn in reversed(turns) if turn.role == "user"), None) or None
        return next((turn.positions for turn in turns if turn.name == name), None) or None

    def spellings(self) -> Sequence[str | None]:
        """For each id, a text that tells its token from others. None for one that is not in use."""
        return [self.label(token) for token in range(self.vocabulary)]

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
    def predicting(self, context: Context) -> Work[Prediction]:
        """The logits of the next token."""


def check_unicode(text: str) -> None:
    if any("\ud800" <= character <= "\udfff" for character in set(text)):
        raise LabError("The text holds bytes that are not valid UTF-8.")
