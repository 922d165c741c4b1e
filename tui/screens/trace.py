"""The Trace screen: where inside the model an answer is decided."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from textual.containers import Container
from textual.widget import Widget

from ...engine.analysis.cases import cases_in
from ...engine.analysis.targets import spelling
from ...engine.analysis.trace_map import TraceMap
from ...engine.analysis.tracing import TraceRequest, checked_kind, pairs_of, receivers_named
from ...engine.errors import LabError
from ...engine.models.transformer_model import needs_transformer
from ...engine.transformer.sites import HEAD_KINDS, POSITION_KINDS
from ...engine.work import ignore
from ..bindings import screen_bindings
from ..drawing.rows import Row, Span, exactly, wrap
from ..modals.file_picker import FilePicker
from ..modals.form import Field, Form
from ..modals.pinning import pin_fields, pin_typed
from ..reports.report import Report
from ..reports.tracing import trace_report
from ..state.trace_trial import trial_of
from ..state.tracing import case_of
from ..state.workbench import Workbench
from ..widgets.prose import Prose
from ..widgets.trace.heat_map import MapPane
from ..widgets.trace.pair import PairPane
from ..widgets.trace.pane import cell_sentence
from ..widgets.trace.prompts import Prompts
from ..widgets.trace.strongest import Strongest
from .experiment_tab import ExperimentTab
from .tab import following

HINTS = {
    "enter": "try it",
    "h": "heads",
    "g": "site",
    "e": "pair",
    "p": "what feeds it",
    "r": "reverse",
    "l": "Lab's text",
    "O": "set of prompts",
    "u": "undo",
    "E": "export",
}
INPUTS = ("qkv", "q", "k", "v")  # of a head at the end of a path
NO_PAIR = {"clean": "", "corrupt": "", "after": "", "prompts": "", "path": ()}


def _inputs(head: str, kinds: str) -> str:
    return ",".join(f"{head}.{kind}" for kind in kinds)


class TraceScreen(ExperimentTab):
    BINDINGS = screen_bindings("Trace", HINTS)
    ABOUT = (
        "Two prompts lead to different answers. Each cell of a map copies one value from one run into the other, and "
        "shows how much of the answer comes with it."
    )

    def __init__(self, workbench: Workbench) -> None:
        tracing = self.tracing = workbench.tracing
        maps = (MapPane(name, tracing) for name in tracing.maps)
        sentence = Prose("sentence", self._sentence)
        super().__init__(workbench, *maps, Strongest(tracing), Prompts(tracing), PairPane(tracing), sentence)

    def body(self) -> Iterable[Widget]:
        yield from (self.panes[name] for name in ("pair", "sentence"))
        yield Container(*(self.panes[name] for name in ("heads", "prompts", "strongest")), id="side")
        yield self.panes["positions"]

    def _sentence(self, width: int) -> list[Row]:
        text = cell_sentence(self.tracing)
        trail = " ← ".join(receivers.split(".")[0] for receivers in self.session.inquiry.path)
        row = [Span(text), Span(" Enter tries it in the Lab." if text else "", "dim")]
        if trail and self.tracing.current == "heads":
            row = [Span(f"{trail} ← ", "mark"), Span(text), Span(" Escape goes back.", "dim")]
        return exactly(wrap(row, width), 1 if self.is_roomy else 2)

    @property
    def _is_set(self) -> bool:
        return self.tracing.asked is not None and len(self.tracing.asked.cases) > 1

    def stops(self) -> Sequence[str]:
        return "positions", "heads", "strongest", *(["prompts"] if self._is_set else []), "pair"

    def arrangement(self, height: int) -> dict[str, bool]:
        if self.chosen in self.tracing.maps:
            self.tracing.current = self.chosen
        by_head = self.tracing.current == "heads"
        in_prompts = self.chosen == "prompts"
        return {"by-head": by_head, "of-set": self._is_set, "in-prompts": in_prompts, "short": height < 19}

    def pane_to_resume(self) -> str:
        """The lists belong to whichever map is open."""
        return self.tracing.current

    def update_state(self) -> None:
        self.tracing.update({name for name in self.tracing.maps if self.is_in_view(self.panes[name])})

    def leave(self) -> None:
        self.tracing.leave()

    def _present(self) -> tuple[TraceRequest, TraceMap]:
        needs_transformer(self.session.model, "layers")
        question = self.tracing.maps[self.tracing.current].question
        shown = self.tracing.shown()
        if not (question and shown):
            raise LabError("There is no map yet.")
        return question, shown

    def report(self) -> Report:
        question, shown = self._present()
        if not self.tracing.maps[self.tracing.current].is_finished:
            raise LabError("The map is not finished yet.")
        title = f"Trace · {self.panes[self.tracing.current].picture.title}"
        return trace_report(
            self.session.experiment, question, shown, self.session.inquiry, title, cell_sentence(self.tracing)
        )

    # What is asked

    def _ask_for_pair(self, clean: str, corrupt: str, after: str, first: int = 0) -> None:
        model = needs_transformer(self.session.model, "layers")
        inquiry = self.session.inquiry

        def accept(clean: str, corrupt: str, after: str, target: str, versus: str) -> None:
            case = case_of(clean, corrupt)
            if case.corrupt is None and case.subject is None:
                raise LabError("Type a corrupt prompt, or put [brackets] around the words that decide the answer.")
            pair = pairs_of(model, case, replace(self.session.experiment.framing, after=after))[0]
            pin, remark = pin_typed(model, target, versus, model.label(pair.clean[-1]))
            self.session.inquire(**NO_PAIR | pin | {"clean": clean, "corrupt": corrupt, "after": after})
            if remark:
                self.app.say(remark)

        spaces = " Now it is a space." if after == " " else ""
        fields = [
            Field("clean", clean, "The prompt whose answer you want to explain.", True),
            Field(
                "corrupt",
                corrupt,
                "A similar prompt with another answer. If it is empty, the words that you put in [brackets] in the "
                "clean one are blurred with noise.",
                True,
            ),
            Field("answer so far", after, f"What follows both prompts, up to the token that matters.{spaces}", True),
            *pin_fields(inquiry.target, inquiry.versus, "With none, it is the clean prompt's likeliest."),
        ]
        self.app.push_screen(Form("The pair to trace", fields, accept, first))

    def action_edit(self, first: int = 0) -> None:
        inquiry = self.session.inquiry
        asked = self.tracing.asked
        shown = self.tracing.shown()
        if inquiry.clean or not asked:
            self._ask_for_pair(inquiry.clean, inquiry.corrupt, inquiry.after, first)
        else:
            case = shown.case if shown else asked.cases[0]
            self._ask_for_pair(case.prompt, case.corrupt or "", asked.framing.after, first)

    def action_take(self) -> None:
        view = self.workbench.lab.update()
        prompt = self.session.experiment.prompt
        so_far = view.tokens[view.start : view.position]
        self._ask_for_pair(prompt, prompt, view.model.decode(so_far, view.run.prompt_ids), first=1)

    def action_pin(self) -> None:
        self.action_edit(first=3)

    def action_example(self, by: int = 1) -> None:
        self.session.inquire(**NO_PAIR, target="", versus="")

    def action_prompt_file(self) -> None:
        def take(path: Path) -> None:
            cases_in(path, ignore)
            self.tracing.forget()
            table = {"prompts": str(path.absolute()), "after": self.session.model.answer_opening}
            self.session.inquire(**NO_PAIR | table)

        self.app.push_screen(FilePicker("A table of prompt, corrupt, target and versus", "", take))

    # Which map

    def action_heads(self) -> None:
        self.chosen = "positions" if self.tracing.current == "heads" else "heads"

    def action_site(self) -> None:
        """At the end of a path, it is the receiving head's input that changes."""
        inquiry = self.session.inquiry
        if self.tracing.current == "positions":
            self.session.inquire(position_site=following(POSITION_KINDS, inquiry.position_site))
        elif inquiry.path:
            heads = list(dict.fromkeys(name.split(".")[0] for name in inquiry.path[-1].split(",")))
            options = [",".join(_inputs(head, kinds) for head in heads) for kinds in INPUTS]
            self.session.inquire(path=(*inquiry.path[:-1], following(options, inquiry.path[-1])))
        else:
            self.session.inquire(head_site=following(HEAD_KINDS, inquiry.head_site))

    def action_reverse(self) -> None:
        self.session.inquire(noising=not self.session.inquiry.noising)

    def _follow(self, receivers: str) -> None:
        checked_kind(needs_transformer(self.session.model, "heads"), TraceRequest((), to=receivers_named(receivers)))
        self.session.inquire(path=(*self.session.inquiry.path, receivers))
        self.chosen = "heads"

    def action_feeds(self) -> None:
        _, shown = self._present()
        if not shown.is_by_head:
            self.chosen = "heads"
            self.app.say("Choose a head here, and p asks what feeds it.")
            return
        layer, number = self.tracing.cell()
        if layer == 0:
            raise LabError(f"L0H{number} reads the embeddings alone, so the circuit starts here.")
        self._follow(_inputs(f"L{layer}H{number}", INPUTS[0] if shown.site == "head" else shown.site))

    def action_type_path(self) -> None:
        def accept(text: str) -> None:
            if not (receivers := receivers_named(text)):
                raise LabError("Name at least one input.")
            self._follow(",".join(map(str, receivers)))

        self.app.ask("The inputs that a path ends at", "", accept, "Queries, keys or values, such as L9H9.q, L9H6.q")

    def action_stop(self) -> None:
        if not (self.tracing.is_working or self.tracing.is_stopped):
            self.app.say("The map is finished, so there is nothing to stop.")
        self.tracing.is_stopped = self.tracing.is_working

    def action_back(self) -> None:
        if self.tracing.is_working and not self.session.inquiry.path:
            self.tracing.is_stopped = True
        elif self.session.inquiry.path and self.chosen == "heads":
            self.session.inquire(path=self.session.inquiry.path[:-1])
        else:
            self.chosen = self.main if self.chosen in self.tracing.maps else self.tracing.current

    def action_across(self, by: int) -> None:
        self.chosen = self.tracing.current

    action_down = action_across

    def action_enter(self) -> None:
        question, shown = self._present()
        model = self.session.model
        trial = trial_of(self.session.experiment, question, shown, self.tracing.cell())
        pin = {"target": spelling(model, shown.target.token), "versus": ""}
        if shown.target.versus is not None:
            pin["versus"] = spelling(model, shown.target.versus)
        self.session.adopt(trial.experiment, self.session.inquiry.having(**pin, parked=()))
        self.workbench.lab.place_cursor(trial.cursor)
        self.app.show("Lab", "bars")
        self.app.say(trial.remark)
