"""Choosing a model's size and the length of its training from the corpus, so that nobody has to tune."""

import math

from ..errors import LabError, excerpt
from ..models.corpus import Corpus
from ..models.folder import Recipe
from ..sampling.draw import MAX_SEED
from ..sampling.settings import Knob

WINDOW = 96
SIZES = {  # width, heads, learning rate
    "tiny": (32, 2, 0.04),
    "wide": (64, 2, 0.025),
    "large": (128, 4, 0.012),
}
STEPS = Knob("steps", "steps", 1, 1_000_000, (), "how long to train", whole=True)
RATE = Knob("learning_rate", "learning-rate", 1e-06, 1e30, (), "how far each step moves the weights")
TRAINING_SEED = Knob("seed", "seed", 0, MAX_SEED, (), "fixes the first weights and the order", whole=True)
WARM_UP, COOL_DOWN = 0.02, 0.6  # shares of a round
SOFTER = 0.6  # each round's learning rate, as a share of the one before
CHECKPOINT_SHARES = (0, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1)  # most changes early


def usual_size(corpus: Corpus) -> str:
    if corpus.pairs:  # to be learnt by heart, which takes some weights for each character
        if corpus.characters <= 5_000:
            return "tiny"
        return "wide" if corpus.characters <= 15_000 else "large"
    return "tiny" if corpus.characters <= 30_000 else "wide"


def _window(corpus: Corpus) -> int:
    """A little more than the longest pair, so that windows often hold it whole."""
    longest = max(map(len, corpus.passages)) if corpus.pairs else 0
    return max(WINDOW, 32 * math.ceil(longest * 1.06 / 32))


def _usual_steps(corpus: Corpus, characters_per_step: int) -> int:
    epochs, least, most = (125, 500, 6_000) if corpus.pairs else (12, 300, 2_500)
    steps = epochs * corpus.characters / characters_per_step
    return min(max(50 * round(steps / 50), least), most)


def plan(
    corpus: Corpus,
    size: str | None = None,
    steps: int | None = None,
    seed: int = 1,
    learning_rate: float | None = None,
) -> Recipe:
    size = size or usual_size(corpus)
    if size not in SIZES:
        raise LabError(f"The size must be one of {', '.join(SIZES)}, not {excerpt(size)}.")
    width, heads, usual_rate = SIZES[size]
    context = _window(corpus)
    batch = 8 if corpus.characters <= 15_000 else 16
    usual_steps = _usual_steps(corpus, batch * context)
    rounds = 1
    if corpus.pairs and not steps:
        rounds = 4 if usual_steps <= 1000 else 2
    recipe = Recipe(
        width=width,
        hidden=2 * width,
        layers=2,
        heads=heads,
        context=context,
        steps=usual_steps if steps is None else steps,
        rounds=rounds,
        batch=batch,
        seed=seed,
        learning_rate=usual_rate if learning_rate is None else learning_rate,
    )
    for knob in (STEPS, RATE, TRAINING_SEED):
        knob.check(getattr(recipe, knob.field))
    return recipe


def round_of(step: int, recipe: Recipe) -> tuple[int, range]:
    """The number of the round that a step lies in, from 0, and its steps. Each is twice as long as the last."""
    number = (step // recipe.steps + 1).bit_length() - 1
    return number, range((2**number - 1) * recipe.steps, (2 ** (number + 1) - 1) * recipe.steps)


def learning_rate(step: int, recipe: Recipe) -> float:
    """In each round: a short ramp up, a plateau, and a long ramp down to 0. Later rounds tread more softly."""
    number, steps = round_of(step, recipe)
    done = steps.index(step)
    share = min((done + 1) / (WARM_UP * len(steps)), 1.0, (len(steps) - done) / (COOL_DOWN * len(steps)))
    return recipe.learning_rate * share * SOFTER**number


def is_checkpoint(step: int, recipe: Recipe) -> bool:
    ends_round = step == round_of(step, recipe)[1].start
    return ends_round or any(step == round(share * recipe.steps) for share in CHECKPOINT_SHARES)
