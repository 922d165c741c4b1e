"""The same prompt under several settings and seeds."""

from collections.abc import Callable, Generator
from functools import partial

from ...engine.generation.batch import Answer
from ...engine.generation.experiment import Experiment
from ...engine.generation.generate import generating
from ...engine.generation.loops import find_loop
from ...engine.work import reporting
from ..drawing.frames import Pane, more
from ..drawing.rows import Row, Span, beside, choice, exactly, fit, window, wrap
from ..text import clip, counted, visible

Cell = tuple[int, int]
Answers = dict[Cell, Answer]


def answering(experiments: list[list[Experiment]]) -> Generator[Answers, None, Answers]:
    answers: Answers = {}
    for row, line in enumerate(experiments):
        for column, experiment in enumerate(line):
            run = yield from reporting(generating(experiment), lambda _: dict(answers))
            answers[row, column] = Answer(experiment, run.ids)
    return answers


def _cell(answer: Answer | None, width: int, height: int) -> list[Row]:
    if answer is None:
        return [[Span("…", "faint")]]
    text, model = answer.text.strip(), answer.experiment.model
    spans = [Span(text[: width * height] or "(nothing)")]
    if loop := find_loop(answer.ids):
        before = model.decode(answer.ids[: loop.start], answer.experiment.encoded.ids).lstrip()
        spans = [
            Span("loops ", "bad bold"),
            Span(text[: len(before)]),
            Span(text[len(before) :][: width * height], "bad"),
        ]
    rows = wrap(spans, width)
    return rows if len(rows) <= height else [*rows[: height - 1], [*rows[height - 1], Span(" " * width)]]


def grid_pane(
    experiments: list[list[Experiment]],
    answers: Answers,
    chosen: Cell,
    click: Callable[[Cell], object],
    width: int,
    height: int,
) -> Pane:
    label, seeds = 12 if width < 100 else 18, len(experiments[0])
    size, tall = (width - label) // seeds, max(2, min(height // len(experiments), 6))
    lines = tall - (tall > 2)
    heading = (Span(f" seed {experiment.seed}".ljust(size), "dim") for experiment in experiments[0])
    rows: list[Row] = [[Span(" " * label), *heading]]
    shown = window(len(experiments), (height - (tall == 2)) // tall, chosen[0])
    for at in shown:
        names = (
            str(experiments[at][0].sampler)
            .replace("temperature", "temp." if width < 100 else "temperature")
            .split(", ")
        )
        blocks = [[fit([Span(name, "accent")], label) for name in (names + [""] * lines)[:lines]]]
        for column in range(seeds):
            cell = exactly(_cell(answers.get((at, column)), size - 2, lines), lines)
            is_chosen, open_it = (at, column) == chosen, partial(click, (at, column))
            marks = [Span("▸" if is_chosen and line == 0 else " ", "mark") for line in range(lines)]
            blocks.append(
                [
                    choice([mark, *fit(row, size - 2)], size, is_chosen, open_it)
                    for mark, row in zip(marks, cell, strict=True)
                ]
            )
        rows += beside(*blocks) + [[Span("╌" * width, "line")]] * (tall - lines) * (at < shown.stop - 1)
    row = [answers[chosen[0], column] for column in range(seeds) if (chosen[0], column) in answers]
    different, loops = len({answer.ids for answer in row}), sum(find_loop(answer.ids) is not None for answer in row)
    variety = f"{counted(different, 'text')} from {counted(len(row), 'seed')}, {counted(loops, 'loop')}"
    readout = f"{experiments[chosen[0]][0].sampler}: {variety}."
    title = f"Settings by seeds · {clip(visible(experiments[0][0].prompt), width - 36)}"
    total = len(experiments) * seeds
    return Pane(
        title, rows, f"{len(answers)} of {total}" if len(answers) < total else more(shown, len(experiments)), readout
    )
