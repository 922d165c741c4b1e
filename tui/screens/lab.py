"""The Lab: one run, and every pane that follows its cursor."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.containers import Container
from textual.timer import Timer
from textual.widget import Widget

from ...engine.models.characters import CharacterModel
from ...engine.models.transformer_model import needs_transformer
from ..bindings import screen_bindings
from ..reports.commands import Command, command_for, diff_command
from ..reports.report import Report
from ..state.compute import FRAME_SECONDS
from ..state.conversation import needs_template
from ..state.lab import landmarks
from ..state.lab_view import DIVERGENCE, FEW_HEADS, NAMED_CHOICES
from ..state.session import patience_with
from ..state.workbench import Workbench
from ..text import clip
from ..widgets.knobs import Knobs
from ..widgets.lab.bars import Bars
from ..widgets.lab.changes import Changes
from ..widgets.lab.counts import Counts
from ..widgets.lab.each_head import EachHead
from ..widgets.lab.edits import Edits
from ..widgets.lab.gaze import Gaze
from ..widgets.lab.head_map import HeadMap
from ..widgets.lab.head_switches import Switches
from ..widgets.lab.lens import Lens
from ..widgets.lab.matrix import Matrix
from ..widgets.lab.stream import Stream
from ..widgets.lab.strips import Strips
from ..widgets.lab.tokens import Tokens
from ..widgets.lab.turns import Turns
from ..widgets.presets import Presets
from ..wording import diff_summary, unlearnt_remark
from .experiment_tab import ExperimentTab
from .tab import following

if TYPE_CHECKING:
    from ...engine.analysis.diffing import Diff

PLAY_FRAMES = 7  # about half a second
WALK_SECONDS = 0.7
LARGEST_CHANGES = 5
ZOOMS = ("matrix", "tokens", "each", "turns")  # these take the place of all panes but the stream
SIDE = ("heads", "map", "lens", "knobs", "changes", "edits", "presets")
HINTS = {
    "r": "again",
    "left right": "step",
    "t T": "heat",
    "1 2 3 4": "heads",
    "e": "prompt",
    "m": "model",
    "[ ]": "screens",
    "I": "inside",
    "D": "edits",
    "F": "pin",
    "tab": "next pane",
    "n": "example",
    "u": "undo",
    "j": "jump",
    "E": "export",
}


class LabScreen(ExperimentTab):
    BINDINGS = screen_bindings("Lab", HINTS)
    ABOUT = (
        "A model writes one token at a time. The cursor picks a step: the bars show the odds at that step, and the "
        "strips show where each attention head looked. Change something, and watch."
    )

    def __init__(self, workbench: Workbench) -> None:
        lab = self.lab = workbench.lab
        self._stream = Stream(lab)
        self._bars = Bars(lab)
        self._edits = Edits(lab)
        others = (Strips, Counts, Gaze, Matrix, Tokens, EachHead, Turns, Switches, HeadMap, Lens, Changes)
        super().__init__(
            workbench,
            self._bars,
            self._stream,
            self._edits,
            *(pane(lab) for pane in others),
            Knobs(workbench.session),
            Presets("presets", workbench.session),
        )
        self._playing: Timer | None = None
        self._jumped_to = 0

    def body(self) -> Iterable[Widget]:
        yield from (self.panes[name] for name in ("stream", "strips", "counts", "gaze", *ZOOMS))
        yield Container(*(self.panes[name] for name in SIDE), id="side")
        yield self.panes["bars"]

    @property
    def _heads_pane(self) -> str:
        return "map" if len(self.session.model.heads) > FEW_HEADS else "heads"

    def stops(self) -> Sequence[str]:
        changes = ["changes"] if self.session.inquiry.beside else []
        if not self.session.model.heads:
            return "bars", "knobs", *changes, "stream", "counts"
        return (
            "bars",
            self._heads_pane,
            "knobs",
            *changes,
            *(["edits"] if self.chosen == "edits" or self.lab.edits.has_more_than_heads else []),
            "lens",
            "stream",
            "strips",
            *(["gaze"] if self.has_class("very-high") else []),
        )

    def can_choose(self, pane: str) -> bool:
        if self.chosen == "tokens" or (self.chosen in ZOOMS and self.session.model.heads):
            return pane == self.chosen  # a click on the text moves the cursor, and leaves the view as it is
        return pane in self.stops()

    def choose(self, pane: str) -> None:
        super().choose(self._heads_pane if pane == "heads" else pane)

    def arrangement(self, height: int) -> dict[str, bool]:
        """On a small terminal, a pane that needs more room gets it while it has the focus."""
        model, compact = self.session.model, not self.is_roomy
        spotlight = self.workbench.tutor.step.setup.get("pane") if self.workbench.tutor else ""
        is_short = compact and height < 20
        needs_strips = bool({self.chosen, spotlight} & {"strips", "counts"})
        return {
            f"in-{self.chosen}": self.chosen in (*ZOOMS, "map", "lens", "knobs", "edits", "changes", "stream"),
            "zoomed": self.chosen == "matrix" or (compact and self.chosen in ("tokens", "each")),
            "tall-side": compact and self.chosen in ("map", "lens", "knobs", "edits", "changes"),
            "has-other": bool(self.session.inquiry.beside),
            "has-edits": self.lab.edits.has_more_than_heads,
            "no-heads": not model.heads,
            "many-heads": len(model.heads) > FEW_HEADS,
            "long-texts": model.is_pretrained,
            "no-strips": is_short and not needs_strips,
            "only-strips": is_short and needs_strips and height < 17,
            "no-knobs": is_short and needs_strips,
            "high": compact and height >= 28,
            "very-high": self.is_roomy and height >= 38,
        }

    def update_state(self) -> None:
        in_view = {name for name, pane in self.panes.items() if self.is_in_view(pane)}
        has_figures = "heads" in in_view and (self.is_roomy or self.has_class("high"))
        self.lab.panes = in_view | {"map"} if has_figures else in_view
        self._stream.focused_pane = self.chosen
        self.lab.update()

    def leave(self) -> None:
        self.lab.leave()

    # Moving

    def action_across(self, by: int) -> None:
        self.lab.go_to(self.lab.view.position + by)

    async def action_leap(self, by: int) -> None:
        self.action_across(by)

    async def action_edge(self, direction: int) -> None:
        """Home stops at the answer's start first, and at the prompt's if pressed again."""
        view = self.lab.view
        if direction > 0:
            self.lab.go_to(len(view.tokens))
        else:
            self.lab.go_to(view.start if view.position > view.start else 1)

    def action_back(self) -> None:
        if self.chosen == self.main and self.session.writing:
            self.action_stop()
        self.chosen, self.lab.choices.candidate = self.main, None

    def _jump_to_next_change(self, diff: "Diff") -> None:
        largest = self.lab.view.largest_changes[:LARGEST_CHANGES]
        position = self.lab.view.position
        rank = 0
        if position == self._jumped_to and position in largest:
            rank = (largest.index(position) + 1) % len(largest)
        self._jumped_to = largest[rank]
        self.lab.go_to(largest[rank])
        self.app.say(f"Change {rank + 1} of the {len(largest)} largest: KL {diff.kl[largest[rank] - 1]:.3g}.")

    def action_jump(self) -> None:
        if self.lab.view.diff and self.lab.choices.colour == DIVERGENCE:
            self._jump_to_next_change(self.lab.view.diff)
            return
        places = landmarks(self.session.run, self.session.before)
        step = min((step for step in places if step > self.lab.choices.cursor), default=min(places))
        self.lab.place_cursor(step)
        self.app.say(places[step])

    # Playing an answer

    def _play(self, seconds: float, action: Callable[[], object]) -> None:
        self._playing = self.app.after(seconds, action)

    def interrupt(self) -> None:
        if self._playing:
            self._playing.stop()
        self._playing = self.lab.choices.revealed = None

    def action_walk(self) -> None:
        def advance() -> None:
            if self.lab.choices.cursor < len(self.session.run.steps) - 1:
                self.lab.place_cursor(self.lab.choices.cursor + 1)
                self._play(WALK_SECONDS, advance)

        if self.lab.choices.cursor >= len(self.session.run.steps) - 1:
            self.lab.place_cursor(0)
        self.app.say("Walking through the answer. Any key stops.")
        self._play(WALK_SECONDS, advance)

    def action_again(self) -> None:
        """A small model answers at once, so its answer is played in."""

        def reveal(frame: int) -> None:
            is_done = frame == PLAY_FRAMES
            self.lab.choices.revealed = None if is_done else len(self.session.run.steps) * frame // PLAY_FRAMES
            if not is_done:
                self._play(FRAME_SECONDS, partial(reveal, frame + 1))

        super().action_again()
        self.lab.choices.candidate = None
        if patience_with(self.session.model):
            reveal(1)

    # Ways of looking

    def action_heads(self) -> None:
        self.action_toggle_pane(self._heads_pane)

    def action_toggle_pane(self, pane: str) -> None:
        if pane == "turns":
            needs_template(self.session)
        elif pane != "tokens":
            needs_transformer(self.session.model, {"matrix": "attention", "lens": "layers"}.get(pane, "heads"))
        self.chosen = self.main if self.chosen == pane else pane

    def action_cycle(self, field: str) -> None:
        options = NAMED_CHOICES[field]
        if field == "colour" and self.session.inquiry.beside:
            options = (*options, DIVERGENCE)
        if field != "colour":
            needs_transformer(self.session.model, "heads")
        setattr(self.lab.choices, field, following(options, getattr(self.lab.choices, field)))
        if field == "map":
            self.chosen = self._heads_pane

    def action_focus_span(self) -> None:
        view = self.lab.view
        self.lab.choices.focus = (view.foci.index(view.focus) + 1) % len(view.foci)

    def action_beside(self) -> None:
        from ..modals.models import model_chooser

        model = self.session.model
        if self.session.inquiry.beside:
            self.session.inquire(beside="")
            return
        steps = model.checkpoints if isinstance(model, CharacterModel) else ()
        self.app.push_screen(model_chooser("A second model to compare", model.address, self.lab.beside.choose, steps))

    def action_pin(self) -> None:
        from ..modals.pinning import pin_form

        view = self.lab.view
        before = view.label(view.position - 1) if view.run.steps else ""
        self.app.push_screen(
            pin_form(self.session, self._bars.chosen_token, view.choices.candidate is not None, before)
        )

    def action_add_edit(self, kind: str) -> None:
        needs_transformer(self.session.model, "layers")
        self.chosen = "edits"
        self._edits.open_form(kind)

    def action_remove(self) -> None:
        self.app.say("That removes the chosen edit or turn. D lists the edits, and V the turns.")

    # Export

    def main_report(self) -> Report:
        view, run = self.lab.view, self.lab.view.run
        rows = [
            {"step": step.index, "id": step.id, "text": step.text, "p_model": step.odds.p_model}
            | {"p_final": step.p_final, "entropy_bits": step.odds.bits, "u": step.u, "forced": step.forced}
            for step in run.steps
        ]
        finding = f"It wrote: {clip(run.text.strip(), 200)} {unlearnt_remark(run)}".strip()
        if view.other and (diff := view.diff):
            rows = [row | figures for row, figures in zip(rows, view.other_figures(), strict=True)]
            finding += f" Beside {view.other.name}: {diff_summary(diff)}"
        return Report.on(run.experiment, "the run", finding, rows, self.command(), view)

    def command(self) -> Command:
        return command_for(self.session.experiment)

    def commands(self) -> list[Command]:
        view = self.lab.view
        return [self.command(), *([diff_command(view.run, view.other)] if view.other and view.run.stop else [])]
