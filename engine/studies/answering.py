"""What becomes of a question-and-answer model's answers when something is taken away."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from ..errors import LabError
from ..files import ASSETS
from ..generation.batch import Answer, answer_together
from ..generation.experiment import Experiment
from ..generation.generate import generate
from ..generation.run import Run
from ..models.characters import CharacterModel
from ..sampling.settings import GREEDY, Sampler
from ..work import Work, part_of
from .table import Case, Row, Table, best, judged, number

BLIND_AFTER = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, None)
SEEDS = (1, 2, 3)
CURES = {
    "greedy": GREEDY,
    "temperature 0.7": Sampler(temperature=0.7),
    "temperature 1.5": Sampler(temperature=1.5),
    "repeat penalty 1.5": GREEDY.having(repeat_penalty=1.5, penalty_window=8),
    "DRY 0.8": GREEDY.having(dry=0.8),
}
UNSEEN = 12


def ask_all(model: CharacterModel, settings: Sequence[dict[str, Any]]) -> Work[list[list[Answer]]]:
    """Every question under each of the settings, greedy unless they say otherwise, as one batch."""
    questions = list(model.corpus.replies)
    experiments = [Experiment(model, q, **{"sampler": GREEDY, **each}) for each in settings for q in questions]
    answers = yield from answer_together(experiments)
    return [answers[start : start + len(questions)] for start in range(0, len(answers), len(questions))]


def ablation(model: CharacterModel) -> Work[Table]:
    heads = [None, *map(str, model.heads)]
    results = map(judged, (yield from ask_all(model, [{"off": head or ""} for head in heads])))
    counts, cases = zip(*results, strict=True)
    rows: list[Row] = [{"off": head, **count} for head, count in zip(heads, counts, strict=True)]
    total = len(model.corpus.replies)
    spared = best(rows[1:], "correct")
    has_spare = number(spared, "correct") >= 0.9 * number(rows[0], "correct") > 0
    at_best = f"at most {spared['correct']} are (without {spared['off']})" if spared["correct"] else "none is"
    finding = (
        f"With all heads, {rows[0]['correct']} of {total} answers are right. With any one head off, {at_best}: "
        f"it has {'a' if has_spare else 'no'} head to spare."
    )
    forms = dict.fromkeys(counts[0], "{}")
    return Table(rows, cases, finding, forms, ("correct", "looped"), total, unnamed="all on")


def blindfold(model: CharacterModel) -> Work[Table]:
    rows: list[Row] = []
    cases = []
    settings = [{"hide": "" if after is None else f"question:{after}"} for after in BLIND_AFTER]
    for after, answers in zip(BLIND_AFTER, (yield from ask_all(model, settings)), strict=True):
        # An answer that ends before its blindfold comes on is replayed without one.
        replayed = [a if len(a.ids) > (after or 0) else replace(a, experiment=a.experiment.unedited()) for a in answers]
        counts, behind = judged(replayed)
        rows.append({"after": after, "correct": counts["correct"]})
        cases.append(behind)
    total = len(model.corpus.replies)
    seeing = number(rows[-1], "correct")
    enough = next(row for row in rows if number(row, "correct") >= 0.9 * seeing)
    later = f"{enough['correct']} if hidden after {enough['after']} characters"
    if enough["after"] is None:
        later = f"{rows[-2]['correct']} if hidden after {rows[-2]['after']} characters"
    finding = f"{rows[0]['correct']} of {total} right if the question is hidden at once; {later}; {seeing} if never."
    return Table(rows, cases, finding, {"correct": "{}"}, ("correct",), total, unnamed="never")


def _seeds_for(sampler: Sampler) -> tuple[int, ...]:
    return SEEDS if sampler.temperature else SEEDS[:1]


def loop_cure(model: CharacterModel) -> Work[Table]:
    broken = (yield from part_of(ablation(model), 0, 2)).rows[1:]
    head = max(broken, key=lambda row: (number(row, "looped"), number(row, "long_loops")))["off"]
    trials = [(name, seed) for name, cure in CURES.items() for seed in _seeds_for(cure)]
    settings = [{"off": head, "sampler": CURES[name], "seed": seed} for name, seed in trials]
    results = [judged(answers) for answers in (yield from part_of(ask_all(model, settings), 1, 2))]
    rows: list[Row] = []
    cases = []
    fields = ("looped", "long_loops", "correct")
    for name in CURES:
        own = [result for (trial, _), result in zip(trials, results, strict=True) if trial == name]
        rows.append({"setting": name, **{field: fmean(counts[field] for counts, _ in own) for field in fields}})
        cases.append([case for _, behind in own for case in behind])
    total = len(model.corpus.replies)
    cure = min(rows[1:], key=lambda row: number(row, "looped"))
    finding = (
        f"With {head} off, {cure['setting']} takes loops from {rows[0]['looped']:.3g} to {cure['looped']:.3g}; "
        f"the best setting gets {best(rows, 'correct')['correct']:.3g} of {total} right."
    )
    return Table(rows, cases, finding, dict.fromkeys(fields, "{:.1f}"), ("looped", "correct"), total)


def _halves(question: str) -> tuple[str, str]:
    """Cut before a word, if it has several."""
    spaces = [index for index, character in enumerate(question) if character == " "]
    middle = spaces[len(spaces) // 2] if spaces else len(question) // 2
    return question[:middle], question[middle:]


def unseen_questions(model: CharacterModel) -> list[str]:
    """The halves of known questions, crossed over. A bundled model gets questions that were written for it first."""
    known = list(model.corpus.replies)
    written = (ASSETS / "corpora" / "unseen.txt").read_text("utf-8").splitlines() if model.address.is_bundled else []
    crossed = []
    for shift in (1, 2, 3):
        for first, second in zip(known, known[shift:] + known, strict=False):
            crossed.append(_halves(first)[0] + _halves(second)[1])
    usable: list[str] = []
    for question in dict.fromkeys(" ".join(text.split()) for text in written + crossed):
        try:
            model.read(question)
        except LabError:
            continue
        if question not in known and len(usable) < UNSEEN:
            usable.append(question)
    return usable


def confidence(run: Run) -> float:
    """The geometric mean of the probabilities of the characters written."""
    return math.exp(fmean(math.log(step.odds.p_model) for step in run.steps))


def unseen(model: CharacterModel) -> Work[Table]:
    questions = unseen_questions(model)
    if not questions:
        raise LabError(f"No new question can be spelt in the alphabet of {model.name}.")
    runs = []
    for question in questions + list(model.corpus.replies)[:UNSEEN]:
        runs.append(generate(Experiment(model, question, GREEDY)))
        yield len(runs) / (2 * UNSEEN)
    new, known = runs[: len(questions)], runs[len(questions) :]
    replies = set().union(*model.corpus.replies.values())
    rows: list[Row] = [
        {"question": run.experiment.prompt, "answer": run.text.strip(), "confidence": confidence(run)} for run in new
    ]
    notes = ["the answer to another question" if run.text in replies else "made up" for run in new]
    cases = [[Case(run.experiment, run.text, note)] for run, note in zip(new, notes, strict=True)]
    finding = (
        f"It is {fmean(map(confidence, new)):.0%} sure of each character here, {fmean(map(confidence, known)):.0%} "
        f"on known questions; {notes.count('made up')} of {len(new)} answers are made up, the rest borrowed."
    )
    return Table(rows, cases, finding, {"answer": "{}", "confidence": "{:.0%}"}, ("confidence",), 1)
