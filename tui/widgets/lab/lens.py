"""The logit lens: what the model would say if it stopped after each layer."""

from ....engine.analysis.residual import LensRow
from ...bindings import pane_bindings
from ...drawing.inks import heat, sign_ink
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, clamp, wrap
from ...reports.commands import command_at
from ...reports.report import Report
from ...state.lab import Lab
from ...text import clip, left, percent, quoted, token_text
from ...wording import leads_from
from .pane import NOT_YET, LabPane

LAYER_WIDTH, ENTRY_WIDTH = 6, 16
BLOCK_HEIGHT = 6  # five candidates and a gap


class Lens(LabPane):
    BINDINGS = pane_bindings("Lab", {"up down": "scroll", "escape": "back"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("lens", lab)
        self._scrolled = 0  # lines up from the last layer

    def action_down(self, by: int) -> None:
        self._scrolled = clamp(self._scrolled - by, 0, self.view.model.layers + 2 - self.size.height)

    def wanted_height(self, width: int) -> int:
        return (self.view.model.layers + 1) * BLOCK_HEIGHT - 1

    @property
    def _token(self) -> int:
        return self.view.target.token

    @property
    def _token_name(self) -> str:
        return quoted(self.view.model.label(self._token))

    @property
    def _has_versus(self) -> bool:
        return self.view.target.versus is not None

    def paint(self, width: int, height: int) -> Picture:
        layers = self.view.lens
        if not layers:
            return Picture("Logit lens", wrap("working…" if self.view.run.steps else NOT_YET, width, "dim"))
        shown = range(len(layers))
        each = (height + 1) // len(layers) - 1
        if each >= 2:
            rows = [row for layer in layers for row in [*self._block(layer, width, each), []]]
        else:
            first = max(len(layers) - (height - 1) - self._scrolled, 0)
            shown = range(first, min(first + height - 1, len(layers)))
            bar_width = 4 if width < 40 else 8
            lead = "  lead " if self._has_versus else ""
            rows = [[Span(f"layer {left(f'p({self._token_name})', bar_width + 7)} {lead}likeliest", "dim")]]
            rows += [self._line(layers[index], width, bar_width) for index in shown]
        status = more(shown, len(layers)) or (f"pinned: {self.followed_name}" if self.view.pin else "")
        return Picture("Logit lens", rows, status, _finding(layers, self._token_name), "", self.view.lens_is_stale)

    def _line(self, layer: LensRow, width: int, bar_width: int) -> Row:
        row = [Span(layer.after.ljust(LAYER_WIDTH), "dim"), Span(f"{percent(layer.p_token):>6} ", "soft")]
        row.append(Span(spaced_bar(layer.p_token, bar_width), heat(layer.p_token)))
        if self._has_versus:
            row.append(Span(f" {layer.measure:+6.1f}", sign_ink(layer.measure)))
            width -= 7
        for place, (token, p) in enumerate(layer.top[: max(1, width // ENTRY_WIDTH - 1)]):
            ink = "dim" if place else ""
            if token == self._token:
                ink = "mark"
            row += [Span(f" {clip(token_text(self.view.model.label(token)), 11)}", ink), Span(f" {p:.0%}", "faint")]
        return row

    def _block(self, layer: LensRow, width: int, count: int) -> list[Row]:
        """With few layers, each has room for bars of its own."""
        size = 2 if self.view.model.writes_characters else 10
        rows = []
        listed = list(layer.top[:count])
        if self.view.pin and self._token not in dict(listed):
            listed[-1] = self._token, layer.p_token
        for place, (token, p) in enumerate(listed):
            is_own = token == self._token
            row = [Span(("" if place else layer.after).ljust(LAYER_WIDTH), "dim")]
            row += [Span(left(token_text(self.view.model.label(token)), size), "mark bold" if is_own else "")]
            row += [Span(f"{percent(p):>7} ", "soft")]
            rows.append([*row, Span(spaced_bar(p, width - LAYER_WIDTH - size - 8), "mark" if is_own else "accent")])
        if self._has_versus and len(rows) > 1:
            rows[1][0] = Span(f"{layer.measure:+.1f}".ljust(LAYER_WIDTH), sign_ink(layer.measure))
        return rows

    def explanation(self) -> str:
        view = self.view
        if not view.lens:
            return NOT_YET
        first, p = view.lens[0].top[0]
        return (
            "The model works its guess out layer by layer. The logit lens stops it early, and reads off what it would "
            f"say there. From the embedding alone (embed), which knows only the last {view.model.unit}, it would say "
            f"{quoted(view.model.label(first))} with {percent(p)}. After the last layer {self._token_name} has "
            f"{percent(view.lens[-1].p_token)}. {_finding(view.lens, self._token_name)}"
            + (f" The signed figure, its lead, is the logit of {self.followed_name}." if self._has_versus else "")
        )

    def report(self) -> Report | None:
        view = self.view
        if not view.lens or view.lens_is_stale:
            return None
        rows = [
            {"after": layer.after, "p_target": layer.p_token, "rank_target": layer.rank_token, "measure": layer.measure}
            | {"likeliest": view.model.label(layer.top[0][0]), "p_likeliest": layer.top[0][1]}
            for layer in view.lens
        ]
        command = command_at("lens", view.run, view.position, view.pin)
        return Report.on(view.run.experiment, "Logit lens", _finding(view.lens, self._token_name), rows, command)


def _finding(layers: list[LensRow], name: str) -> str:
    first = leads_from([layer.after for layer in layers], [layer.rank_token for layer in layers])
    return f"{name} leads from {first} on." if first else f"{name} ends at rank {layers[-1].rank_token:,}."
