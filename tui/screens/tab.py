"""What the screens have in common: the header, the footer, the focus, the lesson's box, and export."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.widget import Widget

from ..drawing.rows import Row, wrap
from ..drawing.segments import Frame
from ..reports.commands import Command, command_for
from ..reports.report import Report
from ..state.workbench import Workbench
from ..widgets.footer import FittedFooter
from ..widgets.header import Header
from ..widgets.lesson import LessonBox
from ..widgets.pane import Pane
from ..widgets.prose import Explanation, Prose

if TYPE_CHECKING:
    from ..app import LabApp

LEAST = (72, 20)
ROOMY = (120, 34)  # from here on, all panes are in view
FAR = 10**6


def following(options: Sequence[str], present: str) -> str:
    """For a key that goes round some choices."""
    return options[(options.index(present) + 1) % len(options)] if present in options else options[0]


class Tab(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    ABOUT = ""  # for the help

    if TYPE_CHECKING:

        @property
        def app(self) -> "LabApp": ...  # type: ignore[override]

    def __init__(self, workbench: Workbench, *panes: Pane) -> None:
        """The first pane has the focus, and gives the report where the focused one has none."""
        super().__init__()
        self.workbench, self.session = workbench, workbench.session
        self.panes = {str(pane.id): pane for pane in panes}
        self.main = self.chosen = str(panes[0].id)
        self._header = Header(workbench)
        self._lesson = LessonBox(workbench)
        self._explanation = Explanation(lambda: self.panes[self.chosen])
        self._too_small = Prose("too-small", self._plea_for_room)
        self.is_roomy = False

    # What a screen says for itself

    def body(self) -> Iterable[Widget]:
        return self.panes.values()

    def stops(self) -> Sequence[str]:
        """The panes that tab goes through."""
        return list(self.panes)

    def can_choose(self, pane: str) -> bool:
        return pane in self.stops()

    def arrangement(self, height: int) -> dict[str, bool]:
        """The classes by which `app.tcss` lays the panes out, given the rows that they share."""
        return {}

    def pane_to_resume(self) -> str:
        return self.chosen

    def update_state(self) -> None:
        """Start the work that the panes in view need."""

    def leave(self) -> None:
        """Drop work that only this screen wants."""

    def interrupt(self) -> None:
        """A key was pressed."""

    # Keeping up with the state

    def compose(self) -> ComposeResult:
        self._arrange()
        yield self._header
        yield Container(*self.body(), id="body")
        yield self._lesson
        yield self._explanation
        yield self._too_small
        yield FittedFooter()

    def on_mount(self) -> None:
        self.update_panes()

    def on_resize(self) -> None:
        self.app.changed()
        self.refresh_bindings()

    def update_panes(self) -> None:
        if not self._header.is_mounted:
            return
        self._arrange()
        self.update_state()
        self._arrange()  # the state may have just learnt what there is to show
        self.workbench.pane = self.pane_to_resume()
        if self.is_in_view(self.panes[self.chosen]):
            self.set_focus(self.panes[self.chosen].focus_target, scroll_visible=False)
        self.redraw()

    def redraw(self) -> None:
        for pane in (self._header, *self.panes.values(), self._lesson, self._explanation, self._too_small):
            if self.is_in_view(pane):
                pane.redraw()

    def is_in_view(self, widget: Widget) -> bool:
        return all(node.display for node in widget.ancestors_with_self)

    def _arrange(self) -> None:
        if not self.can_choose(self.chosen):
            self.chosen = self.stops()[0]
        for name, pane in self.panes.items():
            pane.is_chosen = name == self.chosen
            pane.focus_target.can_focus = self.can_choose(name)
            pane.set_class(pane.is_chosen, "chosen", update=pane.is_mounted)
        width, height = self.app.size
        workbench = self.workbench
        note: Pane | None = self._lesson if workbench.tutor else None
        if workbench.explains:
            note = self._explanation
        room = height - 2 - (self._height_of(note, width) if note else 0)
        classes = {
            "too-small": width < LEAST[0] or height < LEAST[1],
            "roomy": width >= ROOMY[0] and room + 2 >= ROOMY[1],
            "explains": note is self._explanation,
            "teaches": note is self._lesson,
        }
        self.is_roomy = classes["roomy"]
        classes |= {"compact": not self.is_roomy} | self.arrangement(room)
        if (wanted := {name for name in classes if classes[name]}) != self.classes:
            self.set_classes(wanted)

    def _height_of(self, note: Pane, width: int) -> int:
        return max(note.wanted_height(width - 4), 3) + 2 if note.is_mounted else 7

    def _plea_for_room(self, width: int) -> list[Row]:
        needed, present = ("×".join(map(str, size)) for size in (LEAST, self.app.size))
        return wrap(f"llmlab needs {needed}; this terminal is {present}. Enlarge it, or press q to quit.", width)

    # The focus

    def watch_focused(self, focused: Widget | None) -> None:
        """A click can move it too."""
        for name, pane in self.panes.items():
            if pane.focus_target is focused and name != self.chosen:
                self.chosen = name
                self.app.changed()

    def choose(self, pane: str) -> None:
        """A name that the screen does not know gives its main pane."""
        self.chosen = pane if pane in self.panes else self.main

    def action_next_pane(self, by: int) -> None:
        stops = self.stops()
        self.chosen = stops[(stops.index(self.chosen) + by) % len(stops) if self.chosen in stops else 0]

    def action_back(self) -> None:
        self.chosen = self.main

    def action_explain(self) -> None:
        self.workbench.explains = not self.workbench.explains

    async def action_leap(self, by: int) -> None:
        """As up and down, but further."""
        await self.app.run_action(f"down({by})", self.active_bindings["down"].node)

    async def action_edge(self, direction: int) -> None:
        await self.action_leap(direction * FAR)

    # Export

    def report(self) -> Report:
        """A screen whose panes have no figures still gets a page, with its picture and its explanation."""
        chosen = self.panes[self.chosen]
        experiment = self.session.experiment
        own = chosen.report() or self.main_report()
        return own or Report.on(experiment, chosen.picture.title, chosen.explanation(), [], command_for(experiment))

    def frame_of_panes(self) -> Frame:
        """Without the header, the footer and any note."""
        body = self.query_one("#body").region
        return self.app.finished_frame()[body.y : body.bottom]

    def main_report(self) -> Report | None:
        return self.panes[self.main].report()

    def command(self) -> Command:
        return self.report().command

    def command_of_pane(self) -> Command | None:
        """That of the focused pane's own figures, if the screen's command does not give them."""
        report = self.panes[self.chosen].report()
        return report.command if report and report.command.text() not in map(Command.text, self.commands()) else None

    def commands(self) -> list[Command]:
        """All that it takes to give what is on screen."""
        return [self.command()]
