"""The sampler's knobs. One table feeds the checks, the command-line flags and the panel in the app."""

from dataclasses import dataclass, replace
from numbers import Real

from ..errors import LabError, excerpt

ORDERS = {
    "transformers": ("temperature", "top-n-sigma", "top-k", "top-p", "min-p", "typical", "XTC"),
    "llama.cpp": ("top-n-sigma", "top-k", "typical", "top-p", "min-p", "XTC", "temperature"),
}
SCOPES = ("all", "answer")


@dataclass(frozen=True)
class Knob:
    field: str
    label: str
    low: float
    high: float
    notches: tuple[float, ...]  # the values that keys step through; any other in range can be typed
    meaning: str
    whole: bool = False

    def check(self, value: object) -> None:
        if not (
            isinstance(value, Real)
            and self.low <= value <= self.high  # type: ignore[operator]
            and (isinstance(value, int) or not self.whole)
        ):
            kind = "a whole number" if self.whole else "a number"
            raise LabError(f"{self.label} must be {kind} from {self.low:,} to {self.high:,}, not {value}.")

    def parse(self, text: str) -> float:
        try:
            value = int(text) if self.whole else float(text)
        except ValueError:
            self.check(excerpt(text))
            raise
        self.check(value)
        return value

    def turn(self, value: float, direction: int) -> float:
        """The next notch above or below, or the same value at the end of the scale."""
        if direction > 0:
            return min((notch for notch in self.notches if notch > value), default=value)
        return max((notch for notch in self.notches if notch < value), default=value)


def _tenths(first: int, last: int, step: int = 1) -> tuple[float, ...]:
    return tuple(tenth / 10 for tenth in range(first, last + 1, step))


KNOBS = {
    knob.field: knob
    for knob in (
        Knob("temperature", "temperature", 0, 100, (*_tenths(0, 10, 2), 1.25, 1.5, 2, 2.5, 3, 4, 5, 10),
             "divides the logits; 0 is greedy"),
        Knob("top_k", "top-k", 0, 10**9, (0, 1, 2, 3, 4, 5, 10, 20, 40, 100),
             "keeps the k likeliest; 0 is off", whole=True),
        Knob("top_p", "top-p", 0, 1, (*_tenths(0, 9), 0.95, 0.99, 1),
             "keeps leaders until they sum to p"),
        Knob("min_p", "min-p", 0, 1, (0, 0.01, 0.02, 0.05, *_tenths(1, 5), 0.75, 1),
             "keeps all above m × the leader"),
        Knob("typical_p", "typical", 0, 1, (*_tenths(1, 9), 0.95, 1),
             "keeps the averagely surprising"),
        Knob("top_n_sigma", "top-n-sigma", 0, 100, _tenths(0, 40, 5),
             "keeps logits within n deviations"),
        Knob("repeat_penalty", "repeat", 0.01, 100, (1, 1.05, *_tenths(11, 13), 1.5, 2, 3, 5),
             "scales down tokens already seen"),
        Knob("frequency_penalty", "frequency", -100, 100, (*_tenths(0, 10, 2), 1.5, 2, 3),
             "subtracts for each time seen"),
        Knob("presence_penalty", "presence", -100, 100, (*_tenths(0, 10, 2), 1.5, 2, 3),
             "subtracts once if seen at all"),
        Knob("dry", "DRY", 0, 100, (*_tenths(0, 10, 2), 1.5, 2, 3, 5),
             "penalises prolonging a repeat"),
        Knob("xtc", "XTC", 0, 1, _tenths(0, 10),
             "chance of cutting the top choices"),
        Knob("penalty_window", "window", 0, 10**9, (0, 4, 8, 16, 32, 64, 128, 256),
             "how far penalties see; 0 is all", whole=True),
    )
}  # fmt: skip


@dataclass(frozen=True)
class Sampler:
    """How a token is chosen from the logits. The defaults change nothing."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    typical_p: float = 1.0
    top_n_sigma: float = 0.0
    repeat_penalty: float = 1.0
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    dry: float = 0.0
    xtc: float = 0.0
    penalty_window: int = 0
    penalty_scope: str = "all"  # or "answer": the penalties do not see the prompt
    order: str = "transformers"

    def __post_init__(self) -> None:
        for field, knob in KNOBS.items():
            knob.check(getattr(self, field))
        for label, value, allowed in (("order", self.order, ORDERS), ("scope", self.penalty_scope, SCOPES)):
            if value not in allowed:
                raise LabError(f"The {label} must be {' or '.join(allowed)}, not {excerpt(str(value))}.")

    def changes(self) -> dict[str, float | str]:
        """The settings that are not neutral."""
        return {field: value for field, value in vars(self).items() if value != getattr(Sampler, field)}

    def having(self, **settings: float | str) -> "Sampler":
        return replace(self, **settings)  # type: ignore[arg-type]

    def __str__(self) -> str:
        named = [
            f"{KNOBS[field].label} {value:.15g}" if field in KNOBS else str(value)
            for field, value in self.changes().items()
        ]
        return ", ".join(named) or "temperature 1"


GREEDY = Sampler(temperature=0)


@dataclass(frozen=True)
class Preset:
    sampler: Sampler
    job: str
    reason: str


PRESETS = {
    "extract": Preset(GREEDY, "facts, labels, JSON",
                      "One answer is right, so take the likeliest token every time."),
    "code": Preset(Sampler(temperature=0.2, top_p=0.95), "programs",
                   "One odd token breaks a program; a little heat allows a second try."),
    "chat": Preset(Sampler(temperature=0.7, top_p=0.9), "conversation",
                   "Varied wording, with the tail that derails a sentence cut off."),
    "brainstorm": Preset(Sampler(temperature=1.3, min_p=0.05), "ideas, stories",
                         "Heat lifts the runners-up, and min-p drops the nonsense."),
    "llama.cpp": Preset(Sampler(temperature=0.8, top_k=40, top_p=0.95, min_p=0.05, penalty_window=64,
                                order="llama.cpp"),
                        "matching llama.cpp", "Its defaults and its order: cut first, then apply the heat."),
}  # fmt: skip


def parse_sampler(text: str, base: Sampler) -> Sampler:
    """From a preset's name, or from changes to `base` such as "temperature=1.5, top-k 2"."""
    if text.strip() in PRESETS:
        return PRESETS[text.strip()].sampler
    names = {name.lower().replace("_", "-"): knob for knob in KNOBS.values() for name in (knob.field, knob.label)}
    changes: dict[str, float | str] = {}
    for item in filter(str.strip, text.split(",")):
        name, _, value = " ".join(item.lower().replace("=", " ").split()).partition(" ")
        if knob := names.get(name.replace("_", "-")):
            changes[knob.field] = knob.parse(value)
        elif name in (*ORDERS, *SCOPES):
            changes["order" if name in ORDERS else "penalty_scope"] = name
        else:
            raise LabError(f"{excerpt(name)} is not a knob or a preset. Write: temperature 1.5, top-k 2")
    return base.having(**changes)
