"""The studies by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..analysis.heads import REPEAT_LENGTH, REPEATED_TEXTS
from ..analysis.sweep import sweep_products
from ..errors import LabError, excerpt
from ..models.characters import CharacterModel
from ..models.model import Model
from ..models.transformer_model import TransformerModel
from ..work import Work
from . import answering, circuits, looking, rounding
from .table import Table


@dataclass(frozen=True)
class Study:
    question: str
    legend: str
    work: Callable[[Any], Work[Table]]
    needs_pairs: bool = True
    products: Callable[[TransformerModel], float] = lambda model: 0  # roughly, for a study that large models can take

    def obstacle(self, model: Model) -> str | None:
        """Why it makes no sense for this model."""
        if not isinstance(model, TransformerModel):
            return f"This study looks inside a transformer, and {model.name} only counts word pairs."
        if self.needs_pairs and not (isinstance(model, CharacterModel) and model.corpus.pairs):
            return f"This study needs a model trained here on questions and answers; {model.name} was not."
        return None


STUDIES = {
    "question-share": Study(
        "When does each head read the question?",
        "Its share of attention on the question: at the first three characters, later, and at later spaces.",
        looking.question_share,
    ),
    "ablation": Study(
        "What breaks without each head?",
        "Answers that are right, that loop over 1 to 3 characters, that never end, and that loop over more.",
        answering.ablation,
    ),
    "copying": Study(
        "Does the model copy a word from the question?",
        "Writing such a word: attention on it there, on the answer, and how often on the word's first letter.",
        looking.copying,
    ),
    "blindfold": Study(
        "Is the question needed later at all?",
        "Right answers when the question is hidden from every head after so many characters.",
        answering.blindfold,
    ),
    "loop-cure": Study(
        "Can a sampler cure the loops of a broken model?",
        "With the head off that loops most. Sampled settings are the mean of three seeds.",
        answering.loop_cure,
    ),
    "unseen": Study(
        "How sure is the model of questions it never saw?",
        "Confidence is the geometric mean of the probabilities of the characters that it wrote, greedy.",
        answering.unseen,
    ),
    "sum-order": Study(
        "Why does temperature 0 still vary on hosted models?",
        "Against one token at a time. Flips: steps whose lead is under the change. Flipped: they did change.",
        rounding.sum_order,
        needs_pairs=False,
        products=rounding.sum_order_products,
    ),
    "induction": Study(
        "Which heads copy?",
        "On random tokens, twice: attention to what followed last time, to the token before, to the twin.",
        circuits.induction,
        needs_pairs=False,
        products=lambda model: 2 * REPEAT_LENGTH * REPEATED_TEXTS * model.net.config.products_per_token,
    ),
    "redundancy": Study(
        "How much is each head missed?",
        "The rise in the loss on a fixed text, in nats a token, with that head set to zero.",
        circuits.redundancy,
        needs_pairs=False,
        products=lambda model: sweep_products(model, circuits.TEXT_LENGTH),
    ),
    "question-marks": Study(
        "And if the ?↵ counts as part of the question?",
        "As question-share, with the question mark and the newline counted in: heads often read from there.",
        partial(looking.question_share, with_marks=True),
    ),
}


def studying(name: str, model: Model) -> Work[Table]:
    if name not in STUDIES:
        raise LabError(f"There is no study {excerpt(name)}. The studies are {', '.join(STUDIES)}.")
    if obstacle := STUDIES[name].obstacle(model):
        raise LabError(obstacle)
    return STUDIES[name].work(model)
