"""How the pushes of all parts add up to a logit."""

from ....engine.arrays import softmax
from ....engine.sampling.ranking import ranked
from ...bindings import pane_bindings
from ...drawing.inks import sign_ink
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, clamp
from ...drawing.vectors import signed_bar
from ...state.inside import Inside
from ...text import left, percent, token_text
from ...wording import part_title, pushed_tokens
from .path import NAME_WIDTH, SAYS_WIDTH, WIDE, PartsPane


class Sum(PartsPane):
    BINDINGS = pane_bindings("Inside", {"up down": "scroll"})

    def __init__(self, inside: Inside) -> None:
        super().__init__("sum", inside)
        self._scrolled = 0  # lines up from the last

    def action_down(self, by: int) -> None:
        if self.is_ready:
            self._scrolled = clamp(self._scrolled - by, 0, len(self._sum_rows(self.size.width)) + 1 - self.size.height)

    def _bar_width(self, width: int) -> int:
        return 0 if width < 60 else 25

    def _sum_rows(self, width: int) -> list[Row]:
        path, total = self.path, self.path.mean_logit
        rows = [[Span("mean of all logits".ljust(NAME_WIDTH + 7), "dim"), Span(f"{total:8.2f}", "dim")]]
        for part in path.parts:
            total += part.push
            row = [Span(left(part_title(part.name), NAME_WIDTH)), Span(f"{part.push:+7.2f}", sign_ink(part.push))]
            row.append(Span(f"{total:8.2f}  ", "soft"))
            if bar_width := self._bar_width(width):
                row += signed_bar(part.push, self.largest_push, bar_width)
            row.append(Span(f" {left(self.says(part), SAYS_WIDTH)}"))
            if width >= WIDE:
                row.append(Span(pushed_tokens(path.model, part.pushes), "dim"))
            rows.append(row)
        if path.bias:
            name = "final norm's bias".ljust(NAME_WIDTH)
            rows.append([Span(f"{name}{path.bias:+7.2f}{total + path.bias:8.2f}", "dim")])
        return [*rows, [Span(left(f"logit of {self.target_name}", NAME_WIDTH + 7) + f"{path.logit:8.2f}", "mark bold")]]

    def picture_of(self, width: int, height: int) -> Picture:
        lines = self._sum_rows(width)
        first = max(len(lines) - (height - 1) - self._scrolled, 0)
        shown = range(first, min(first + height - 1, len(lines)))
        heading = f"{'':{NAME_WIDTH}}   push     sum  {'':{self._bar_width(width)}} {'then says':{SAYS_WIDTH}}"
        rows = [
            [Span(heading + "pushes most" if width >= WIDE else heading.rstrip(), "dim")],
            *lines[first : shown.stop],
        ]
        if (room := height - len(rows) - 2) >= 3:
            heading = "likeliest tokens".ljust(NAME_WIDTH + 7) + "   logit softmax"
            rows += [[], [Span(heading, "dim")], *self._likeliest(width, room)]
        title = f"The pushes add up to the logit of {self.target_name}"
        return Picture(title, rows, more(shown, len(lines)), self.finding, stale=self.inside.is_stale)

    def _likeliest(self, width: int, count: int) -> list[Row]:
        rows = []
        logits = self.path.logits
        probabilities = softmax(logits)
        for token in ranked(logits, count).tolist():
            p = float(probabilities[token])
            ink = "mark" if token == self.path.target else "accent"
            name = Span(left(token_text(self.path.model.label(token)), NAME_WIDTH + 7), ink)
            figures = Span(f"{logits[token]:8.2f}{percent(p):>8} ", "soft")
            rows.append([name, figures, Span(spaced_bar(p, width - name.width - figures.width), ink)])
        return rows

    def sentences(self) -> str:
        return (
            "The stream is the sum of what all parts wrote, so a logit can be split among them. A push is how far a "
            f"part lifts {self.target_name} above the average token. Added to the mean logit they give its logit, "
            f"{self.path.logit:.2f}. Then says is the model's best guess if it stopped there. {self.finding}"
        )
