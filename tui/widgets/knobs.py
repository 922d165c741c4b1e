"""The Sampler pane: every knob, the common ones first."""

from functools import partial

from textual import events

from ...engine.generation.experiment import MAX_TOKENS, SEED, Experiment
from ...engine.sampling.settings import KNOBS, ORDERS, SCOPES, Sampler
from ..bindings import pane_bindings
from ..drawing.marks import slider
from ..drawing.picture import Picture, more
from ..drawing.rows import Row, Span, choice, clamp, window
from ..glossary import glossary
from ..state.session import Session
from ..wording import chain_text
from .pane import Pane

NUMBERS = {**KNOBS, "seed": SEED, "max_tokens": MAX_TOKENS}
SWITCHES = {  # each with its label, its choices and its meaning
    "order": ("order", tuple(ORDERS), "heat first or cut first"),
    "penalty_scope": ("penalties see", SCOPES, "does the prompt count?"),
}
COMMON = ("temperature", "top_k", "top_p", "min_p", "repeat_penalty", "seed", "max_tokens")
FIELDS = (*COMMON, *(field for field in KNOBS if field not in COMMON), "penalty_scope", "order")
BRIEF = {  # meanings for a narrow pane
    "temperature": "sharpens or flattens",
    "top_k": "keeps the k likeliest",
    "top_p": "keeps leaders up to p",
    "min_p": "keeps m × the leader",
    "typical_p": "keeps the typical",
    "top_n_sigma": "keeps within n sigma",
    "repeat_penalty": "scales down the seen",
    "frequency_penalty": "less for each repeat",
    "presence_penalty": "less if seen at all",
    "dry": "breaks long repeats",
    "xtc": "may cut top choices",
    "penalty_window": "how far penalties see",
}
TRACK_START = 19  # cells for the label and the value


def label_of(field: str) -> str:
    return SWITCHES[field][0] if field in SWITCHES else NUMBERS[field].label


def shown_value(field: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if field == "temperature":
        return f"{value:.2f}" if value else "greedy"
    if field in KNOBS and value == getattr(Sampler, field):
        return "all" if field == "penalty_window" else "off"
    if NUMBERS[field].whole:
        return str(value)
    return f"{value:.2f}" if round(value, 2) == value else f"{value:.3g}"


class Knobs(Pane):
    BINDINGS = pane_bindings("Lab", {"up down": "choose", "left right": "turn", "enter": "type", "space": "reset"})

    def __init__(self, session: Session) -> None:
        super().__init__("knobs")
        self._session = session
        self.field = FIELDS[0]
        self._before_drag: Experiment | None = None  # while a slider is being dragged

    # Values

    def _value(self, field: str) -> float | str:
        experiment = self._session.experiment
        own = {"seed": experiment.seed, "max_tokens": experiment.limit}
        value: float | str = own[field] if field in own else getattr(experiment.sampler, field)
        return value

    def _set(self, field: str, value: float | str) -> None:
        if hasattr(Sampler, field):
            self._session.change(sampler=self._session.experiment.sampler.having(**{field: value}))
        else:
            self._session.change(**{field: value})

    def turn(self, field: str, by: int) -> None:
        self.field = field
        value = self._value(field)
        if isinstance(value, str):
            choices = SWITCHES[field][1]
            self._set(field, choices[(choices.index(value) + by) % len(choices)])
            return
        knob = NUMBERS[field]
        turned = knob.turn(value, by) if knob.notches else clamp(int(value) + by, int(knob.low), int(knob.high))
        if turned == value:
            end = "highest" if by > 0 else "lowest"
            self.app.say(f"{knob.label} is at its {end} notch ({shown_value(field, value)}). S types any value.")
        self._set(field, turned)

    def action_across(self, by: int) -> None:
        self.turn(self.field, by)

    def action_down(self, by: int) -> None:
        self.field = FIELDS[clamp(FIELDS.index(self.field) + by, 0, len(FIELDS) - 1)]

    def action_enter(self) -> None:
        field = self.field
        if field in SWITCHES:
            self.turn(field, 1)
            return
        knob = NUMBERS[field]
        advice = f"From {knob.low:,} to {knob.high:,}: {knob.meaning}."
        self.app.ask(knob.label, str(self._value(field)), lambda text: self._set(field, knob.parse(text)), advice)

    def action_space(self) -> None:
        if hasattr(Sampler, self.field):
            self._set(self.field, getattr(Sampler, self.field))

    # Dragging a slider

    def focus_on_click(self) -> bool:
        """With the focus the pane may grow, and take the slider from under the pointer."""
        return self.app.mouse_position.x < self.content_region.x + TRACK_START

    def on_mouse_down(self, event: events.MouseDown) -> None:
        at = event.get_content_offset(self)
        lines = self._lines_in(self.size.height)
        if at is not None and at.x >= TRACK_START and at.y < len(lines) and lines[at.y] in KNOBS:
            self.field = lines[at.y]
            self._before_drag = self._session.experiment
            self.capture_mouse()
            self._slide(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._before_drag:
            self._slide(event)

    def on_mouse_up(self) -> None:
        self._before_drag = None
        self.release_mouse()

    def _slide(self, event: events.MouseEvent) -> None:
        notches = KNOBS[self.field].notches
        place = (event.get_content_offset_capture(self).x - TRACK_START) / max(self.size.width - TRACK_START - 1, 1)
        notch = notches[clamp(round(place * (len(notches) - 1)), 0, len(notches) - 1)]
        sampler = self._session.experiment.sampler.having(**{self.field: notch})
        has_moved = self._session.experiment is not self._before_drag
        self.app.attempt(partial(self._session.amend if has_moved else self._session.change, sampler=sampler))

    # Painting

    def _lines_in(self, height: int) -> list[str]:
        """The field on each line, or "" for the heading of the rare ones."""
        if height > len(FIELDS):
            return [*COMMON, "", *FIELDS[len(COMMON) :]]
        if self.is_chosen:
            return [FIELDS[index] for index in window(len(FIELDS), height, FIELDS.index(self.field))]
        acting = self._session.experiment.sampler.changes()
        by_need = sorted(FIELDS, key=lambda field: (field not in (self.field, FIELDS[0]), field not in acting))
        return [field for field in FIELDS if field in by_need[:height]]

    def paint(self, width: int, height: int) -> Picture:
        lines = self._lines_in(height)
        rows = [
            self._line(field, width) if field else [Span("rarely needed ".ljust(width, "╌"), "faint")]
            for field in lines
        ]
        first = FIELDS.index(lines[0])
        status = more(range(first, first + len(lines)), len(FIELDS))
        if not self.is_chosen:
            chain = chain_text(self._session.experiment.sampler)
            readout = chain, chain.replace("temperature", "temp"), "tab comes here"
            return Picture("Sampler", rows, status[-1:], readout)
        meaning = SWITCHES[self.field][2] if self.field in SWITCHES else NUMBERS[self.field].meaning
        return Picture("Sampler", rows, status, (meaning, BRIEF.get(self.field, meaning)))

    def _line(self, field: str, width: int) -> Row:
        value = self._value(field)
        label = label_of(field)
        acts = field == "temperature" or value != getattr(Sampler, field, None)
        text = f" {shown_value(field, value)}".rjust(TRACK_START - 1 - len(label))
        row = [Span(label, "" if acts else "dim"), Span(text, "bold" if acts else "dim")]
        if field in KNOBS and not isinstance(value, str):
            notches = KNOBS[field].notches
            place = sum(notch < value for notch in notches[:-1]) / (len(notches) - 1)
            row += [Span(" "), *slider(place, width - TRACK_START, "accent" if acts else "faint")]
        is_marked = field == self.field and (self.is_chosen or field != FIELDS[0])
        return choice(row, width, is_marked, partial(setattr, self, "field", field))

    def explanation(self) -> str:
        label = label_of(self.field)
        value = shown_value(self.field, self._value(self.field))
        meaning = glossary()[label]
        return f"The sampler turns the model's scores into one choice. The knob {label} is now {value}. {meaning}"
