"""Everything that the Lab's panes draw from, gathered after each change."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ...engine.analysis.attention import MEASURES, looks_at
from ...engine.analysis.closeups import AttentionRows, Baseline
from ...engine.analysis.residual import LensRow
from ...engine.analysis.scoring import Scores
from ...engine.analysis.targets import Target
from ...engine.arrays import Floats, Tokens
from ...engine.generation.batch import Answer
from ...engine.generation.run import Run, Step
from ...engine.models.conversation import Turn
from ...engine.models.focus import Focus
from ...engine.models.model import Model
from ...engine.transformer.config import Head
from ...engine.transformer.sites import Site

if TYPE_CHECKING:
    from ...engine.analysis.diffing import Diff

COLOURINGS = ("probability", "entropy", "attention", "nothing")
DIVERGENCE = "divergence"  # a further colouring, with a second model
MAPS = ("share", "ablation", "direct", "induction", "previous")
NAMED_CHOICES: dict[str, tuple[str, ...]] = {"colour": COLOURINGS, "measure": tuple(MEASURES), "map": MAPS}
FEW_HEADS = 4


@dataclass
class Choices:
    """How the user has set the panes. None of it changes the run."""

    cursor: int = 0  # counted from the answer's first token; below 0 it is in the prompt
    candidate: int | None = None  # the rank, from 0, of the one chosen in the bars; None follows the token taken
    head: Head = Head(0, 0)  # noqa: RUF009  (a tuple)
    rows: list[Head] = field(default_factory=list)  # of the strips
    colour: str = COLOURINGS[0]
    measure: str = "share"
    map: str = MAPS[0]
    focus: int = 0  # which of the prompt's foci the shares are measured on
    revealed: int | None = None  # so many tokens show while an answer is played in

    def suit(self, model: Model) -> None:
        """Real models park so much attention on the first token that plain shares would say little."""
        self.focus, self.map = (1, "direct") if model.is_pretrained else (0, "share")


@dataclass
class View:
    run: Run
    before: Run | None
    choices: Choices
    off: frozenset[Head | Site]
    writing: bool
    pin: Target | None
    step: Step | None = None  # at the cursor
    step_is_stale: bool = False
    other: Model | None = None
    intact: Baseline | None = None  # the other model's prediction, or else this one's with no edits
    diff: "Diff | None" = None
    all_weights: Floats | None = None  # [layers, heads, positions], of the step at the cursor
    lens: list[LensRow] | None = None
    lens_is_stale: bool = False
    head_values: Floats | None = None  # [layers, heads], by the map's measure
    scores: Scores | None = None  # of the prompt
    map_awaits_start: bool = False  # it would take long, and has not been asked for
    attention: AttentionRows | None = None
    without_each: list[tuple[Head | None, Answer]] | None = None  # None stands for all on

    @property
    def model(self) -> Model:
        return self.run.experiment.model

    @property
    def has_many_heads(self) -> bool:
        return len(self.model.heads) > FEW_HEADS

    @property
    def start(self) -> int:
        """The position of the answer's first token."""
        return len(self.run.prompt_ids)

    @cached_property
    def tokens(self) -> Tokens:
        return self.run.prompt_ids + self.run.ids

    @property
    def end(self) -> int:
        """The positions before this one are on show."""
        return self.start + len(self.run.steps[: self.choices.revealed])

    @property
    def position(self) -> int:
        return min(max(self.start + self.choices.cursor, 1), len(self.tokens) - 1)

    @property
    def in_prompt(self) -> bool:
        return self.position < self.start

    @property
    def target(self) -> Target:
        """What the lens and the head map follow."""
        return self.pin or Target(self.tokens[self.position])

    @property
    def turns(self) -> tuple[Turn, ...]:
        return self.run.experiment.encoded.turns

    @property
    def foci(self) -> tuple[Focus, ...]:
        return self.run.experiment.encoded.foci

    @property
    def focus(self) -> Focus:
        return self.foci[self.choices.focus if self.choices.focus < len(self.foci) else 1]

    @property
    def beside_name(self) -> str:
        """Of what stands beside the model in the bars, if anything does."""
        if self.other:
            return "other"
        return "intact" if self.run.experiment.edits else ""

    @cached_property
    def largest_changes(self) -> list[int]:
        """Positions, by how far the second model's odds differ. In a conversation only the answer's count."""
        places = self.diff.largest(len(self.diff.kl)) if self.diff else []
        return [position for position in places if position >= self.start] if self.turns else places

    def other_figures(self) -> list[dict[str, float | None]]:
        """What the second model makes of each step of the answer. Empty until it has read the text."""
        figures = self.diff.figures()[self.start :] if self.diff else []
        return [{"p_other": each["p_other"], "kl": each["kl"]} for each in figures]

    def label(self, position: int) -> str:
        return self.model.label(self.tokens[position])

    def weights(self, head: Head, position: int) -> Floats | None:
        """The attention of the step that chose the token at this position."""
        return self.attention.of(head, position) if self.attention else None

    def looks_at(self, head: Head, position: int) -> tuple[int, float] | None:
        """The position that this step weighed most, and that weight."""
        row = self.weights(head, position)
        if row is None:
            return None
        target = looks_at(row, self.focus)
        return target, float(row[target])
