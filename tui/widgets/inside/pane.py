"""What the Inside screen's panes share."""

from ....engine.analysis.token_path import TokenPath
from ...drawing.picture import Picture
from ...drawing.rows import wrap
from ...reports.commands import command_at
from ...reports.report import Report, Rows
from ...state.inside import Inside
from ...text import quoted, token_text
from ..lab.pane import NOT_YET
from ..pane import Pane

NO_LAYERS = "This model only counts word pairs, so it has no inside to show. m chooses tiny, which has."


class InsidePane(Pane):
    """A subclass is only asked for its picture, its sentences and its figures once there is a path."""

    def __init__(self, name: str, inside: Inside) -> None:
        super().__init__(name)
        self.inside = inside

    @property
    def is_ready(self) -> bool:
        return self.inside.path is not None

    @property
    def path(self) -> TokenPath:
        assert self.inside.path
        return self.inside.path

    def picture_of(self, width: int, height: int) -> Picture:
        raise NotImplementedError

    def sentences(self) -> str:
        raise NotImplementedError

    def figures(self) -> tuple[str, Rows]:
        """A finding, and a table."""
        raise NotImplementedError

    @property
    def _why_empty(self) -> str:
        if not self.inside.session.model.heads:
            return NO_LAYERS
        return "working…" if self.inside.session.run.steps else NOT_YET

    def paint(self, width: int, height: int) -> Picture:
        if not self.is_ready:
            return Picture("Inside", wrap(self._why_empty, width, "dim"))
        return self.picture_of(width, height)

    def explanation(self) -> str:
        return self.sentences() if self.is_ready else self._why_empty

    def report(self) -> Report | None:
        if not self.is_ready or self.inside.is_stale:
            return None
        view = self.inside.lab.view
        command = command_at("inside", view.run, view.position).adding("--head", str(self.inside.head))
        return Report.on(view.run.experiment, self.picture.title, *self.figures(), command)

    def text_at(self, position: int) -> str:
        return token_text(self.path.model.label(self.path.context.tokens[position]))

    def name_at(self, position: int) -> str:
        label = self.path.model.label(self.path.context.tokens[position])
        return quoted(label if label.strip(" ") else token_text(label))

    @property
    def target_name(self) -> str:
        return quoted(self.path.model.label(self.path.target))
