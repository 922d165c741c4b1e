"""The Inside screen: one token's way through the model, a stage at a time."""

from collections.abc import Iterable, Sequence

from textual.widget import Widget

from ...engine.models.transformer_model import needs_transformer
from ..bindings import screen_bindings
from ..drawing.rows import Row
from ..reports.report import Report
from ..state.workbench import Workbench
from ..widgets.inside.attention import Weights
from ..widgets.inside.embedding import Embedding
from ..widgets.inside.logit_sum import Sum
from ..widgets.inside.neurons import Neurons
from ..widgets.inside.path import PathStages
from ..widgets.inside.terms import Terms
from ..widgets.lab.stream import Stream
from .experiment_tab import ExperimentTab

DETAILS = {"embedding": "embedding", "attn": "weights", "mlp": "neurons", "logits": "sum"}  # each stage's pane
HINTS = {"left right": "token", "h": "head", "I": "Lab", "e": "prompt", "0": "all on", "u": "undo", "E": "export"}


class BareStream(Stream, inherit_bindings=False):
    """The text, with no line of advice under it."""

    def note(self, width: int) -> tuple[Row, bool]:
        return [], False


class InsideScreen(ExperimentTab):
    BINDINGS = screen_bindings("Inside", HINTS)
    ABOUT = (
        "How the model came to the token at the cursor, with its real numbers. Go down the path, and open a stage "
        "with enter. Whatever you switch off here is off in the Lab too."
    )

    def __init__(self, workbench: Workbench) -> None:
        inside = self.inside = workbench.inside
        panes = (pane(inside) for pane in (PathStages, Embedding, Weights, Terms, Neurons, Sum))
        super().__init__(workbench, *panes, BareStream(workbench.lab))

    def body(self) -> Iterable[Widget]:
        return self.panes["stream"], *(pane for name, pane in self.panes.items() if name != "stream")

    @property
    def _detail(self) -> str:
        return "terms" if self.inside.shows_terms and self.inside.kind == "attn" else DETAILS[self.inside.kind]

    def stops(self) -> Sequence[str]:
        return "path", self._detail

    def choose(self, pane: str) -> None:
        kinds = {detail: kind for kind, detail in DETAILS.items()} | {"terms": "attn"}
        self.inside.kind = kinds.get(pane, self.inside.kind)
        self.inside.shows_terms = pane == "terms"
        super().choose(pane)

    def arrangement(self, height: int) -> dict[str, bool]:
        return {
            f"shows-{self._detail}": True,
            "short": height < 20,
            "beside-terms": self._detail == "terms",
        }

    def update_state(self) -> None:
        self.inside.update()

    def leave(self) -> None:
        self.inside.leave()

    def report(self) -> Report:
        """The path's own figures are those of its last stage, so the stage on show is what counts."""
        return self.panes[self._detail].report() or super().report()

    def action_across(self, by: int) -> None:
        self.inside.key = None
        self.workbench.lab.go_to(self.workbench.lab.view.position + by)

    def action_down(self, by: int) -> None:
        """From a stage that has no lines to choose."""
        self.chosen = self.main

    def action_enter(self) -> None:
        if self.chosen != self.main and self.inside.kind == "attn":
            self.inside.shows_terms = not self.inside.shows_terms
        self.chosen = self._detail

    def action_back(self) -> None:
        was_in_terms = self.chosen == "terms"
        self.inside.shows_terms = False
        self.chosen = self._detail if was_in_terms else self.main

    def action_next_head(self, by: int) -> None:
        heads = needs_transformer(self.session.model, "heads").heads
        self.inside.choose_head(heads[(heads.index(self.inside.head) + by) % len(heads)])
        if self.chosen != self.main:
            self.chosen = self._detail

    def action_values(self) -> None:
        self.inside.kind, self.inside.shows_terms = "attn", False
        self.inside.shows_values = not self.inside.shows_values
        if self.chosen != self.main:
            self.chosen = self._detail
