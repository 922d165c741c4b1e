"""The Heads pane in its two forms: a switch for each of a few heads, and a map of many."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...engine.analysis.closeups import strongest_heads
from ...engine.transformer.config import Head
from ..bindings import pane_bindings
from ..drawing.inks import heat, sign_ink
from ..drawing.marks import cell, layer_ruler, scale_legend, spaced_bar
from ..drawing.picture import Picture
from ..drawing.rows import Row, Span, beside, choice, clamp, exactly, fit, width_of, window, wrap
from ..reports.commands import Command, attention_command, command_at
from ..reports.report import Report
from ..state.lab import Lab
from ..state.lab_view import FEW_HEADS
from .strips import HeadRows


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
SWITCH_WIDTH, FIGURE_WIDTH = 10, 7
AXIS_WIDTH, LIST_WIDTH = 4, 15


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


class Switches(HeadsPane):
    BINDINGS = pane_bindings(
        "Lab", {"up down": "choose", "space": "switch", "0": "all on", "g": "measure", "z": "zero/mean", "enter": ""}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("heads", lab)

    def wanted_height(self, width: int) -> int:
        return clamp(len(self.view.model.heads), 1, FEW_HEADS)

    def paint(self, width: int, height: int) -> Picture:
        view, heads = self.view, self.view.choices.rows[:FEW_HEADS]
        if not view.model.heads:
            return Picture("Heads", wrap("None: it only counts word pairs.", width, "dim"))
        columns = 1 if height >= len(heads) else 2
        has_figures = columns == 1 and view.head_values is not None
        rows: list[Row] = [[] for _ in range(max(math.ceil(len(heads) / columns), 1))]
        for index, head in enumerate(heads):
            row = self._switch(index, head) + (self._bar(head, width) if has_figures else [])
            rows[index % len(rows)] += choice(row, width // columns, self.is_chosen and head == view.choices.head)
        if view.has_many_heads:
            readout = f"h maps all {len(view.model.heads)}"
        elif has_figures:
            readout = self._filled(self._measure.title)
        else:
            readout = "0 turns all on" if view.off else ""
        return Picture("Heads", rows, self._status(), readout)

    def _switch(self, index: int, head: Head) -> Row:
        click = partial(self.lab.switch_head, head)
        key = Span(f"{index + 1} ", "accent", click)
        if head in self.view.off:
            return fit([key, Span(f"○ {head}", "bad", click)], SWITCH_WIDTH)
        return fit([key, Span("●", "good", click), Span(f" {head}", "", click)], SWITCH_WIDTH)

    def _bar(self, head: Head, width: int) -> Row:
        fraction = float(np.nan_to_num(self._value(head))) / self._scale()
        ink = sign_ink(fraction) if self._measure.is_signed else heat(fraction)
        drawn = spaced_bar(abs(fraction), width - SWITCH_WIDTH - FIGURE_WIDTH - 1)
        return [Span(f"{self._figure(head):>{FIGURE_WIDTH}} ", "soft"), Span(drawn, ink)]


class HeadMap(HeadsPane):
    BINDINGS = pane_bindings(
        "Lab", {"left right up down": "move", "space": "switch", "enter": "show", "g": "measure", "X": "layer"}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("map", lab)

    def _move(self, layers: int, numbers: int) -> None:
        head, last = self.view.choices.head, self.view.model.heads[-1]
        layer, number = clamp(head.layer + layers, 0, last.layer), clamp(head.number + numbers, 0, last.number)
        self.lab.choose_head(Head(layer, number))

    def action_across(self, by: int) -> None:
        self._move(by, 0)

    def action_down(self, by: int) -> None:
        self._move(0, by)

    def action_enter(self) -> None:
        if self.view.map_awaits_start:
            self.lab.start_long_sweep()
        else:
            self.lab.show_head(self.view.choices.head)

    def _click(self, head: Head) -> None:
        if head == self.view.choices.head:
            self.lab.switch_head(head)
        self.lab.choose_head(head)

    def _cell_width(self, width: int) -> int:
        return clamp((width - AXIS_WIDTH) // max(self.view.model.layers, 1), 1, 4)

    def _has_room_for_list(self, width: int) -> bool:
        return width - AXIS_WIDTH - self._cell_width(width) * self.view.model.layers >= LIST_WIDTH

    def wanted_height(self, width: int) -> int:
        return self.view.model.heads_per_layer + (2 if self._has_room_for_list(width) else 4)

    def paint(self, width: int, height: int) -> Picture:
        view, chosen, size = self.view, self.view.choices.head, self._cell_width(width)
        is_list_beside = self._has_room_for_list(width)
        layers = window(view.model.layers, (width - AXIS_WIDTH) // size, chosen.layer)
        numbers = window(view.model.heads_per_layer, height - 2, chosen.number)
        scale = self._scale()
        rows = [[Span(" " * (AXIS_WIDTH - 1) + layer_ruler(layers, size), "dim")]]
        for number in numbers:
            cells = [self._cell(Head(layer, number), size, scale) for layer in layers]
            rows.append([Span(f"H{number}".ljust(AXIS_WIDTH), "dim"), *cells])
        strongest = self._strongest()
        if is_list_beside:
            listed = exactly([[Span("strongest", "dim")], *([span] for span in strongest)], len(rows))
            rows = beside([fit(row, width - LIST_WIDTH + 2) for row in rows], listed)
        rows.append(self._legend(scale))
        if strongest and len(rows) >= height and width_of([*rows[-1], strongest[0]]) + 2 <= width:
            rows[-1] += [Span("  "), strongest[0]]
        if strongest and not is_list_beside:
            spaced = [each for span in strongest for each in (span, Span("  "))]
            rows += wrap([Span("strongest: ", "dim"), *spaced], width)
        readout = f"{chosen} {self._figure(chosen)}: {self._filled(self._measure.title)}"
        return Picture(f"Heads · {view.choices.map}", rows, self._status(), readout)

    def _cell(self, head: Head, width: int, scale: float) -> Span:
        value, click = self._value(head), partial(self._click, head)
        is_off = head in self.view.off
        if head == self.view.choices.head:
            return Span(("✗" if is_off else "●").center(width), "cursor" if self.is_chosen else "mark band", click)
        if is_off:
            return Span("✗".center(width), "bad bold", click)
        span = Span(" " * width) if math.isnan(value) else cell(value / scale, width, self._measure.is_signed)
        return Span(span.text, span.ink, click)

    def _strongest(self) -> Row:
        values = self.view.head_values
        heads = [] if values is None else strongest_heads(values, 12)
        return [Span(f"{head}\xa0{self._figure(head)}", "soft", partial(self.lab.choose_head, head)) for head in heads]

    def _legend(self, scale: float) -> Row:
        if self.view.map_awaits_start:
            return [Span("This takes long. Enter starts it.", "mark")]
        if self.view.head_values is None or np.isnan(self.view.head_values).all():
            return [Span("working…", "dim")]
        form, is_signed = self._measure.form, self._measure.is_signed
        return scale_legend(form.format(-scale if is_signed else 0), form.format(scale), is_signed)
