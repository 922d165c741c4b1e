"""A lesson's text file. `docs/lessons.md` describes the format."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...engine.analysis.attention import MEASURES
from ...engine.errors import LabError, excerpt
from ...engine.files import ASSETS, read_text
from ...engine.generation.experiment import MAX_TOKENS, SEED
from ...engine.sampling.bench import parse_scores
from ...engine.sampling.settings import Sampler, parse_sampler
from ...engine.studies.catalog import STUDIES
from ...engine.transformer.sites import parse_sites
from ..flags import LAYER, STRENGTH
from ..keys import SCREENS, action_for
from ..state.inside import parse_stage
from ..state.lab_view import COLOURINGS, MAPS
from .bundle import lesson_file, model_of
from .figures import FIGURES

PANES = {
    "Lab": ("stream", "strips", "bars", "heads", "knobs", "lens", "matrix", "tokens", "each", "counts", "edits"),
    "Sampler": ("knobs", "stages", "working", "curve", "tally", "grid"),
    "Studies": ("list", "table", "cases"),
    "Inside": ("path", "embedding", "weights", "terms", "neurons", "sum"),
    "Trace": ("positions", "heads", "strongest", "pair"),
    "Branches": ("tree", "along", "knobs"),
    "Train": ("checkpoints", "loss", "strips"),
}
CHOICES = {
    "screen": SCREENS,
    "pane": tuple(dict.fromkeys(pane for panes in PANES.values() for pane in panes)),
    "colour": COLOURINGS,
    "measure": tuple(MEASURES),
    "study": tuple(STUDIES),
    "map": MAPS,
    "bos": ("yes", "no"),
}
SETUP = (
    "model",
    "prompt",
    "sampler",
    "seed",
    "off",
    "cursor",
    "head",
    "logits",
    "draws",
    "max-tokens",
    "stage",
    "steer",
    "against",
    "layer",
    "strength",
    "corrupt",
    *CHOICES,
)
OF_ONE_MODEL = ("prompt", "off", "head", "cursor", "bos", "stage", "steer", "against", "layer", "corrupt")
WHOLE_NUMBERS = {"cursor": r"-?\d{1,6}", "draws": r"[1-9]\d{0,5}"}
TEXTS = ("say", "ask", "press", "type", "then", "claim", "choices", "correct")
COMPARISONS = {"<": operator.lt, ">": operator.gt, "=": operator.eq, "!=": operator.ne}
QUOTE = re.compile(r"\{([^{}]*)\}")
CLAIM = re.compile(r"(.+?)\s*(!=|[<>=])\s*(.+)")
GUESS_KEYS = "abcd"
MAX_TEXT = 330  # characters at once: five lines of an 80-column terminal


@dataclass(frozen=True)
class LessonStep:
    setup: dict[str, str]  # with what earlier steps set
    say: str = ""
    ask: str = ""
    press: str = ""
    type: str = ""
    then: str = ""
    claim: str = ""
    choices: str = ""
    correct: str = ""

    @property
    def guesses(self) -> dict[str, str]:
        """The choices, by their keys."""
        return dict(zip(GUESS_KEYS, filter(None, map(str.strip, self.choices.split("|"))), strict=False))

    @property
    def actions(self) -> list[str]:
        return [action_for(key, self.setup["screen"]) or "" for key in self.press.split()]

    @property
    def claims(self) -> list[tuple[str, ...]]:
        parts = filter(None, map(str.strip, self.claim.split(";")))
        return [match.groups() if (match := CLAIM.fullmatch(part)) else (part,) for part in parts]


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    steps: tuple[LessonStep, ...]


def bundled_lessons() -> dict[int, Path]:
    """By the numbers that their names begin with."""
    return dict(sorted((int(path.name.partition("-")[0]), path) for path in (ASSETS / "lessons").glob("*.txt")))


def find_lesson(name: str) -> Lesson:
    numbered = {str(number): path for number, path in bundled_lessons().items()}
    if name in numbered and not Path(name).is_file():
        return read_lesson(numbered[name])
    return read_lesson(lesson_file(Path(name)))


def _read_blocks(path: Path) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The lines of the heading, and each step's fields with the number of its first line."""
    heading: list[str] = []
    blocks: list[tuple[int, dict[str, str]]] = []
    field, field_indent = "", 0
    for number, line in enumerate(read_text(path).replace("\xa0", " ").split("\n"), 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        indent = len(line) - len(line.lstrip())
        if re.match(r"\s*(##|-{3,})", line):
            blocks.append((number, {}))
            field = ""
        elif not line.strip():
            continue
        elif not blocks:
            heading.append(line.strip())
        elif field and indent > field_indent:
            blocks[-1][1][field] += f" {line.strip()}"
        elif colon and name.lower() in (*SETUP, *TEXTS):
            field = name.lower()
            field_indent = indent
            if field in blocks[-1][1]:
                raise LabError(f"{path.name}, line {number}: this step has {field} twice. Is a ## line missing?")
            blocks[-1][1][field] = value
        elif field and indent:  # a step that is indented as a whole
            blocks[-1][1][field] += f" {line.strip()}"
        else:
            known = ", ".join((*TEXTS, *SETUP))
            raise LabError(
                f"{path.name}, line {number}: {excerpt(name)} is not a field. "
                f"Indent a line to carry one on. The fields: {known}."
            )
    return heading, blocks


def read_lesson(path: Path) -> Lesson:
    heading, blocks = _read_blocks(path)
    setup = {"screen": "Lab", "model": "tiny"}
    steps = []
    for number, fields in (block for block in blocks if block[1]):
        try:
            setup = _next_setup(setup, fields, path.parent)
            steps.append(_checked(LessonStep(setup, **{name: fields[name] for name in TEXTS if name in fields})))
        except LabError as error:
            raise LabError(f"{path.name}, the step at line {number}: {error}") from error
    if not heading or not steps:
        raise LabError(f"{path.name} needs a title line, and at least one step that starts with a ## line.")
    return Lesson(heading[0].lstrip("# "), " ".join(heading[1:]), tuple(steps))


def _next_setup(earlier: dict[str, str], fields: dict[str, str], folder: Path) -> dict[str, str]:
    given = {name: value for name, value in fields.items() if name in SETUP}
    for name, value in given.items():
        if name in CHOICES:
            given[name] = next((choice for choice in CHOICES[name] if choice.lower() == value.lower()), "")
            if not given[name]:
                raise LabError(f"{name} must be one of {', '.join(CHOICES[name])}, not {excerpt(value)}.")
        elif name in WHOLE_NUMBERS and not re.fullmatch(WHOLE_NUMBERS[name], value):
            raise LabError(f"{name} must be a whole number, not {excerpt(value)}.")
    checks: dict[str, Callable[[str], object]] = {
        "seed": SEED.parse,
        "off": parse_sites,
        "head": parse_sites,
        "logits": parse_scores,
        "max-tokens": MAX_TOKENS.parse,
        "stage": parse_stage,
        "layer": LAYER.parse,
        "strength": STRENGTH.parse,
    }
    for name in checks.keys() & given.keys():
        checks[name](given[name])
    parse_sampler(given.get("sampler", "temperature 1"), Sampler())
    if "model" in given:  # what belonged to another model does not carry over
        earlier = {name: value for name, value in earlier.items() if name not in OF_ONE_MODEL}
        given["model"] = str(model_of(given["model"], folder))
    return earlier | given


def _checked(step: LessonStep) -> LessonStep:
    if not (step.say or step.ask):
        raise LabError("it needs a say or an ask.")
    if max(len(step.say + step.ask), len(step.then)) > MAX_TEXT:
        raise LabError(f"it shows over {MAX_TEXT} characters at once, which would hide the panes. Split it.")
    if bool(step.setup.get("steer")) != bool(step.setup.get("against")):
        raise LabError("steer and against go together.")
    for key, action in zip(step.press.split(), step.actions, strict=True):
        if not action:
            raise LabError(f"{excerpt(key)} is not a key on the {step.setup['screen']} screen.")
    if step.choices.count("|") >= len(GUESS_KEYS) or len(step.guesses) == 1:
        raise LabError(f"choices takes 2 to {len(GUESS_KEYS)} guesses, separated by |.")
    if (step.choices or step.correct) and step.correct not in step.guesses.values():
        raise LabError("correct must be one of the step's choices, spelt the same.")
    if any(len(claim) != 3 for claim in step.claims):
        raise LabError("a claim compares two things, as in: p1 < was p1; kept = 2")
    terms = [term for claim in step.claims for term in claim[::2] if not re.fullmatch(r"-?\d+\.?\d*", term)]
    for term in terms + QUOTE.findall(step.say + step.ask + step.then):
        if term.removeprefix("was ") not in FIGURES:
            raise LabError(f"{excerpt(term)} is not a figure. The figures: {', '.join(FIGURES)}.")
    return step
