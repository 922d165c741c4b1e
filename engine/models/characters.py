"""Models trained here: transformers that read and write one character at a time."""

import unicodedata

from ..arrays import Tokens
from ..errors import LabError
from ..transformer.weights import Transformer
from .corpus import Corpus
from .focus import Focus
from .model import Framing, Prompt
from .transformer_model import TransformerModel

ANSWER_LIMIT = 60


class CharacterModel(TransformerModel):
    kind, unit = "character transformer", "character"
    writes_characters = True
    reference_name = "the start of its training text"

    def __init__(self, name: str, net: Transformer, corpus: Corpus, checkpoints: tuple[int, ...] = ()) -> None:
        self.corpus, self.alphabet = corpus, corpus.alphabet
        self.checkpoints = checkpoints  # the training steps at which its folder holds earlier weights
        self._ids = {character: token for token, character in enumerate(self.alphabet)}
        opening = "".join(corpus.passages[: net.config.context])[: net.config.context]
        super().__init__(name, net, tuple(self._ids[character] for character in opening))
        if corpus.pairs:
            self.examples = tuple(corpus.replies)
            self.usual_tokens = max(ANSWER_LIMIT, *(len(corpus.reply(pair.answer)) for pair in corpus.pairs))
        else:
            openings = (line.strip()[:16] for line in corpus.text[:20_000].splitlines())
            self.examples = tuple(dict.fromkeys(filter(None, openings)))[:8] or (corpus.text[:16],)
            self.usual_tokens = self.context
        self.answer_opening = " " if corpus.pairs else ""
        self.opposites = self.examples[0], self.examples[1] if len(self.examples) > 1 else self.examples[0][:1]

    def encode(self, text: str) -> Tokens:
        text = unicodedata.normalize("NFC", text)
        strangers = [character for character in dict.fromkeys(text) if character not in self._ids]
        if strangers:
            named = " ".join(f"'{c}'" for c in strangers[:8]) + (" and more" if len(strangers) > 8 else "")
            known = "".join(self.alphabet.split())
            hint = f"It knows only: {known}" if len(known) <= 60 else "Its training text has no such character."
            raise LabError(f"{named} {'are' if len(strangers) > 1 else 'is'} not in {self.name}'s alphabet. {hint}")
        return tuple(self._ids[character] for character in text)

    def frame(self, text: str, framing: Framing) -> Prompt:
        if framing.whole or not self.corpus.pairs:
            return super().frame(text, framing)
        question = self.corpus.question_meant(text)
        if not question:
            raise self.empty_prompt()
        ids = self.encode(self.corpus.prompt(question) + framing.after)
        start = len(self.corpus.markers[0]) + len(": ")
        stop = start + len(question)
        return Prompt(ids, (Focus("the question", start, stop), Focus("the question with ?↵", start, stop + 2)))

    def span_of(self, name: str, text: str, framing: Framing) -> range | None:
        if name != "question" or framing.whole or not self.corpus.pairs:
            return None
        question = self.frame(text, framing).foci[0]
        return range(question.start, question.stop)

    def label(self, token: int) -> str:
        return self.alphabet[token]

    def ends(self, token: int) -> bool:
        return bool(self.corpus.pairs) and self.alphabet[token] == "\n"
