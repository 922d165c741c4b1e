"""The Lab's prompt, answered with each head off in turn."""

from functools import partial
from os.path import commonprefix

from ....engine.generation.batch import Answer
from ....engine.generation.loops import find_loop
from ....engine.transformer.config import Head
from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, exactly, window, wrap
from ...reports.commands import command_for
from ...reports.report import Report
from ...state.lab import Lab
from .pane import LabPane

TITLE = "With each head off in turn"
LABEL_WIDTH, NOTE_WIDTH = 14, 7


class EachHead(LabPane):
    BINDINGS = pane_bindings("Lab", {"up down": "choose", "enter": "try it in the Lab", "escape": "back"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("each", lab)
        self._line = 0

    @property
    def _answers(self) -> list[tuple[Head | None, Answer]]:
        return self.view.without_each or []

    def action_down(self, by: int) -> None:
        self._line = clamp(self._line + by, 0, len(self._answers) - 1)

    def action_enter(self) -> None:
        if self._answers:
            self.app.workbench.open_in_lab(self._answers[min(self._line, len(self._answers) - 1)][1].experiment)

    def wanted_height(self, width: int) -> int:
        tall = max((len(self._block(*each, False, width, 4)) for each in self._answers), default=1)
        return max(len(self._answers), 1) * tall

    def paint(self, width: int, height: int) -> Picture:
        if not (answers := self._answers):
            return Picture(TITLE, [[Span("working…", "dim")]])
        tall = max(height // len(answers), 1)
        shown = window(len(answers), height // tall, self._line)
        rows = []
        for at in shown:
            block = self._block(*answers[at], at == self._line, width, tall)
            rows += [
                choice(row, width, at == self._line and bool(row), partial(setattr, self, "_line", at))
                for row in exactly(block, tall)
            ]
        count = len(answers) - 1
        total = len(self.view.model.heads)
        status = more(shown, len(answers)) or (f"the {count} of {total} that have a strip" if count < total else "")
        legend = [Span("as with all on, ", "dim"), Span("changed", "mark")]
        return Picture(TITLE, rows, status, self._finding, legend)

    def _block(self, head: Head | None, answer: Answer, is_chosen: bool, width: int, height: int) -> list[Row]:
        text = answer.text.strip()
        intact = self._answers[0][1].text.strip()
        same = len(commonprefix([text, intact]))
        spans = [Span(text[:same], "dim" if head else ""), Span(text[same:], "mark")]
        lines = wrap(spans, width - LABEL_WIDTH - NOTE_WIDTH)[:height]
        label = f"{'▸' if is_chosen else ' '} {f'{head} off' if head else 'all on'}".ljust(LABEL_WIDTH)
        note = Span(("loops" if find_loop(answer.ids) else "").ljust(NOTE_WIDTH), "bad")
        return [
            [Span(label, "accent"), note, *lines[0]],
            *([Span(" " * (LABEL_WIDTH + NOTE_WIDTH)), *line] for line in lines[1:]),
        ]

    @property
    def _finding(self) -> str:
        changed = sum(answer.ids != self._answers[0][1].ids for _, answer in self._answers)
        return f"{changed} of {len(self._answers) - 1} heads change the answer when off."

    def explanation(self) -> str:
        return (
            "The same prompt, settings and seed are run once with all heads on, and once without each head. So "
            "whatever differs is that head's doing. Where the text stays the same, the head is not needed for this "
            f"answer, or others can stand in for it. {self._finding if self._answers else ''}"
        )

    def report(self) -> Report | None:
        if not self._answers:
            return None
        rows = [
            {"off": head and str(head), "text": answer.text, "looped": bool(find_loop(answer.ids))}
            for head, answer in self._answers
        ]
        base = self._answers[0][1].experiment
        heads = ",".join(str(head) for head, _ in self._answers[1:])
        return Report.on(base, TITLE, self._finding, rows, command_for(base, "compare").adding("--each-off", heads))
