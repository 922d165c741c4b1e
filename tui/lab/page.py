"""The Lab screen's keys, and the putting together of its panes."""

from collections.abc import Sequence
from functools import partial

from ...engine.analysis.attention import MEASURES
from ...engine.errors import LabError
from ...engine.generation.run import Step
from ...engine.models.bigram import Bigram
from ...engine.models.prediction import shared_length
from ...engine.models.transformer_model import needs_transformer
from ...engine.transformer.config import Head
from ..drawing.frames import Painter
from ..drawing.rows import Row, beside, clamp
from ..page import Footer
from ..state.computer import FRAME_SECONDS
from ..state.desk import Desk
from ..state.session import Session, patience_with
from .bars import bars_pane, counts_pane, listed
from .changes import ChangingPage
from .heads import map_pane, switches_pane
from .layout import arrange
from .lens import lens_pane
from .lookups import MOST_ROWS, Lookups
from .matrix import matrix_pane
from .stream import forget_layouts, lay_out, line_away, stream_pane, tokens_pane
from .strips import gaze_pane, strips_pane
from .view import COLOURINGS, FEW_HEADS, MAPS, Choices, Clicks, View

PLAY_FRAMES = 7  # about half a second
WALK_SECONDS = 0.7
FOOTERS = {  # by the pane that has the focus
    "bars": {"again": "again", "across": "step", "turn temperature": "temperature", "row": "heads", "edit": "prompt",
             "models": "model", "enter": "force", "example 1": "example", "undo": "undo", "focus 1": "next pane",
             "jump": "jump", "export": "export", "screen": "screens"},
    "stream": {"across,down": "move", "jump": "jump", "cycle colour": "colour", "stop": "stop/go on", "back": "back",
               "zoom tokens": "ids"},
    "knobs": {"down": "choose", "across": "turn", "enter": "type", "space": "off", "presets": "presets",
              "back": "back"},
    "heads": {"down": "choose", "space": "switch", "all_on": "all on", "layer": "layer", "ablate": "zero/mean",
              "cycle map": "measure", "back": "back"},
    "map": {"across,down": "move", "space": "switch", "enter": "show", "cycle map": "colour", "layer": "layer",
            "back": "back", "ablate": "zero/mean", "all_on": "all on"},
    "strips": {"down": "head", "across": "step", "cycle measure": "measure", "focus_span": "span",
               "zoom matrix": "matrix", "space": "switch", "back": "back"},
    "lens": {"across": "step", "down": "scroll", "again": "again", "row": "heads", "back": "back"},
    "matrix": {"down": "head", "across": "step", "space": "switch", "back": "back"},
    "tokens": {"across": "step", "switch bos": "start token", "switch chat": "chat template", "back": "back"},
}  # fmt: skip


class LabPage(ChangingPage):
    name = "Lab"

    def __init__(self, desk: Desk, session: Session) -> None:
        super().__init__(desk, session)
        self.focus, self.choices = "bars", Choices()
        self.choices.suit(session.model)
        self._clicks = Clicks(self._go_to, self._click_candidate, self._choose_head, self._switch)
        self._lookups = Lookups(desk, session.model)
        self._subject: object = None  # the model and the prompt that the choices were made for
        self._seek_fork = self._suggest_rows = True
        self._lens_line, self._width = 0, 80  # that of the Stream pane

    # What is on screen

    def view(self, panes: Sequence[str] = ()) -> View:
        session, choices = self.session, self.choices
        view = View(session.run, session.before, choices, self._clicks, session.experiment.off, session.writing)
        self._follow_subject(view)
        if view.model is session.model:  # else the last checkpoint's run shows for a moment longer
            self._lookups.fill(view, panes)
        return view

    def _follow_subject(self, view: View) -> None:
        choices, model = self.choices, view.model
        if self._subject != (subject := (model.heads, model.examples, view.run.prompt_ids)):
            self._subject, self._seek_fork, self._suggest_rows = subject, True, True
            choices.cursor, choices.candidate, choices.first_column, choices.rows = 0, None, None, []
            choices.head = choices.head if choices.head in model.heads else Head(0, 0)
            choices.zoom = choices.zoom if model.heads else ""
            self.focus = self.focus if self.focus in self.stops() else "bars"
        if self._seek_fork and view.run.stop and not view.writing:
            self._seek_fork, choices.cursor = False, view.run.fork if model.unit == "character" else 0
        if self._suggest_rows and (rows := self._lookups.heads_worth_seeing(view)):
            self._suggest_rows, choices.rows = False, list(dict.fromkeys([*choices.rows, *rows]))[:MOST_ROWS]
            choices.head = choices.rows[0]

    def place_cursor(self, cursor: int | None) -> None:
        """None means where the answers part, once the run is there."""
        self.view()
        self._seek_fork, self.choices.cursor, self.choices.candidate = cursor is None, cursor or 0, None

    def strips(self, view: View) -> Painter:
        if isinstance(view.model, Bigram):
            return partial(counts_pane, view, view.model)
        return partial(strips_pane, view)

    def draw(self, width: int, height: int) -> list[Row]:
        run = self.view().run
        model, lines = run.experiment.model, len(lay_out(run, width - 4))
        bands = arrange(model, width, height, lines, self.focus, self.choices.zoom, self.spotlight)
        heights = {name: size for band in bands for _, stack in band for name, size in stack if size}
        many, self._width = len(model.heads) > FEW_HEADS, bands[0][0][0]
        has_map = heights.get("heads", 0) >= (7 if many else 6)
        view = self.view([*heights, *["map"] * has_map])
        painters: dict[str, Painter] = {
            "stream": partial(stream_pane, view),
            "tokens": partial(tokens_pane, view),
            "matrix": partial(matrix_pane, view),
            "strips": self.strips(view),
            "gaze": partial(gaze_pane, view),
            "bars": partial(bars_pane, view, self.focus == "bars"),
            "heads": partial(map_pane if many and has_map else switches_pane, view, self.focus == "heads"),
            "knobs": self.knobs_pane,
            "lens": partial(lens_pane, view, self._lens_line),
        }

        def stacked(size: int, panes: list[tuple[str, int]]) -> list[Row]:
            return [row for name, tall in panes if tall for row in self.frame(name, painters[name], size, tall)]

        return [row for band in bands for row in beside(*(stacked(*stack) for stack in band))]

    def stops(self) -> Sequence[str]:
        if self.choices.zoom:
            return (self.choices.zoom,)
        has_heads = self.session.model.heads
        return ("bars", "heads", "knobs", "lens", "stream", "strips") if has_heads else ("bars", "knobs", "stream")

    def footer(self) -> Footer:
        footer = FOOTERS["map" if self._in_map() else self.focus]
        return {actions: label for actions, label in footer.items() if self.session.model.heads or actions != "row"}

    def step(self) -> Step:
        if (step := self.view().step) is None:
            raise LabError("The Lab has no step to show yet.")
        return step

    def table(self) -> list[dict[str, object]]:
        return [
            {"step": at, "id": s.id, "text": s.text, "p_model": s.odds.p_model, "p_final": s.p_final}
            | {"entropy_bits": s.odds.bits, "u": s.u, "forced": s.forced}
            for at, s in enumerate(self.session.run.steps)
        ]

    def leave(self) -> None:
        self._lookups.stop()

    def forget_model(self) -> None:
        model = self.session.model
        if model.unit != self._lookups.model.unit:
            self.choices.suit(model)
        self._lookups.stop()
        self._lookups = Lookups(self.desk, model)
        forget_layouts()

    # Moving

    def _in_map(self) -> bool:
        return self.focus == "heads" and len(self.session.model.heads) > FEW_HEADS

    def _go_to(self, position: int) -> None:
        view = self.view()
        self.place_cursor(clamp(position, 1, len(view.tokens) - 1) - view.start)

    def do_across(self, direction: str) -> None:
        if self.focus == "knobs":
            self.turn_knob(direction)
        elif self._in_map():
            self._move_head(int(direction), 0)
        else:
            self.do_leap(direction)

    def do_leap(self, distance: str) -> None:
        self._go_to(self.view().position + int(distance))

    def do_edge(self, direction: str) -> None:
        """Home stops at the answer's start first, and at the prompt's if pressed again."""
        view = self.view()
        self._go_to(len(view.tokens) if int(direction) > 0 else view.start if view.position > view.start else 1)

    def do_down(self, direction: str) -> None:
        choices, by, view = self.choices, int(direction), self.view()
        if self.focus == "knobs":
            self.choose_knob(by)
        elif self.focus == "stream":
            self._go_to(line_away(view, self._width - 4, by))
        elif self.focus == "lens":
            self._lens_line = clamp(self._lens_line - by, 0, view.model.layers)
        elif self._in_map():
            self._move_head(0, by)
        elif self.focus == "bars" and view.step:
            _, _, line = listed(view, view.step, 5) if choices.candidate is None else (0, 0, choices.candidate)
            choices.candidate = clamp(line + by, 0, min(view.step.rest([])[0], 1000) - 1)
        elif choices.rows:
            place = choices.rows.index(choices.head) + by if choices.head in choices.rows else 0
            choices.head = choices.rows[place % len(choices.rows)]

    def _move_head(self, layers: int, numbers: int) -> None:
        head, last = self.choices.head, self.session.model.heads[-1]
        self.choices.head = Head(
            clamp(head.layer + layers, 0, last.layer), clamp(head.number + numbers, 0, last.number)
        )

    def _choose_head(self, head: Head) -> None:
        self.choices.head = head

    def show_head(self, head: Head) -> None:
        """Choose it, and give it a strip if it has none."""
        self.choices.head = head
        if head not in self.choices.rows[:FEW_HEADS]:
            self.choices.rows = list(dict.fromkeys([head, *self.choices.rows]))[:MOST_ROWS]

    def _click_candidate(self, line: int) -> None:
        if line == self.choices.candidate:
            self._force()
        else:
            self.choices.candidate = line

    def do_back(self) -> None:
        if self.focus == "bars" and self.session.writing:
            self.do_stop()
        self.focus, self.choices.zoom, self.choices.candidate = "bars", "", None

    def do_jump(self) -> None:
        run, before = self.session.run, self.session.before
        places = {run.fork: "The model was least sure here."}
        if before and (parted := shared_length(run.ids, before.ids)) < len(run.ids):
            places[parted] = "The answer parts from the one before here."
        if run.loop:
            copiers = " g can map the induction heads, which copy." * (self.session.model.unit == "token")
            places[run.loop.start + run.loop.period] = f"The text starts to repeat itself here.{copiers}"
        self.place_cursor(min((at for at in places if at > self.choices.cursor), default=min(places)))
        self.desk.say(places[self.choices.cursor])

    def do_walk(self) -> None:
        def advance() -> None:
            if self.choices.cursor < len(self.session.run.steps) - 1:
                self.place_cursor(self.choices.cursor + 1)
                self.desk.later("play", WALK_SECONDS, advance)

        if self.choices.cursor >= len(self.session.run.steps) - 1:
            self.place_cursor(0)
        self.desk.say("Walking through the answer. Any key stops.")
        self.desk.later("play", WALK_SECONDS, advance)

    def stop_playing(self) -> None:
        self.desk.never("play")
        self.choices.revealed = None

    # Acting on what is chosen

    def do_again(self) -> None:
        def reveal(frame: int) -> None:
            self.choices.revealed = len(self.session.run.steps) * frame // PLAY_FRAMES if frame < PLAY_FRAMES else None
            if frame < PLAY_FRAMES:
                self.desk.later("play", FRAME_SECONDS, partial(reveal, frame + 1))

        super().do_again()
        self.choices.candidate = None
        if patience_with(self.session.model):
            reveal(1)

    def do_enter(self) -> None:
        choices = self.choices
        if self.focus == "knobs":
            self.type_knob()
        elif self._in_map() and self.view(["map"]).map_awaits_start:
            self._lookups.allow_long_sweep(self.view())
        elif self._in_map():
            self.show_head(choices.head)
        elif self.focus == "strips":
            self.do_zoom("matrix")
        elif self.focus == "bars":
            self._force()
        else:
            self.do_space()

    def do_space(self) -> None:
        if self.focus == "knobs":
            self.reset_knob()
        elif self.focus in ("heads", "strips", "matrix"):
            self._switch(self.choices.head)
        elif self.focus == "bars":
            self._force()

    def _force(self) -> None:
        view = self.view()
        if view.in_prompt:
            raise LabError("The cursor is in the prompt, which was given. Press e to edit it.")
        if view.step is None or self.choices.candidate is None:
            self.desk.say("Choose another candidate with ↑ ↓, and enter forces it.")
            return
        candidates, _, line = listed(view, view.step, 1)
        self.choices.candidate = None
        self.session.adopt(self.session.experiment.forcing(view.position - view.start, candidates[line].id))

    def do_row(self, index: str) -> None:
        needs_transformer(self.session.model, "heads")
        for head in self.view().choices.rows[int(index) :][:1]:
            self._switch(head)

    # Ways of looking

    def _toggle_focus(self, pane: str, what: str) -> None:
        needs_transformer(self.session.model, what)
        self.focus, self.choices.zoom = "bars" if self.focus == pane else pane, ""

    def do_heads(self) -> None:
        self._toggle_focus("heads", "heads")

    def do_lens(self) -> None:
        self._toggle_focus("lens", "layers")

    def do_zoom(self, pane: str) -> None:
        if pane == "matrix":
            needs_transformer(self.session.model, "attention")
        self.choices.zoom = "" if self.choices.zoom == pane else pane
        self.focus = self.choices.zoom or "bars"

    def do_cycle(self, field: str) -> None:
        options = {"colour": COLOURINGS, "measure": tuple(MEASURES), "map": MAPS}[field]
        if field != "colour":
            needs_transformer(self.session.model, "heads")
        setattr(self.choices, field, options[(options.index(getattr(self.choices, field)) + 1) % len(options)])
        if field == "map":
            self.focus, self.choices.zoom = "heads", ""

    def do_focus_span(self) -> None:
        self.choices.other_focus = not self.choices.other_focus
