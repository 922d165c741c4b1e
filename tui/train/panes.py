"""The Train screen's panes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...engine.models.folder import Recipe
from ...engine.training.history import Exam, History
from ...engine.training.reading.files import Reading
from ..drawing.chart import Curve, chart, plot_width
from ..drawing.frames import Pane, more
from ..drawing.marks import progress
from ..drawing.rows import Row, Span, choice, window, wrap
from ..text import bar, left, visible
from ..wording import exam_result, plan_summary
from .process import Training


def loss_pane(training: Training, marked: int | None, width: int, height: int) -> Pane:
    history, columns, total = training.history, plot_width(width), training.history.last_step(training.recipe)
    losses = np.array([history.exams[0].loss, *history.losses])
    steps = np.linspace(0, total, columns)
    reach = [max(1, min(total // columns, int(step) // 8)) for step in steps]  # early on it falls too fast to smooth
    smooth = [
        float(losses[max(int(s) - r + 1, 0) : int(s) + 1].mean())
        for s, r in zip(steps, reach, strict=True)
        if s < len(losses)
    ]
    curves = [Curve([history.baseline] * columns, "dim", dashed=True), Curve(smooth, "accent", filled=True)]
    legend = [
        Span("▄", "accent"),
        Span(" loss ", "dim"),
        Span("╌", "dim"),
        Span(f" character pairs {history.baseline:.2f}", "dim"),
    ]
    exams = sorted([*history.exams, training.latest], key=lambda exam: exam.step)
    if not history.questions:
        held_out = np.interp(steps[: len(smooth)], [e.step for e in exams], [e.held_out or 0 for e in exams])
        curves.append(Curve(held_out.tolist(), "series1"))
    status = [] if history.questions else [Span("─", "series1"), Span(" held out", "dim")]
    ticks = {round((columns - 1) * part / 3): f"{total * part // 3:,}" for part in range(4)}
    marker = None if marked is None else round(marked / total * (columns - 1))
    top = float(np.ceil(max(losses[0], history.baseline, 0.1)))
    return Pane("Loss by step", chart(curves, width, height, top, "{:.1f}", ticks, marker), status, legend)


def _score(exam: Exam) -> str:
    return f"{exam.held_out:5.2f}" if exam.correct is None else f"{exam.correct:5}"


def checkpoints_pane(
    history: History, chosen: int | None, pick: Callable[[int], object], width: int, height: int
) -> Pane:
    steps = [exam.step for exam in history.exams]
    place = steps.index(chosen) if chosen in steps else len(steps) - 1
    shown, meter = window(len(steps), height - 1, place), 10 * (width > 60 and history.questions > 0)
    loss = "  loss" * (width > 50)
    rows: list[Row] = [
        [Span(f"   step{loss} {'right' if history.questions else ' held'} {' ' * meter}{history.prompt}", "dim")]
    ]
    for exam in (history.exams[at] for at in shown):
        row = [Span("▸" if exam.step == chosen else " ", "mark"), Span(f"{exam.step:6,}", "soft")]
        row += [Span(f"{exam.loss:6.2f}" * bool(loss), "dim"), Span(f" {_score(exam)} ", "good")]
        row += [Span(bar((exam.correct or 0) / max(history.questions, 1), meter - 1) + " " * bool(meter), "good")]
        rows.append(
            choice(
                [*row, Span(exam.sample.strip("\n")[:width].lstrip(" "))],
                width,
                exam.step == chosen,
                partial(pick, exam.step),
            )
        )
    readout = exam_result(history.exams[place], history) if chosen in steps else ""
    return Pane("Checkpoints", rows, more(shown, len(steps)), readout)


def live_pane(training: Training, width: int, height: int) -> Pane:
    history, exam = training.history, training.latest
    step, total = len(history.losses), training.history.last_step(training.recipe)
    rows: list[Row] = [[Span(f"step {step:,} of {total:,}".ljust(24)), *progress(step / total, width - 29)]]
    if exam.correct is not None:
        right = Span(f"{exam.correct} of {history.questions} right".ljust(24), "good")
        rows.append([right, Span(bar(exam.correct / history.questions, width - 29), "good")])
    rows += [
        [],
        *wrap(
            [Span(f"{history.prompt}{'?' * bool(history.questions)}", "dim"), Span(exam.sample.rstrip("\n"), "bold")],
            width,
        ),
    ]
    return Pane("Learning" if training.running else "Paused", rows, readout=exam_result(exam, history))


def preview_pane(reading: Reading, recipe: Recipe, size: str, first: int, width: int, height: int) -> Pane:
    corpus = reading.corpus
    rows = wrap(reading.summary, width, "bold")
    rows += [row for note in reading.notes for row in wrap(note, width, "mark")]
    rows += [*wrap([Span(f"Size {size}: ", "accent"), Span(plan_summary(recipe, corpus), "soft")], width), []]
    room = height - len(rows)
    if corpus.pairs:
        shown, column = window(len(corpus.pairs), room, first + room // 2), width * 2 // 5
        for at in shown:
            question, answer = corpus.pairs[at]
            rows.append(
                [Span(f"{at + 1:5} ", "faint"), Span(left(visible(f"{question}?"), column) + " ", "dim"), Span(answer)]
            )
    else:
        lines = corpus.text[:100_000].split("\n")
        shown = window(len(lines), room, first + room // 2)
        rows += [[Span(lines[at][:width], "dim")] for at in shown]
    status = more(shown, len(corpus.pairs)) if corpus.pairs else "its last tenth is held out"
    return Pane("What was read", rows, status, "Enter starts. z changes the size.")


def forms_rows() -> list[Row]:
    """What a file may look like."""
    forms = {
        "CSV or .xlsx": ["question,answer", "what is dew?,water on morning grass"],
        "flash cards": ["the text export of Anki or Quizlet"],
        "JSON Lines": ['{"question": "what is dew?", "answer": "water on grass"}'],
        "marked text": ["q: what is dew?", "a: water on morning grass"],
        "plain text": ["any prose, in any script"],
    }
    rows: list[Row] = []
    for name, lines in forms.items():
        rows += [[], *([Span(f"{name * (at == 0):14}", "accent"), Span(line, "dim")] for at, line in enumerate(lines))]
    return rows
