"""What the Train screen's panes share."""

from ...reports.commands import Command
from ...reports.report import Report, Rows
from ...state.trainings import Trainings
from ...wording import exam_result
from ..pane import Pane


class TrainPane(Pane):
    def __init__(self, name: str, trainings: Trainings) -> None:
        super().__init__(name)
        self.trainings = trainings

    def reporting(self, title: str, rows: Rows) -> Report:
        training = self.trainings.shown
        model = self.trainings.session.model
        assert training
        finding = f"At step {training.latest.step:,}: {exam_result(training.latest, training.history)}."
        name = training.folder.name if self.trainings.live else model.name
        return Report(title, finding, rows, Command("info", name if self.trainings.live else model), name)
