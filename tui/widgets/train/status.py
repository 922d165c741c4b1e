"""Where the Train screen stands, and the forms of file that it can learn from."""

from itertools import zip_longest

from ....engine.models.addresses import public_name
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, wrap
from ...state.trainings import Trainings
from .pane import TrainPane

FORMS = {
    "CSV or .xlsx": ["question,answer", "what is dew?,water on morning grass"],
    "flash cards": ["the text export of Anki or Quizlet"],
    "JSON Lines": ['{"question": "what is dew?", "answer": "water on grass"}'],
    "marked text": ["q: what is dew?", "a: water on morning grass"],
    "plain text": ["any prose, in any script"],
}


class TrainStatus(TrainPane):
    def __init__(self, trainings: Trainings) -> None:
        super().__init__("status", trainings)

    def _rows_for(self, width: int) -> list[Row]:
        trainings, training = self.trainings, self.trainings.shown
        name = public_name(trainings.session.model.address.place)
        own = "f picks a file of your own to learn."
        if training is None and trainings.why_no_history:
            return wrap(f"Its history cannot be shown. {trainings.why_no_history}", width, "bad")
        if training is None:
            rows = wrap(
                f"{name} was not trained here, so it has no history to show. m chooses tiny, which has; {own}",
                width,
                "soft",
            )
            for form, lines in FORMS.items():
                rows.append([])
                for label, line in zip_longest([form], lines, fillvalue=""):
                    rows.append([Span(f"{label:14}", "accent"), Span(line, "dim")])
            return rows
        if training.error:
            return wrap(training.error.replace(str(training.folder), training.folder.name), width, "bad")
        if trainings.live:
            return wrap(f"It is saved as it learns, and opens as {training.folder.name}.", width, "soft")
        if not training.history.finished:
            return wrap(f"{name} stopped at step {len(training.history.losses):,}. Space goes on; {own}", width, "soft")
        return wrap(f"How {name} learnt. ↑ ↓ step through it; {own}", width, "soft")

    def wanted_height(self, width: int) -> int:
        return len(self._rows_for(width))

    def paint(self, width: int, height: int) -> Picture:
        return Picture("Train", self._rows_for(width))

    def explanation(self) -> str:
        return (
            "Here a small model can learn a file of your own: questions with their answers, or plain text. It starts "
            "from random weights, and each step nudges them so that the next character is less of a surprise. "
            "f picks the file, and you see what was read before anything starts."
        )
