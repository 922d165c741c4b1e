"""What a pane has found. Every export and the copied command are made from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...engine.generation.experiment import Experiment
from ..state.lab_view import View
from ..wording import edits_of
from .commands import Command

Rows = Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class Report:
    title: str
    finding: str
    rows: Rows
    command: Command
    model: str = ""
    prompt: str = ""
    edits: str = ""
    run: View | None = None  # if it is about a whole run, which has a page and a JSON form of its own

    @classmethod
    def on(
        cls, experiment: Experiment, title: str, finding: str, rows: Rows, command: Command, run: View | None = None
    ) -> "Report":
        heads = [f"{head} off" for head in experiment.model.heads if head in experiment.off]
        edits = ", ".join(heads + edits_of(experiment))
        turns = experiment.framing.conversation(experiment.prompt)
        prompt = "\n".join(f"{role}: {content}" for role, content in turns) if len(turns) > 1 else experiment.prompt
        return cls(title, finding, rows, command, experiment.model.name, prompt, edits, run)
