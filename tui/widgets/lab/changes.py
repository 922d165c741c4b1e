"""The Changes pane: where the second model's predictions part most from the first's."""

import math
from functools import partial

from ...bindings import pane_bindings
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, choice, clamp, window, wrap
from ...reports.commands import diff_command
from ...reports.report import Report
from ...state.lab import Lab
from ...text import left, percent, token_text
from ...wording import diff_summary
from .pane import LabPane

LISTED = 50
FIGURES_WIDTH = 21


class Changes(LabPane):
    BINDINGS = pane_bindings("Lab", {"up down": "choose", "M": "remove"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("changes", lab)

    @property
    def _places(self) -> list[int]:
        return self.view.largest_changes[:LISTED]

    def action_down(self, by: int) -> None:
        if places := self._places:
            line = places.index(self.view.position) + by if self.view.position in places else 0
            self.lab.go_to(places[clamp(line, 0, len(places) - 1)])

    def wanted_height(self, width: int) -> int:
        return 8

    def paint(self, width: int, height: int) -> Picture:
        view, places = self.view, self._places
        if not view.diff:
            return Picture("Largest changes", wrap("working…", width, "dim"))
        is_followed = self.is_chosen and view.position in places
        shown = window(len(places), height - 1, places.index(view.position) if is_followed else 0)
        names = clamp(width - FIGURES_WIDTH, 4, 12)
        above = f"↑ {shown.start} larger" if shown.start else ""
        rows = [[Span(f"{above[:names]:{names}}{'other':>7}{'model':>7}{'KL':>7}", "dim")]]
        for at in places[shown.start : shown.stop]:
            row = self._line(at, places[0], names, width - names - FIGURES_WIDTH - 1)
            rows.append(choice(row, width, at == view.position, partial(self.lab.go_to, at)))
        mean = f"mean KL {view.diff.mean_kl:.3g}"
        same = f"{view.diff.same_top:.0%}"
        of_answer = f"{view.diff.kl[view.start - 1 :].mean():.3g}"
        both = f"{mean}, on the answer {of_answer}"
        readout = f"{both} · same leader at {same}", both, f"{mean}, answer {of_answer}"
        title = "Largest changes in the answer" if view.turns else "Largest changes"
        return Picture(title, rows, readout=readout)

    def _line(self, position: int, largest: int, names: int, room: int) -> Row:
        diff = self.view.diff
        assert diff
        kl = float(diff.kl[position - 1])
        most = float(diff.kl[largest - 1])
        first, other = (percent(math.exp(each[position - 1])) for each in (diff.log_p, diff.log_p_other))
        row = [Span(left(f"{position:<3} {token_text(diff.tokens[position])}", names)), Span(f"{other:>7}", "good")]
        row += [Span(f"{first:>7}", "soft"), Span(f"{kl:7.3f} ")]
        if room > 2:
            fraction = kl / most if 0 < most < math.inf else float(kl > 0)
            row.append(Span(spaced_bar(fraction, room), "bad"))
        return row

    def explanation(self) -> str:
        view = self.view
        if not (view.diff and view.other):
            return "The second model reads the text once the answer is finished."
        return (
            f"{view.other.name} reads the text that {view.model.name} wrote. KL divergence is how far its odds for "
            f"the next {view.model.unit} lie from the first model's, and 0 means not at all. {diff_summary(view.diff)} "
            "j goes through the largest."
        )

    def report(self) -> Report | None:
        view, diff = self.view, self.view.diff
        if not (diff and view.other):
            return None
        rows = [
            {"position": at, "id": diff.ids[at], "text": diff.tokens[at], **figures}
            for at, figures in enumerate(diff.figures())
            if at
        ]
        title = f"{view.model.name} beside {view.other.name}"
        return Report.on(view.run.experiment, title, diff_summary(diff), rows, diff_command(view.run, view.other))
