"""A model that was trained elsewhere, and reads tokens."""

from collections.abc import Callable, Sequence
from functools import partial

from ...arrays import Tokens
from ...errors import LabError
from ...files import STORY
from ...transformer.weights import Transformer
from ..model import Framing, Prompt
from ..transformer_model import TransformerModel
from .text import Text
from .turns import turns_in

CONTINUATIONS = (
    "When John and Mary went to the shops, John gave the bag to",
    "The Eiffel Tower stands in the city of",
    "red, blue, green, gold, red, blue, green, gold, red, blue,",
    "Once upon a time, in a village by the sea,",
    "Monday, Tuesday, Wednesday,",
    "def add(a, b):\n    return",
    "English: cat\nFrench: chat\nEnglish: dog\nFrench:",
)
QUESTIONS = (
    "What is the capital of France?",
    "Name three animals that live in the sea.",
    "Why is the sky blue? Answer in one sentence.",
    "Write a two-line poem about rain.",
    "Write a Python function that adds two numbers.",
)
MARKED_UP = "The prompt is in the model's chat markup already, so the template is not put around it again."


class PretrainedModel(TransformerModel):
    unit = "token"
    usual_tokens = 48
    is_pretrained = True
    joins_spaces = True
    reference_name = "the bundled coffee-shop story"

    def __init__(self, name: str, family: str, net: Transformer, text: Text) -> None:
        super().__init__(name, net, text.encode(STORY.read_text("utf-8"))[:256])
        self.kind, self._text = family, text
        self._known(self.reference)
        self.start_token = text.start_token
        self.has_chat_template = text.template is not None
        self.examples = QUESTIONS if self.has_chat_template else CONTINUATIONS
        self.prints_date = text.template is not None and text.template.prints_date

    def encode(self, text: str) -> Tokens:
        return self._known(self._text.encode(text))

    def frame(self, text: str, framing: Framing) -> Prompt:
        template, remark = self._text.template, ""
        if framing.chat and template:  # a template brings its own special tokens
            render = partial(template.render, date=framing.date, switches=framing.switches)
            messages = framing.conversation(text)
            if len(messages) == 1 and template.marks_up(text):
                marked_up = template.start_of(text) + text
                remark = MARKED_UP
            else:
                marked_up = render(messages)
            ids = self._text.encode(marked_up + framing.after)
        else:
            ids = self._text.encode(text + framing.after, with_specials=True)
        ids = self._known(self._with_start_as_asked(ids, text, framing))
        if framing.chat and template and not remark:
            pieces = list(map(self.stream_decoder(()), ids))
            return Prompt.plain(ids, turns=turns_in(pieces, messages, render))
        return Prompt.plain(ids, remark)

    def _with_start_as_asked(self, ids: Tokens, text: str, framing: Framing) -> Tokens:
        """A start token that the user typed, or that a template brings, is never taken away."""
        starts = bool(ids) and ids[0] == self.start_token
        if framing.bos and not starts and self.start_token is not None:
            return (self.start_token, *ids)
        if framing.bos is False and starts and not framing.chat and self._text.encode(text)[:1] != ids[:1]:
            return ids[1:]
        return ids

    def spellings(self) -> Sequence[str | None]:
        return self._text.spellings(self.vocabulary)

    def token_spelt(self, text: str) -> int | None:
        token = self._text.token_spelt(text)
        return None if token is None else self._known((token,))[0]

    def _known(self, ids: Tokens) -> Tokens:
        if max(ids, default=0) >= self.vocabulary:
            raise LabError(f"The tokenizer gave the id {max(ids)}, but {self.name} has {self.vocabulary} tokens.")
        return ids

    def label(self, token: int) -> str:
        return self._text.label(token)

    def ends(self, token: int) -> bool:
        return token in self._text.end_tokens

    def stream_decoder(self, before: Tokens) -> Callable[[int], str]:
        return self._text.stream_decoder(before)

    def decode(self, ids: Tokens, before: Tokens = ()) -> str:
        """An end token closes an answer, and is no part of its text."""
        return self._text.decode(ids[:-1] if ids and self.ends(ids[-1]) else ids, before)
