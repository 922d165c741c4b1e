"""The loss of a training run, step by step."""

import math

import numpy as np

from ....engine.arrays import Floats
from ....engine.training.history import History
from ...drawing.chart import Chart
from ...drawing.picture import Picture
from ...drawing.rows import Span
from ...reports.report import Report
from ...state.trainings import Trainings
from .pane import TrainPane


class Loss(TrainPane):
    def __init__(self, trainings: Trainings) -> None:
        super().__init__("loss", trainings)

    def paint(self, width: int, height: int) -> Picture:
        if not (training := self.trainings.shown):
            return Picture("")
        history = training.history
        total = max(training.history.last_step(training.recipe), 1)
        top = math.ceil(max(history.exams[0].loss, history.baseline, 0.1))
        chart = Chart(width, height, total, top, self.has_solid_colours)
        chart.fill({0: _smoothed(history, chart.xs)})
        chart.rule_across(history.baseline, "soft")
        if self.trainings.marked_step is not None:
            chart.rule_down(self.trainings.marked_step, "mark")
        key = [Span("loss ", "dim")]
        if not history.questions:
            key += [Span("●", "series1"), Span(" on held-out text", "dim")]
            for exam in (*history.exams, training.latest):
                chart.write(exam.step, exam.held_out or 0, "●", "series1")
        parts = 2 if width < 50 else 5
        ticks = {total * part / parts: f"{total * part // parts:,}" for part in range(parts + 1)}
        rows = chart.rows("step", ticks, key, {top * part / 2: f"{top * part / 2:.1f}" for part in range(3)})
        baseline = f"{history.baseline:.2f}"
        readout = f"╌ guessing from the character before: {baseline}", f"╌ character pairs: {baseline}"
        return Picture("Loss by step", rows, readout=readout)

    def explanation(self) -> str:
        if not (training := self.trainings.shown):
            return ""
        history, latest = training.history, training.latest
        return (
            "The loss is how surprised the model is by the next character of its training text. Each step nudges the "
            f"weights to lower it: from {history.exams[0].loss:.2f} at the start to {latest.loss:.2f} at step "
            f"{latest.step:,}. The dashed line, {history.baseline:.2f}, is what guessing from the last character "
            "alone gets. Below it, the model must be using more of the text."
        )

    def report(self) -> Report | None:
        if not (training := self.trainings.shown):
            return None
        return self.reporting(
            "Loss by step", [{"step": step, "loss": loss} for step, loss in enumerate(training.history.losses, 1)]
        )


def _smoothed(history: History, steps: Floats) -> Floats:
    """The mean of the losses since the column before. Early on the loss falls too fast for that, so fewer count."""
    losses = np.array([history.exams[0].loss, *history.losses])
    means = []
    for step in steps[steps < len(losses)].astype(int):
        count = max(1, min(int(steps[1]) * 2, step // 8))
        means.append(losses[step - count + 1 : step + 1].mean())
    return np.array(means)
