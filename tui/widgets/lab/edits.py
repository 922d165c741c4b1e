"""The Edits pane: every edit with its switch, and a knob for steering."""

from functools import partial

from ....engine.edits.kinds import Edit, Hide, Patch, Steer
from ....engine.sampling.settings import Knob
from ...bindings import pane_bindings
from ...drawing.marks import slider
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...state.frontend import Option
from ...state.lab import Lab
from ...text import counted, quoted
from ...wording import edit_phrase
from .pane import LabPane

HARDER = (0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 6, 8)
STRENGTH = Knob("strength", "strength", -8, 8, (*(-each for each in HARDER[::-1]), 0, *HARDER), "")
KINDS = {
    "off": ("switch off", "a sublayer, a neuron or a head, everywhere or at some positions"),
    "hide": ("hide", "a stretch of the text, so that no head can look at it"),
    "steer": ("steer", "the text towards a mood or a topic, with a knob for the strength"),
    "patch": ("patch", "in the values that another prompt has at a site"),
}


def _kind_of(edit: Edit) -> str:
    return {Hide: "hide", Steer: "steer", Patch: "patch"}.get(type(edit), "off")


class Edits(LabPane):
    BINDINGS = pane_bindings(
        "Lab",
        {
            "up down": "choose",
            "space": "off/on",
            "enter": "open",
            "left right": "turn",
            "backspace": "remove",
            "delete": "",
        },
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("edits", lab)
        self._line = 0  # the last is the one that adds an edit
        self._listed: list[Edit] = []

    @property
    def _chosen(self) -> Edit | None:
        listed = self.lab.edits.listed
        return listed[self._line] if self._line < len(listed) else None

    def redraw(self) -> None:
        """A new edit becomes the chosen one."""
        before, self._listed = self._listed, self.lab.edits.listed
        new = [line for line, edit in enumerate(self._listed) if edit not in before]
        self._line = new[0] if new else min(self._line, len(self._listed))
        super().redraw()

    def action_down(self, by: int) -> None:
        self._line = clamp(self._line + by, 0, len(self.lab.edits.listed))

    def action_space(self) -> None:
        if self._chosen:
            self.lab.edits.switch(self._chosen)

    def action_remove(self) -> None:
        if self._chosen:
            self.lab.edits.remove(self._chosen)

    def action_enter(self) -> None:
        if self._chosen:
            self.open_form(_kind_of(self._chosen), self._chosen)
        else:
            options = [Option(name, partial(self.open_form, kind), note) for kind, (name, note) in KINDS.items()]
            self.app.choose("Add an edit", options)

    def open_form(self, kind: str, old: Edit | None = None) -> None:
        from ...modals.edits import edit_form

        self.app.push_screen(edit_form(self.lab, kind, old))

    def action_across(self, by: int) -> None:
        if isinstance(steer := self._chosen, Steer):
            self._set_strength(steer, STRENGTH.turn(steer.strength, by))
        else:
            self.lab.go_to(self.view.position + by)

    def _set_strength(self, steer: Steer, strength: float) -> None:
        self.lab.edits.add(Steer(steer.towards, steer.against, steer.layer, strength), replacing=steer)

    def wanted_height(self, width: int) -> int:
        return sum(len(self._block(edit, width)) for edit in self.lab.edits.listed) + 1

    def paint(self, width: int, height: int) -> Picture:
        listed = self.lab.edits.listed
        blocks = [*(self._block(edit, width) for edit in listed), [[Span("+ ", "accent"), Span("add an edit", "soft")]]]
        chosen = min(self._line, len(listed))
        rows = [
            choice(row, width, self.is_chosen and line == chosen, partial(self._click, line))
            for line, block in enumerate(blocks)
            for row in block
        ]
        shown = window(len(rows), height, sum(map(len, blocks[: chosen + 1])) - 1)
        status = more(shown, len(rows)) or f"{len(self.lab.edits.in_force)} in force"
        return Picture("Edits", rows[shown.start : shown.stop], status, self._readout())

    def _click(self, line: int) -> None:
        self._line = line
        if self._chosen is None:
            self.action_enter()

    def _block(self, edit: Edit, width: int) -> list[Row]:
        is_on = edit in self.lab.edits.in_force
        switch = partial(self.lab.edits.switch, edit)
        ink = "" if is_on else "faint"
        row = [Span("● ", "good", switch) if is_on else Span("○ ", "faint", switch)]
        row.append(Span(edit_phrase(edit, self.view.model.layers), ink))
        if isinstance(edit, Patch):
            return [row, [Span(f"  from {edit.source}{edit.after}", ink or "dim")]]
        if isinstance(edit, Hide) and isinstance(edit.span, range):
            text = self.view.model.decode(self.view.tokens[edit.span.start : edit.span.stop], self.view.tokens[:1])
            return [[*row, Span(f" {quoted(text)}", ink or "dim")]]
        if not isinstance(edit, Steer):
            return [row]
        sides = [
            [Span(f"  {sign} {' | '.join(texts)}", ink or "dim")]
            for sign, texts in (("+", edit.towards), ("−", edit.against))
        ]
        return [row, *sides, [Span("  "), *self._knob(edit, width - 2, ink or "accent")]]

    def _knob(self, steer: Steer, width: int, ink: str) -> Row:
        """Each of its cells can be clicked."""
        notches = STRENGTH.notches
        place = sum(notch < steer.strength for notch in notches[:-1]) / (len(notches) - 1)
        cells = [(sign, span.ink) for span in slider(place, width, ink) for sign in span.text]
        row = []
        for at, (sign, own) in enumerate(cells):
            notch = notches[round(at * (len(notches) - 1) / max(width - 1, 1))]
            row.append(Span(sign, own, partial(self._set_strength, steer, notch)))
        return row

    def _readout(self) -> str:
        if not self.is_chosen:
            return "D comes here; 0 removes all"
        if self._chosen is None:
            return "Enter adds one."
        return "← → turn the strength." if isinstance(self._chosen, Steer) else "Space switches it."

    def explanation(self) -> str:
        count = counted(len(self.lab.edits.in_force), "edit")
        return (
            f"An edit changes what the model computes, and the text and all panes follow. Now in force: {count}. You "
            "can switch a part off, hide some of the text from every head, steer by adding a direction to the "
            "residual stream, or patch in values from another prompt. Space switches the chosen edit, and the bars "
            "show the intact model beside the edited one."
        )
