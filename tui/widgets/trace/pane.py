"""What the Trace screen's panes share: the names of sites, and the sentence on the chosen cell."""

import math

from ....engine.analysis.trace_map import TraceMap
from ....engine.analysis.tracing import TraceRequest
from ...drawing.picture import Picture
from ...drawing.rows import wrap
from ...state.tracing import MEAN, SPREAD, Tracing
from ...text import quoted
from ..pane import Pane

NO_LAYERS = "This model only counts word pairs, so it has no layers to trace. m chooses tiny, which has."
SITES = {
    "stream": "Residual stream",
    "attn": "Attention",
    "mlp": "Feed-forward",
    "head": "Heads",
    "q": "Queries",
    "k": "Keys",
    "v": "Values",
}
PARTS = {"head": "output", "q": "query", "k": "key", "v": "value"}


def receivers_name(question: TraceRequest) -> str:
    heads = {site._replace(kind="head") for site in question.to}
    return ", ".join(map(str, sorted(heads) if len(question.to) == 3 * len(heads) else question.to))


def cell_sentence(tracing: Tracing) -> str:
    shown = tracing.shown()
    question = tracing.maps[tracing.current].question
    if not shown or not question:
        return ""
    layer, column = cell = tracing.cell()
    source = "corrupt" if question.noising else "clean"
    effect = float(shown.effect[cell])
    if shown.is_by_head:
        what = f"The {source} {PARTS[shown.site]} of L{layer}H{column}"
        what += f", reaching only {receivers_name(question)}," if question.to else ""
    else:
        is_nameless = shown.each or not shown.tokens[column].strip()
        token = f"position {column}" if is_nameless else quoted(shown.tokens[column])
        what = f"The {source} output of L{layer}'s {SITES[shown.site].lower()} at {token}"
        what = f"The {source} stream at {token}, entering L{layer}," if shown.site == "stream" else what
        if shown.partners[column] is None and math.isnan(effect):
            return f"{quoted(shown.tokens[column])} has no partner in the corrupt prompt, so it cannot be patched."
    if math.isnan(effect):
        return f"{what} has not been tried yet."
    share = f"{abs(effect):.0%}" + ("" if shown.spread is None else f" ± {shown.spread[cell]:.0%}")
    if abs(effect) < 0.005:
        return f"{what} changes next to nothing."
    if question.noising:
        does = f"takes away {share} of the difference" if effect < 0 else f"adds {share} to the difference"
    else:
        does = f"restores {share} of the difference" if effect > 0 else f"works against the clean answer, by {share}"
    return f"{what} {does}."


class TracePane(Pane):
    """A subclass is only asked for its picture once there is a map, which may be unfinished."""

    def __init__(self, name: str, tracing: Tracing, title: str) -> None:
        super().__init__(name)
        self.tracing, self._title = tracing, title

    @property
    def map_name(self) -> str:
        return self.tracing.current

    @property
    def shown(self) -> TraceMap | None:
        return self.tracing.shown(self.map_name)

    @property
    def shows_spread(self) -> bool:
        return self.tracing.member == SPREAD and self.shown is not None and self.shown.spread is not None

    @property
    def of_set(self) -> str:
        """For a title."""
        whole = self.tracing.maps[self.map_name].whole
        member = self.tracing.member
        if not whole or not whole.each:
            return ""
        count = len(whole.each)
        return {MEAN: f" · mean of {count}", SPREAD: f" · spread of {count}"}.get(member, f" · prompt {member + 1}")

    def picture_of(self, shown: TraceMap, width: int, height: int) -> Picture:
        raise NotImplementedError

    @property
    def why_empty(self) -> tuple[str, str]:
        """With its ink."""
        tracing = self.tracing
        if not tracing.session.model.heads:
            return NO_LAYERS, "dim"
        if error := tracing.error or tracing.maps[self.map_name].lookup.error:
            return f"{error} e changes the pair, and u goes back.", "bad"
        return "Stopped. s goes on." if tracing.is_stopped else "working…", "dim"

    def paint(self, width: int, height: int) -> Picture:
        if self.shown:
            return self.picture_of(self.shown, width, height)
        text, ink = self.why_empty
        return Picture(self._title, wrap(text, width, ink))
