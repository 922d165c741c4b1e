"""The Sampler pane, and the actions that the Lab and the Sampler screen share."""

from functools import partial

from ..engine.generation.experiment import MAX_TOKENS, SEED, Experiment
from ..engine.sampling.chain import SamplingState, active_stages
from ..engine.sampling.draw import MAX_SEED
from ..engine.sampling.settings import KNOBS, ORDERS, PRESETS, SCOPES, Sampler, parse_sampler
from .dialogs.chooser import Chooser, Option
from .dialogs.editor import Editor
from .drawing.frames import Pane, more
from .drawing.marks import slider
from .drawing.rows import Row, Span, choice, clamp, window
from .page import Page

SWITCHES = {
    "order": ("order", tuple(ORDERS), "heat first or cut first"),
    "penalty_scope": ("penalties see", SCOPES, "does the prompt count?"),
}
BRIEF = {  # for a narrow pane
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
NUMBERS = {**KNOBS, "seed": SEED, "max_tokens": MAX_TOKENS}
LINES = (*KNOBS, "penalty_scope", "order", "seed", "max_tokens")


def chain_text(sampler: Sampler) -> str:
    return " → ".join([*active_stages(sampler, SamplingState()), "draw"]).replace("greedy → draw", "greedy")


def value_of(experiment: Experiment, field: str) -> float | str:
    own = {"seed": experiment.seed, "max_tokens": experiment.limit}
    value: float | str = own[field] if field in own else getattr(experiment.sampler, field)
    return value


def shown_value(field: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if field == "temperature":
        return f"{value:.2f}" if value else "greedy"
    if field in KNOBS and value == getattr(Sampler, field):
        return "all" if field == "penalty_window" else "off"
    return str(value) if NUMBERS[field].whole else f"{value:.2f}" if round(value, 2) == value else f"{value:.3g}"


class KnobPage(Page):
    knob = 0

    def _set(self, field: str, value: float | str) -> None:
        if field in ("seed", "max_tokens"):
            self.session.change(**{field: value})
        else:
            self.session.change(sampler=self.session.experiment.sampler.having(**{field: value}))

    def do_turn(self, field: str, direction: str) -> None:
        value, step = value_of(self.session.experiment, field), int(direction)
        self.knob = LINES.index(field)
        if isinstance(value, str):
            choices = SWITCHES[field][1]
            self._set(field, choices[(choices.index(value) + step) % len(choices)])
            return
        knob = NUMBERS[field]
        turned = knob.turn(value, step) if knob.notches else clamp(int(value) + step, int(knob.low), int(knob.high))
        if turned == value:
            end = "highest" if step > 0 else "lowest"
            self.desk.say(f"{knob.label} is at its {end} notch ({shown_value(field, value)}). S types any value.")
        self._set(field, turned)

    def do_again(self) -> None:
        self.session.change(seed=(self.session.experiment.seed + 1) & MAX_SEED)

    def do_example(self, direction: str) -> None:
        examples, prompt = self.session.model.examples, self.session.experiment.prompt
        place = (examples.index(prompt) + int(direction)) % len(examples) if prompt in examples else 0
        self.session.change(prompt=examples[place], forced=())

    def do_presets(self) -> None:
        options = [
            Option(name, partial(self.session.change, sampler=p.sampler), p.job, f"{p.sampler}. {p.reason}")
            for name, p in PRESETS.items()
        ]
        neutral = Option("neutral", partial(self.session.change, sampler=Sampler()), "seeing the model as it is")
        self.desk.open(Chooser("Presets", [*options, neutral]))

    def do_type_sampler(self) -> None:
        def accept(text: str) -> None:
            self.session.change(sampler=parse_sampler(text, Sampler()))

        names = ", ".join(knob.label for knob in KNOBS.values())
        advice = f"Add a setting, or delete one to make it neutral. The knobs: {names}."
        self.desk.open(Editor("Sampler settings", f"{self.session.experiment.sampler}, ", accept, advice, append=True))

    def choose_knob(self, by: int) -> None:
        self.knob = clamp(self.knob + by, 0, len(LINES) - 1)

    def turn_knob(self, direction: str) -> None:
        self.do_turn(LINES[self.knob], direction)

    def type_knob(self) -> None:
        field = LINES[self.knob]
        if field in SWITCHES:
            self.turn_knob("1")
            return
        knob, value = NUMBERS[field], value_of(self.session.experiment, field)
        advice = f"From {knob.low:,} to {knob.high:,}: {knob.meaning}."
        self.desk.open(Editor(knob.label, str(value), lambda text: self._set(field, knob.parse(text)), advice))

    def reset_knob(self) -> None:
        if hasattr(Sampler, field := LINES[self.knob]):
            self._set(field, getattr(Sampler, field))

    def knobs_pane(self, width: int, height: int) -> Pane:
        experiment, focused = self.session.experiment, self.focus == "knobs"
        shown = window(len(LINES), height, self.knob if focused or self.knob >= height else 0)
        rows = [
            choice(self._line(LINES[at], width), width, focused and at == self.knob, partial(setattr, self, "knob", at))
            for at in shown
        ]
        field = LINES[self.knob]
        meaning = SWITCHES[field][2] if field in SWITCHES else NUMBERS[field].meaning
        readout = (meaning, BRIEF.get(field, meaning)) if focused else f"order: {experiment.sampler.order}"
        return Pane("Sampler", rows, more(shown, len(LINES)), readout)

    def _line(self, field: str, width: int) -> Row:
        value = value_of(self.session.experiment, field)
        active = field == "temperature" or value != getattr(Sampler, field, None)
        label = SWITCHES[field][0] if field in SWITCHES else NUMBERS[field].label
        text = shown_value(field, value)
        row = [
            Span(label, "" if active else "dim"),
            Span(f" {text}".rjust(18 - len(label)), "bold" if active else "dim"),
        ]
        if isinstance(value, str) or field not in KNOBS:
            return row
        notches = KNOBS[field].notches
        place = sum(notch < value for notch in notches[:-1]) / (len(notches) - 1)
        track = slider(place, width - 19, "accent" if active else "faint")
        return [*row, Span(" "), *track]
