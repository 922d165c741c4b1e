"""The Inside screen's place on a token's path, and the figures for it. It follows the Lab's cursor and head."""

import re
from functools import partial
from typing import NamedTuple

from ...engine.analysis.closeups import context_at
from ...engine.analysis.token_path import HeadWorking, Neuron, TokenPath, active_neurons, head_working, token_path
from ...engine.errors import LabError, excerpt
from ...engine.models.transformer_model import TransformerModel
from ...engine.transformer.config import Head
from ...engine.transformer.sites import Site
from ...engine.work import at_once
from .lab import Lab
from .lookup import Lookup
from .session import patience_with

NEURONS = 40  # that are listed


class Stage(NamedTuple):
    kind: str  # "embedding", "attn", "mlp" or "logits"
    layer: int = 0

    @property
    def name(self) -> str:
        return f"L{self.layer}.{self.kind}" if self.kind in ("attn", "mlp") else self.kind


def parse_stage(name: str) -> Stage:
    if match := re.fullmatch(r"l(\d{1,4})\.(attn|mlp)", name.lower()):
        return Stage(match[2], int(match[1]))
    if name.lower() not in ("embedding", "logits"):
        raise LabError(f"{excerpt(name)} is not a stage. Write embedding, L0.attn, L0.mlp or logits.")
    return Stage(name.lower())


def stages_of(layers: int) -> list[Stage]:
    return [
        Stage("embedding"),
        *(Stage(kind, layer) for layer in range(layers) for kind in ("attn", "mlp")),
        Stage("logits"),
    ]


class Inside:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.session = lab, lab.session
        self.kind, self.layer = "attn", 0  # of the stage. In attention, the layer is that of the Lab's head
        self.key: int | None = None  # the chosen position; None follows the largest weight
        self.neuron = 0  # the chosen line
        self.shows_terms = self.shows_values = False
        self.path: TokenPath | None = None
        self.working: HeadWorking | None = None
        self.neurons: list[Neuron] = []
        self.is_stale = False
        self._path = Lookup[TokenPath](self.session.frontend, "path")
        self._working = Lookup[HeadWorking](self.session.frontend, "part")
        self._neurons = Lookup[list[Neuron]](self.session.frontend, "part")
        self.session.on_new_model.append(self._forget_model)

    @property
    def head(self) -> Head:
        return self.lab.choices.head

    @property
    def stage(self) -> Stage:
        layers = {"attn": self.head.layer, "mlp": min(self.layer, self.session.model.layers - 1)}
        return Stage(self.kind, max(layers.get(self.kind, 0), 0))

    @property
    def chosen_key(self) -> int:
        if not self.working:
            return 0
        weights = self.working.weights
        return int(weights.argmax()) if self.key is None else min(self.key, len(weights) - 1)

    def go_to(self, stage: Stage) -> None:
        self.kind = stage.kind
        self.layer = stage.layer
        self.neuron = 0
        self.shows_terms = False
        if stage.kind == "attn" and stage.layer != self.head.layer:
            self.choose_head(Head(stage.layer, self.head.number))

    def choose_head(self, head: Head) -> None:
        self.lab.show_head(head)
        self.kind, self.key = "attn", None

    def switch(self, site: Head | Site) -> None:
        self.lab.edits.switch_plainly(site)

    def update(self) -> None:
        view = self.lab.update()
        model = self.session.model
        if not isinstance(model, TransformerModel) or view.model is not model or not view.run.steps:
            self.path = None
            self.working = None
            self.neurons = []
            return
        subject = (context_at(view.run, view.position), view.tokens[view.position])
        patience = patience_with(model)
        path = self._path.want(subject, partial(token_path, model, *subject), patience)
        self.is_stale = path is None
        if path is None:  # the last figures stay, in grey
            return
        working, neurons = None, None
        if self.kind == "attn":
            self._neurons.stop()
            working = self._working.want((path, self.head), partial(head_working, path, self.head), patience)
        elif self.kind == "mlp":
            self._working.stop()
            listing = partial(active_neurons, path, self.stage.layer, NEURONS)
            neurons = self._neurons.want((path, self.stage.layer), partial(at_once, listing), patience)
        self.is_stale = self.kind in ("attn", "mlp") and working is None and neurons is None
        if not self.is_stale:
            self.path = path
            self.working = working
            self.neurons = neurons or []

    def leave(self) -> None:
        for lookup in (self._path, self._working, self._neurons):
            lookup.stop()

    def _forget_model(self) -> None:
        for lookup in (self._path, self._working, self._neurons):
            lookup.clear()
        self.path = None
        self.working = None
        self.neurons = []
        self.key = None
