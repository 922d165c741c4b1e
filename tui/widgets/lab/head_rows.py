"""What the panes that follow the chosen head share."""

from ....engine.transformer.config import Head
from .pane import LabPane


class HeadRows(LabPane):
    """A pane that follows the chosen head."""

    def action_down(self, by: int) -> None:
        self.lab.choose_next_head(by)

    def action_space(self) -> None:
        self.lab.switch_head(self.view.choices.head)

    action_enter = action_space

    def heads_in(self, lines: int) -> list[Head]:
        """As many as fit, with the chosen one among them."""
        choices = self.view.choices
        place = choices.rows.index(choices.head) if choices.head in choices.rows else 0
        return choices.rows[max(place + 1 - lines, 0) :][:lines]
