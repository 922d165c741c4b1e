"""The Train screen: watching a model learn. With no training under way it replays the open model's."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from textual.containers import Container
from textual.widget import Widget

from ...engine.errors import LabError
from ...engine.files import ASSETS
from ..bindings import screen_bindings
from ..modals.chooser import Chooser
from ..modals.file_picker import FilePicker, as_path
from ..state.frontend import Option
from ..state.workbench import Workbench
from ..widgets.lab.strips import Strips
from ..widgets.train.checkpoints import Checkpoints
from ..widgets.train.loss import Loss
from ..widgets.train.preview import Preview
from ..widgets.train.progress import Progress
from ..widgets.train.status import TrainStatus
from .tab import Tab

TEXT_FILES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".txt")
MOST_FILES = 200
BUNDLED = {"english.txt": "the 40 questions of tiny", "russian.txt": "those of tiny-ru", "story.txt": "plain text"}
STOPS = {  # at each stage
    "picked": ("preview",),
    "live": ("progress", "loss", "checkpoints"),
    "replay": ("checkpoints", "loss", "strips"),
    "idle": ("status",),
}
HINTS = {"f": "train on a file", "up down": "checkpoint", "m": "model", "tab": "next pane", "[ ]": "screens"}


class CheckpointStrips(Strips, inherit_bindings=False):
    """The Lab's strips, to show how the heads change as the model learns. The arrows stay with the checkpoints."""

    def wheel(self, by: int) -> None:
        pass


class TrainScreen(Tab):
    BINDINGS = screen_bindings("Train", HINTS)
    ABOUT = (
        "Training nudges the weights so that the next character is less of a surprise; the loss is that surprise. "
        "Replay how the open model learnt, or teach a new one from a file."
    )

    def __init__(self, workbench: Workbench) -> None:
        trainings = self.trainings = workbench.trainings
        panes = (pane(trainings) for pane in (Checkpoints, Loss, TrainStatus, Progress, Preview))
        trainings.update()
        super().__init__(workbench, *panes, CheckpointStrips(workbench.lab))

    def body(self) -> Iterable[Widget]:
        yield self.panes["status"]
        yield Container(self.panes["loss"], self.panes["checkpoints"], id="history")
        yield from (self.panes[name] for name in ("progress", "strips", "preview"))

    @property
    def _stage(self) -> str:
        if self.trainings.picked:
            return "picked"
        if self.trainings.live:
            return "live"
        return "replay" if self.trainings.shown else "idle"

    def stops(self) -> Sequence[str]:
        return STOPS[self._stage]

    def arrangement(self, height: int) -> dict[str, bool]:
        return {self._stage: True, "short": height < 20}

    def update_panes(self) -> None:
        self.trainings.update()  # first, since the history decides which panes there are
        super().update_panes()

    def update_state(self) -> None:
        self.workbench.lab.update()

    def action_file(self) -> None:
        if self.workbench.is_training:
            raise LabError("A model is learning. Pause it with space first, or stop it with s.")
        pick = self.trainings.pick
        near = sorted(path for path in Path().glob("[!.]*") if path.suffix.lower() in TEXT_FILES)[:MOST_FILES]
        options = [Option(path.name, partial(pick, path), "in this folder") for path in near]
        options += [
            Option(name, partial(pick, ASSETS / "corpora" / name), f"bundled: {BUNDLED[name]}") for name in BUNDLED
        ]
        options.append(
            Option("another file…", lambda: self.app.push_screen(FilePicker("Learn from", "", pick)), "browse")
        )

        def typed(text: str) -> Option:
            return Option(text, lambda: pick(as_path(text)), "read this file")

        self.app.push_screen(Chooser("Learn from", options, typed, "a table, a deck, JSON Lines, q:/a: or plain text"))

    def action_size(self) -> None:
        self.trainings.next_size()

    def action_enter(self) -> None:
        self.trainings.start()

    def action_space(self) -> None:
        self.trainings.pause_or_resume()

    def action_stop(self) -> None:
        self.trainings.stop_and_open()

    def action_back(self) -> None:
        if self.trainings.live and not self.trainings.picked:
            self.trainings.live.pause()
        self.trainings.picked = None
        super().action_back()

    def action_down(self, by: int) -> None:
        self.trainings.open_step(self.session.checkpoint_away(by))

    def action_across(self, by: int) -> None:
        if not self.trainings.picked:
            self.action_down(by)
