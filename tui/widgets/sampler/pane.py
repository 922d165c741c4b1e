"""What the Sampler screen's panes share."""

from ...reports.commands import Command, command_for, sampler_flags
from ...reports.report import Report
from ...state.bench import Bench, Passage
from ..pane import Pane


class BenchPane(Pane):
    def __init__(self, name: str, bench: Bench) -> None:
        super().__init__(name)
        self.bench = bench

    @property
    def passage(self) -> Passage:
        return self.bench.passage

    def reporting(self, title: str, finding: str, rows: list[dict[str, object]]) -> Report:
        bench, experiment = self.bench, self.bench.session.experiment
        if bench.follows_lab:
            return Report.on(experiment, title, finding, rows, command_for(experiment).adding("--top", "6"))
        flags = *sampler_flags(experiment.sampler, experiment.seed), "--draws", str(bench.draws)
        return Report(title, finding, rows, Command("probs", f"--logits={bench.typed}", *flags))
