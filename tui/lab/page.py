"""The Lab screen's keys, and the putting together of its panes."""

from collections.abc import Sequence
from functools import partial

from ...engine.analysis.attention import MEASURES
from ...engine.errors import LabError
from ...engine.generation.experiment import MAX_TOKENS
from ...engine.generation.run import Step
from ...engine.models.bigram import Bigram
from ...engine.models.characters import CharacterModel
from ...engine.models.model import needs_transformer
from ...engine.transformer.config import Head, head_names, parse_heads
from ..dialogs.editor import Editor, PathEditor
from ..drawing.frames import Painter
from ..drawing.rows import Row, beside, clamp
from ..flags import prompt_in
from ..knobs import KnobPage
from ..page import Footer
from ..state.computer import FRAME_SECONDS
from ..state.desk import Desk
from ..state.session import Session, patience_with
from ..wording import how_it_stopped
from .bars import bars_pane, counts_pane, listed
from .heads import map_pane, switches_pane
from .layout import arrange
from .lens import lens_pane
from .lookups import MOST_ROWS, Lookups
from .matrix import matrix_pane
from .stream import lay_out, stream_pane, tokens_pane
from .strips import gaze_pane, strips_pane
from .view import COLOURINGS, FEW_HEADS, MAPS, Choices, Clicks, View

PLAY_FRAMES = 7  # about half a second
WALK_SECONDS = 0.7
FOOTERS = {  # by the pane that has the focus
    "bars": {"again": "again", "across": "step", "turn temperature": "temperature", "row": "heads", "edit": "prompt",
             "models": "model", "enter": "force", "example 1": "example", "undo": "undo", "focus 1": "next pane",
             "cycle colour": "text colour", "screen": "screens"},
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


class LabPage(KnobPage):
    name = "Lab"

    def __init__(self, desk: Desk, session: Session) -> None:
        super().__init__(desk, session)
        # Real models park so much attention on the first token that it would drown the rest.
        self.focus, self.choices = "bars", Choices(other_focus=session.model.unit == "token")
        self._clicks = Clicks(self._go_to, self._click_candidate, self._choose_head, self._switch)
        self._lookups = Lookups(desk, session.model)
        self._subject: object = None  # the model and the prompt that the choices were made for
        self._seek_fork = self._suggest_rows = True
        self._lens_line = 0

    # What is on screen

    def view(self, panes: Sequence[str] = ()) -> View:
        session, choices = self.session, self.choices
        view = View(session.run, session.before, choices, self._clicks, session.experiment.off, session.writing)
        self._follow_subject(view)
        self._lookups.fill(view, panes)
        return view

    def _follow_subject(self, view: View) -> None:
        choices, model = self.choices, view.model
        if model is not self._lookups.model:
            self._lookups.stop()
            choices.other_focus = model.unit == "token"
            self._lookups = Lookups(self.desk, model)
        if self._subject != (subject := (model.heads, model.examples, view.run.prompt_ids)):
            self._subject, self._seek_fork, self._suggest_rows = subject, True, True
            choices.cursor, choices.candidate, choices.first_column, choices.rows = 0, None, None, []
            choices.head = choices.head if choices.head in model.heads else Head(0, 0)
            choices.zoom = choices.zoom if model.heads else ""
            self.focus = self.focus if self.focus in self.stops() else "bars"
        if self._seek_fork and view.run.stop:
            self._seek_fork, choices.cursor = False, view.run.fork if model.unit == "character" else 0
        if self._suggest_rows and (rows := self._lookups.heads_worth_seeing(view)):
            self._suggest_rows, choices.rows = False, list(dict.fromkeys([*choices.rows, *rows]))[:MOST_ROWS]
            choices.head = choices.rows[0]

    def place_cursor(self, cursor: int) -> None:
        self.view()
        self._seek_fork, self.choices.cursor, self.choices.candidate = False, cursor, None

    def strips(self, view: View) -> Painter:
        if isinstance(view.model, Bigram):
            return partial(counts_pane, view, view.model)
        return partial(strips_pane, view)

    def draw(self, width: int, height: int) -> list[Row]:
        run = self.view().run
        model, lines = run.experiment.model, len(lay_out(run, width - 4))
        bands = arrange(model, width, height, lines, self.focus, self.choices.zoom, self.spotlight)
        heights = {name: size for band in bands for _, stack in band for name, size in stack if size}
        many = len(model.heads) > FEW_HEADS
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
        return ("bars", "heads", "knobs", "lens", "strips") if self.session.model.heads else ("bars", "knobs")

    def footer(self) -> Footer:
        footer = FOOTERS["map" if self._in_map() else self.focus]
        return {actions: label for actions, label in footer.items() if self.session.model.heads or actions != "row"}

    def step(self) -> Step:
        if (step := self.view().step) is None:
            raise LabError("The Lab has no step to show yet.")
        return step

    def table(self) -> list[dict[str, object]]:
        return [
            {"step": at, "id": s.id, "text": s.text, "p_model": s.odds.p_model, "p_final": s.odds.p_final}
            | {"entropy_bits": s.odds.bits, "u": s.trace.u, "forced": s.forced}
            for at, s in enumerate(self.session.run.steps)
        ]

    def leave(self) -> None:
        self._lookups.stop()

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

    # Changing the experiment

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

    def do_unforce(self) -> None:
        if not self.session.experiment.forced:
            self.desk.say("No token is forced. Choose a candidate with ↑ ↓, and enter forces it.")
        self.session.change(forced=())

    def do_stop(self) -> None:
        """Stopping only lowers the limit, so the experiment still says exactly what is on screen."""
        session, run = self.session, self.session.run
        if session.writing and run.experiment is session.experiment and run.steps:
            session.change(max_tokens=len(run.steps))
        elif session.writing:
            session.abandon()
        elif run.stop == "limit":
            session.change(max_tokens=min(len(run.steps) + session.model.usual_tokens, int(MAX_TOKENS.high)))
        elif run.stop is None:
            session.restart()
        else:
            self.desk.say(f"There is no more to write: {how_it_stopped(run)}.")

    def _set_prompt(self, text: str) -> None:
        if text != self.session.experiment.prompt:
            self.session.change(prompt=text, forced=())

    def do_edit(self, start_empty: bool = False) -> None:
        model = self.session.model
        advice = {
            "character": f"It knows only what it was trained on, such as: {'; '.join(model.examples[1:4])}",
            "word": "One or more words of its text. Only the last one matters.",
        }.get(model.unit, "")
        multiline = model.unit == "token" or (isinstance(model, CharacterModel) and not model.corpus.pairs)
        text = "" if start_empty else self.session.experiment.prompt
        self.desk.open(Editor("Prompt", text, self._set_prompt, advice, multiline))

    def do_prompt_file(self) -> None:
        self.desk.open(PathEditor("Read the prompt from", "", lambda path: self._set_prompt(prompt_in(path))))

    def do_switch(self, field: str) -> None:
        experiment = self.session.experiment
        if field == "chat":
            self.session.change(chat=not experiment.chat, forced=())
        elif experiment.chat:
            raise LabError("The chat template brings its own start. Press C to switch it off first.")
        else:
            self.session.change(bos=experiment.fed.ids[0] != experiment.model.start_token, forced=())

    # Heads

    def _switch(self, head: Head) -> None:
        self.choices.head = head
        self.session.change(off=self.session.experiment.off ^ {head})

    def do_row(self, index: str) -> None:
        needs_transformer(self.session.model, "heads")
        for head in self.view().choices.rows[int(index) :][:1]:
            self._switch(head)

    def do_all_on(self) -> None:
        self.session.change(off=frozenset())

    def do_layer(self) -> None:
        model, off = needs_transformer(self.session.model, "heads"), self.session.experiment.off
        layer = {head for head in model.heads if head.layer == self.choices.head.layer}
        self.session.change(off=off - layer if layer <= off else off | layer)

    def do_ablate(self) -> None:
        model, by_mean = needs_transformer(self.session.model, "heads"), self.session.experiment.ablate == "zero"
        self.session.change(ablate="mean" if by_mean else "zero")
        self.desk.say(
            f"A head that is off gives {f'its mean output over {model.reference_name}' if by_mean else 'zeros'}."
        )

    def do_type_heads(self) -> None:
        def accept(text: str) -> None:
            self.session.change(off=parse_heads(text))

        text = ", ".join(head_names(self.session.experiment.off))
        self.desk.open(Editor("Heads to switch off", text, accept, "Such as L0H1, L1H0 or 9.9. None turns all on."))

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
