"""The stretches of text that each training step learns from."""

import numpy as np

from ..arrays import Ints
from ..models.corpus import Corpus
from ..models.folder import Recipe

HELD_OUT_SHARE = 0.1
HELD_OUT_WINDOWS = 64


def encode(text: str, alphabet: str) -> Ints:
    def points(string: str) -> Ints:
        return np.frombuffer(string.encode("utf-32-le"), np.uint32)

    return points(alphabet).searchsorted(points(text)).astype(np.int32)


class Windows:
    """Windows start anywhere, not at a question's start: the model must go by content and not by position."""

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self.recipe, self.length = recipe, recipe.context + 1
        self.vocabulary = len(corpus.alphabet)
        self.text = encode("".join(corpus.passages), corpus.alphabet)
        self.pairs = np.split(self.text, np.cumsum([len(p) for p in corpus.passages])[:-1]) if corpus.pairs else []
        self.held_out = self.text[:0]
        if not corpus.pairs:
            cut = len(self.text) - max(self.length, int(len(self.text) * HELD_OUT_SHARE))
            self.text, self.held_out = self.text[:cut], self.text[cut:]
        self._epoch: tuple[int, Ints] = (-1, self.text)

    def batch(self, step: int) -> Ints:
        """[batch, context + 1]. It depends on the seed and the step alone, so a resumed run sees the same."""
        span = self.recipe.batch * self.length
        steps_per_epoch = max(1, len(self.text) // span)
        epoch, place = divmod(step, steps_per_epoch)
        if self._epoch[0] != epoch:
            self._epoch = epoch, self._shuffled(epoch, steps_per_epoch * span)
        return self._epoch[1][place * self.recipe.batch : (place + 1) * self.recipe.batch]

    def _shuffled(self, epoch: int, characters: int) -> Ints:
        """The text in a new order and from a new offset, cut into windows."""
        random = np.random.default_rng([self.recipe.seed, 1, epoch])
        text = np.concatenate([self.pairs[i] for i in random.permutation(len(self.pairs))] or [self.text])
        text = np.resize(np.roll(text, random.integers(len(text))), characters)
        return random.permutation(text.reshape(-1, self.length))

    def held_out_batch(self) -> Ints:
        """Windows spread evenly over the end of a plain text, which training never sees."""
        count = min(HELD_OUT_WINDOWS, len(self.held_out) // self.length)
        starts = np.linspace(0, len(self.held_out) - self.length, count).astype(int)
        windows: Ints = self.held_out[starts[:, None] + np.arange(self.length)]
        return windows

    def baseline(self) -> float:
        """The loss of guessing each character from the one before it. A model must beat this."""
        size, smoothing = self.vocabulary, 0.01
        pairs, counts = np.unique(self.text[:-1] * size + self.text[1:], return_counts=True)
        test = self.held_out_batch() if len(self.held_out) else self.text[None]
        before, after = test[:, :-1], test[:, 1:]
        place = pairs.searchsorted(before * size + after).clip(max=len(pairs) - 1)
        seen = np.where(pairs[place] == before * size + after, counts[place], 0)
        totals = np.bincount(self.text[:-1], minlength=size)[before]
        return -float(np.log((seen + smoothing) / (totals + smoothing * size)).mean())
