"""Logits typed by hand, and what temperature does to them."""

import re
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, softmax
from ..errors import LabError, excerpt
from .chain import check_logits
from .stages import temperature

MAX_SCORES = 200_000
LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Labelled:
    labels: tuple[str, ...]
    logits: Floats


def parse_scores(text: str, are_probabilities: bool = False) -> Labelled:
    """From "2, 1, 0.1" or "coffee 2, tea=1". Probabilities may be any weights, such as counts.

    Percentages are probabilities, and so is a list that begins with "probabilities:".
    """
    text, is_named = re.subn(r"(?i)^\s*prob(s|abilities)\s*:?\s", "", text)
    text, percentages = re.subn(r"(?<=[\d.])\s*%", "", text)
    are_probabilities = are_probabilities or bool(is_named or percentages)
    if re.search(r"\d,\d", text) and re.search(r";|,\s|\d\s+[^\s,]+\s+-?\d", text):
        raise LabError(f"{excerpt(text)} mixes its separators. Write decimals with a point: 2.5, 1, 0.1")
    labels, values = _labels_and_values(text)
    if percentages not in (0, len(values)):
        raise LabError("Some numbers are percentages and some are not. Give each a % sign, or none.")
    array = np.array(values)
    if len(array) > MAX_SCORES or (np.abs(array[np.isfinite(array)]) > LARGEST).any():
        raise LabError(f"The limits are {MAX_SCORES:,} numbers, each from {-LARGEST:g} to {LARGEST:g}.")
    if are_probabilities:
        if not (np.isfinite(array).all() and array.min() >= 0 and array.max() > 0):
            raise LabError("Probabilities must be finite and not negative, and at least one must be above 0.")
        with np.errstate(divide="ignore"):
            array = np.log(array / 100 if percentages else array)
    check_logits(array)
    return Labelled(tuple(labels), array)


def _labels_and_values(text: str) -> tuple[list[str], list[float]]:
    """The words before a number are its label."""
    labels: list[str] = []
    values: list[float] = []
    for item in re.split(r"[,;\n]", text.replace("−", "-").strip(" \n[](),;")):
        words = re.sub("[=:]", " ", item).split()
        numbers = [_number(word) for word in words]
        if not words:
            raise LabError("A number is missing. Write them like this: 2, 1, 0.1")
        label: list[str] = []
        for word, value in zip(words, numbers, strict=True):
            if value is None:
                label.append(word)
            else:
                labels.append(" ".join(label) or f"#{len(values)}")
                values.append(value)
                label = []
        if label:
            raise LabError(f"{excerpt(' '.join(label))} has no number. Write: coffee 2, tea 1, water 0.1")
    return labels, values


def _number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return None


def temperature_curves(logits: Floats, ids: Ints, temperatures: Floats) -> Floats:
    """The probability of each of these tokens at each temperature: [ids, temperatures]."""
    return np.stack([softmax(temperature(logits, float(t)))[ids] for t in temperatures], axis=1)


def halfway_temperature(logits: Floats) -> float | None:
    """Where the leader's probability falls to one half; None if it is always above, or never."""

    def above(t: float) -> bool:
        return bool(softmax(temperature(logits, t)).max() > 0.5)

    low, high = 1e-6, 1e6
    if not above(low) or above(high):
        return None
    for _ in range(32):  # the leader only ever falls, so halving the interval finds the point
        middle = (low * high) ** 0.5
        low, high = (middle, high) if above(middle) else (low, middle)
    return float(middle)
