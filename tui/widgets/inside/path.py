"""The stages of a token's path."""

from functools import partial

import numpy as np

from ....engine.analysis.token_path import Component
from ....engine.transformer.sites import Site
from ...bindings import pane_bindings
from ...drawing.marks import scale_legend
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...drawing.vectors import NUMBER_WIDTH, signed_bar, vector_row
from ...reports.report import Rows
from ...state.inside import Inside, Stage, stages_of
from ...text import clip, left, quoted, token_text
from ...wording import part_title
from .pane import InsidePane

NAME_WIDTH, SAYS_WIDTH = 17, 17
PUSH_WIDTH = 27  # a figure and its bar
FIGURES_WIDTH = 2 + NAME_WIDTH + PUSH_WIDTH + SAYS_WIDTH  # all that stands before the stream
WIDE = 90  # from here on, a stage's line holds its figures too
FULL_COLOUR = 0.95  # as a quantile: a large model has a few huge channels, which would leave all others dark
BRACKETS = {"attn": "┌", "mlp": "└"}


class PartsPane(InsidePane):
    def says(self, part: Component) -> str:
        token, p = part.says[0]
        return f"{clip(token_text(self.path.model.label(token)), 11)} {p:.0%}"

    @property
    def largest_push(self) -> float:
        return max(abs(part.push) for part in self.path.parts)

    @property
    def finding(self) -> str:
        strongest = max(self.path.parts, key=lambda part: part.push)
        return f"{part_title(strongest.name)} pushes {self.target_name} most: {strongest.push:+.2f}."

    def figures(self) -> tuple[str, Rows]:
        path = self.path
        rows: list[dict[str, object]] = [
            {"part": part.name, "push": part.push, "size": part.size, "p_target": part.p_target}
            | {"then_says": path.model.label(part.says[0][0])}
            for part in path.parts
        ]
        sums = {"bias": path.bias, "mean logit": path.mean_logit}
        rows += [dict.fromkeys(rows[0]) | {"part": name, "push": value} for name, value in sums.items()]
        return f"The pushes add up to the logit, {path.logit:.2f}. {self.finding}", rows


class PathStages(PartsPane):
    BINDINGS = pane_bindings("Inside", {"up down": "stage", "enter": "open", "space": "off/on"})

    def __init__(self, inside: Inside) -> None:
        super().__init__("path", inside)

    @property
    def _stages(self) -> list[Stage]:
        return stages_of(self.inside.session.model.layers)

    def wanted_height(self, width: int) -> int:
        return len(self._stages) + 1

    def action_down(self, by: int) -> None:
        if self.inside.stage in self._stages:
            self.inside.go_to(self._stages[clamp(self._stages.index(self.inside.stage) + by, 0, len(self._stages) - 1)])

    def _site(self, stage: Stage) -> Site:
        return Site(stage.layer, stage.kind)

    def action_space(self) -> None:
        if self.inside.kind in BRACKETS:
            self.inside.switch(self._site(self.inside.stage))
        else:
            self.app.say("Attention and the feed-forward parts can be switched off, but not this stage.")

    def _part(self, stage: Stage) -> Component:
        return self.path.parts[-1] if stage.kind == "logits" else self.path.part(stage.name)

    def picture_of(self, width: int, height: int) -> Picture:
        stages = self._stages
        chosen = self.inside.stage
        is_wide = width >= WIDE
        shown = window(len(stages), height - 1, stages.index(chosen))
        heading = f"  {'':{NAME_WIDTH}} push on {self.target_name}".ljust(FIGURES_WIDTH - SAYS_WIDTH)
        heading += f"{'then says':{SAYS_WIDTH}}the stream after it"
        rows = [[Span(heading if is_wide else f"{self.name_at(-1)} → {self.target_name}", "dim")]]
        for stage in stages[shown.start : shown.stop]:
            row = self._name_of(stage) + (self._figures_of(stage, width) if is_wide else [])
            rows.append(choice(row, width, stage == chosen, partial(self.inside.go_to, stage)))
        says = f"says {quoted(self.path.model.label(self._part(chosen).says[0][0]))}"
        title = f"Path of {self.name_at(-1)}" if is_wide else "Path"
        is_coloured = is_wide and len(self.path.embedding) * NUMBER_WIDTH > width - FIGURES_WIDTH
        legend = scale_legend("−", "+", signed=True) if is_coloured else ""
        return Picture(title, rows, more(shown, len(stages)), (f"{says} so far", says), legend, self.inside.is_stale)

    def _name_of(self, stage: Stage) -> Row:
        if self._site(stage) in self.inside.session.experiment.off:
            mark, ink = "✗", "bad"
        elif stage == self.inside.stage:
            mark, ink = "▸", "mark bold"
        else:
            mark = BRACKETS.get(stage.kind, " ")
            ink = ""
        return [Span(f"{mark} ", ink or "line"), Span(left(part_title(stage.name), NAME_WIDTH), ink)]

    def _figures_of(self, stage: Stage, width: int) -> Row:
        part = self._part(stage)
        if stage.kind == "logits":
            return [Span(f"{self.path.logit:7.2f}".ljust(PUSH_WIDTH), "bold"), Span(self.says(part))]
        return [
            Span(f"{part.push:+7.2f} ", "soft"),
            *signed_bar(part.push, self.largest_push, PUSH_WIDTH - 10),
            Span(f"  {left(self.says(part), SAYS_WIDTH)}"),
            *vector_row(part.stream, width - FIGURES_WIDTH, float(np.quantile(abs(part.stream), FULL_COLOUR))),
        ]

    def sentences(self) -> str:
        width = len(self.path.embedding)
        return (
            f"To choose {self.target_name}, the model works on the token before it, {self.name_at(-1)}. That becomes a "
            f"list of {width:,} numbers, the residual stream. Every layer adds to it twice: attention brings in what "
            "earlier tokens hold, and the feed-forward part works on the result. At the end the logits are read from "
            f"it. {self.finding}"
        )
