"""The logit lens: what the model would say if it stopped after each layer."""

from ...engine.analysis.inside import LensRow
from ..bindings import pane_bindings
from ..drawing.inks import heat
from ..drawing.marks import spaced_bar
from ..drawing.picture import Picture, more
from ..drawing.rows import Row, Span, clamp, wrap
from ..reports.commands import command_at
from ..reports.report import Report
from ..state.lab import Lab
from ..text import clip, left, percent, quoted, token_text
from .lab_pane import NOT_YET, LabPane

LAYER_WIDTH, ENTRY_WIDTH = 6, 16
BLOCK_HEIGHT = 6  # five candidates and a gap


class Lens(LabPane):
    BINDINGS = pane_bindings("Lab", {"up down": "scroll", "escape": "back"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("lens", lab)
        self._scrolled = 0  # lines up from the last layer

    def action_down(self, by: int) -> None:
        self._scrolled = clamp(self._scrolled - by, 0, self.view.model.layers + 2 - self.size.height)

    def wheel(self, by: int) -> None:
        self.action_down(by)

    def wanted_height(self, width: int) -> int:
        return (self.view.model.layers + 1) * BLOCK_HEIGHT - 1

    @property
    def _token(self) -> int:
        return self.view.tokens[self.view.position]

    def paint(self, width: int, height: int) -> Picture:
        layers = self.view.lens
        if not layers:
            return Picture("Logit lens", wrap("working…" if self.view.run.steps else NOT_YET, width, "dim"))
        shown, each = range(len(layers)), (height + 1) // len(layers) - 1
        if each >= 2:
            rows = [row for layer in layers for row in [*self._block(layer, width, each), []]]
        else:
            first = max(len(layers) - (height - 1) - self._scrolled, 0)
            shown, bar_width = range(first, min(first + height - 1, len(layers))), 4 if width < 40 else 8
            rows = [[Span(f"layer {left(f'p({self.token_name})', bar_width + 7)} likeliest", "dim")]]
            rows += [self._line(layers[index], width, bar_width) for index in shown]
        return Picture(
            "Logit lens", rows, more(shown, len(layers)), _finding(layers, self.token_name), "", self.view.lens_is_stale
        )

    def _line(self, layer: LensRow, width: int, bar_width: int) -> Row:
        row = [Span(layer.after.ljust(LAYER_WIDTH), "dim"), Span(f"{percent(layer.p_token):>6} ", "soft")]
        row.append(Span(spaced_bar(layer.p_token, bar_width), heat(layer.p_token)))
        for place, (token, p) in enumerate(layer.top[: max(1, width // ENTRY_WIDTH - 1)]):
            ink = "mark" if token == self._token else "dim" if place else ""
            row += [Span(f" {clip(token_text(self.view.model.label(token)), 11)}", ink), Span(f" {p:.0%}", "faint")]
        return row

    def _block(self, layer: LensRow, width: int, count: int) -> list[Row]:
        """With few layers, each has room for bars of its own."""
        size, rows = 2 if self.view.model.unit == "character" else 10, []
        for place, (token, p) in enumerate(layer.top[:count]):
            is_own = token == self._token
            row = [Span(("" if place else layer.after).ljust(LAYER_WIDTH), "dim")]
            row += [Span(left(token_text(self.view.model.label(token)), size), "mark bold" if is_own else "")]
            row += [Span(f"{percent(p):>7} ", "soft")]
            rows.append([*row, Span(spaced_bar(p, width - LAYER_WIDTH - size - 8), "mark" if is_own else "accent")])
        return rows

    def explanation(self) -> str:
        view = self.view
        if not view.lens:
            return NOT_YET
        first, p = view.lens[0].top[0]
        return (
            "The model works its guess out layer by layer. The logit lens stops it early, and reads off what it would "
            f"say there. From the embedding alone (embed), which knows only the last {view.model.unit}, it would say "
            f"{quoted(view.model.label(first))} with {percent(p)}. After the last layer {self.token_name} has "
            f"{percent(view.lens[-1].p_token)}. {_finding(view.lens, self.token_name)}"
        )

    def report(self) -> Report | None:
        view = self.view
        if not view.lens or view.lens_is_stale:
            return None
        rows = [
            {"after": layer.after, "p_target": layer.p_token, "rank_target": layer.rank_token}
            | {"likeliest": view.model.label(layer.top[0][0]), "p_likeliest": layer.top[0][1]}
            for layer in view.lens
        ]
        command = command_at("lens", view.run, view.position)
        return Report.on(view.run.experiment, "Logit lens", _finding(view.lens, self.token_name), rows, command)


def _finding(layers: list[LensRow], name: str) -> str:
    if layers[-1].rank_token > 1:
        return f"{name} ends at rank {layers[-1].rank_token:,}."
    behind = [index for index, layer in enumerate(layers) if layer.rank_token > 1]
    return f"{name} leads from {layers[behind[-1] + 1 if behind else 0].after} on."
