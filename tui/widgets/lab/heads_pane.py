"""What the head switches and the head map share: the figure for each head, and its meaning."""

import math
from dataclasses import dataclass

import numpy as np

from ....engine.analysis.closeups import strongest_heads
from ....engine.transformer.config import Head
from ...drawing.rows import Row, Span
from ...reports.commands import Command, attention_command, command_at
from ...reports.report import Report
from .head_rows import HeadRows


@dataclass(frozen=True)
class HeadMeasure:
    title: str
    meaning: str
    form: str = "{:.2f}"
    is_signed: bool = False
    is_of_intact_model: bool = False


MEASURES = {
    "share": HeadMeasure("share on {focus}", "the share of its attention that goes to {focus}", "{:.0%}"),
    "ablation": HeadMeasure(
        "change for {token} if off",
        "how the {measure} of {token} changes if it alone is switched off",
        "{:+.2f}",
        True,
    ),
    "direct": HeadMeasure("push on {token}", "how far what it writes pushes the logit of {token}", "{:+.2f}", True),
    "induction": HeadMeasure(
        "induction score", "how much it looks at what followed this token the last time", is_of_intact_model=True
    ),
    "previous": HeadMeasure("previous-token score", "how much it looks one token back", is_of_intact_model=True),
}


class HeadsPane(HeadRows):
    @property
    def _measure(self) -> HeadMeasure:
        return MEASURES[self.view.choices.map]

    def _filled(self, text: str) -> str:
        measure = "log-probability" if self.view.target.versus is None else "logit"
        text = text.format(focus=self.view.focus.name, token=self.followed_name, measure=measure)
        return f"{text}, intact model" if self._measure.is_of_intact_model and self.view.run.experiment.edits else text

    def _value(self, head: Head) -> float:
        return math.nan if self.view.head_values is None else float(self.view.head_values[head])

    def _figure(self, head: Head) -> str:
        return "…" if math.isnan(self._value(head)) else self._measure.form.format(self._value(head))

    def _scale(self) -> float:
        values = self.view.head_values
        if values is None or not self._measure.is_signed:
            return 1
        return max(float(np.nanmax(np.abs(values), initial=0)), 1e-6)

    def _status(self) -> Row:
        how = " (mean)" if self.view.run.experiment.ablate == "mean" else ""
        off = sum(isinstance(site, Head) for site in self.view.off)
        return [Span(f"{off} off{how}", "bad") if off else Span(f"all on{how}", "dim")]

    def explanation(self) -> str:
        model, head = self.view.model, self.view.choices.head
        if not model.heads:
            return "This model only counts word pairs, so it has no heads. m chooses tiny, which has four."
        text = (
            f"The model has {model.layers} layers of {model.heads_per_layer} attention heads. {head} is layer "
            f"{head.layer}, head {head.number}, counting from 0. Each head fetches information from earlier in the "
            "text. Switch one off with space, and what breaks shows what it was for."
        )
        if math.isnan(self._value(head)):
            return text
        return (
            f"{text} Its figure, {self._figure(head)}, is {self._filled(self._measure.meaning)}. g changes the measure."
        )

    def report(self) -> Report | None:
        view, name = self.view, self.view.choices.map
        if view.head_values is None:
            return None
        rows = [
            {
                "head": str(head),
                name: None if math.isnan(self._value(head)) else self._value(head),
                "off": head in view.off,
            }
            for head in view.model.heads
        ]
        strongest = ", ".join(f"{head} {self._figure(head)}" for head in strongest_heads(view.head_values, 3))
        finding = f"Each head's figure is {self._filled(self._measure.meaning)}. The strongest: {strongest}."
        if self._measure.is_of_intact_model:
            command = Command("study", "induction", view.model)
        elif self._measure.is_signed:
            command = command_at("heads", view.run, view.position, view.pin).adding("--top", "0")
        else:
            command = attention_command(view.run)
        return Report.on(view.run.experiment, f"Heads · {self._filled(self._measure.title)}", finding, rows, command)
