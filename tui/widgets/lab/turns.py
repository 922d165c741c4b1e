"""The Conversation pane: each turn, and how much of the attention it gets at the cursor."""

from functools import partial

from ....engine.analysis.closeups import strongest_heads
from ....engine.arrays import Floats
from ....engine.edits.kinds import Hide
from ....engine.errors import LabError
from ....engine.generation.run import Run
from ....engine.models.conversation import Turn
from ....engine.models.focus import share
from ...bindings import pane_bindings
from ...drawing.inks import ROLE_INKS
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window, wrap
from ...reports.commands import attention_command
from ...reports.report import Report
from ...state import conversation
from ...state.lab import Lab
from ...text import clip, counted, left, percent, visible
from .pane import LabPane

NAME_WIDTH, BAR_WIDTH, FIGURES_WIDTH = 14, 8, 19
NO_TURNS = "This prompt is no conversation. C turns the chat template on, if the model has one."


class Turns(LabPane):
    BINDINGS = pane_bindings(
        "Lab", {"up down": "turn", "enter": "edit", "space": "hide", "R": "reply", "backspace": "remove", "delete": ""}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("turns", lab)
        self._line = 0

    @property
    def _turns(self) -> list[Turn | None]:
        """None stands for a system prompt that could be added."""
        turns: list[Turn | None] = list(self.view.turns)
        return [None, *turns] if turns and self.view.turns[0].role != "system" else turns

    @property
    def _chosen(self) -> Turn | None:
        if not self._turns:
            raise LabError(NO_TURNS)
        return self._turns[min(self._line, len(self._turns) - 1)]

    def _choose(self, line: int) -> None:
        """The strips then measure the share on that turn."""
        self._line = clamp(line, 0, len(self._turns) - 1)
        if self._turns and self._chosen:
            self.view.choices.focus = [focus.name for focus in self.view.foci].index(self._chosen.name)

    def action_down(self, by: int) -> None:
        self._choose(self._line + by)

    def action_space(self) -> None:
        if self._chosen:
            self.lab.edits.switch_plainly(Hide(self._chosen.name))

    def action_enter(self) -> None:
        from ...modals.editor import Editor

        turn, session = self._chosen, self.lab.session
        accept = partial(conversation.rewrite, session, turn.message if turn else None)
        title = "System prompt" if turn is None or turn.name == "system" else f"The turn {turn.name}"
        self.app.push_screen(
            Editor(title, self._text(turn) if turn else "", accept, "The later turns stay as they are.", True)
        )

    def action_remove(self) -> None:
        if self._chosen:
            conversation.remove(self.lab.session, self._chosen)

    def _text(self, turn: Turn) -> str:
        view, experiment = self.view, self.view.run.experiment
        if turn.message is None:
            return view.model.decode(view.tokens[turn.positions.start : turn.positions.stop], view.tokens[:1]).strip()
        return experiment.framing.conversation(experiment.prompt)[turn.message].content

    def _shares(self, turn: Turn) -> Floats | None:
        """[layers, heads]"""
        weights = self.view.all_weights
        return None if weights is None else share(weights, turn.focus)

    def _rest(self) -> dict[str, Floats]:
        view, weights = self.view, self.view.all_weights
        if weights is None:
            return {}
        answer = weights[..., view.start :].sum(-1)
        of_turns = sum(share(weights, turn.focus) for turn in view.turns)
        return {"the template": (1 - answer - of_turns).clip(min=0), "this answer": answer}

    def wanted_height(self, width: int) -> int:
        return len(self._turns) + 3

    def paint(self, width: int, height: int) -> Picture:
        view, turns = self.view, self._turns
        if not turns:
            return Picture("Conversation", wrap(NO_TURNS, width, "dim"))
        room = width - NAME_WIDTH - FIGURES_WIDTH - BAR_WIDTH
        chosen = min(self._line, len(turns) - 1)
        rows = [
            choice(self._row(turn, room), width, self.is_chosen and line == chosen, partial(self._choose, line))
            for line, turn in enumerate(turns)
        ]
        for name in ("the template", "this answer"):
            rows.append([Span(f"  {name}".ljust(NAME_WIDTH + room), "dim"), *self._figures(self._rest().get(name))])
        shown = window(len(rows), height - 1, chosen)
        heading = [Span(f"{'':{NAME_WIDTH + room}}{view.choices.head!s:>8}{'all heads':>10}", "dim")]
        status = more(shown, len(rows)) or (f"share of the attention at {self.token_name}" if view.run.steps else "")
        return Picture(
            "Conversation", [heading, *rows[shown.start : shown.stop]], status, self._finding() or "R replies."
        )

    def _row(self, turn: Turn | None, room: int) -> Row:
        if turn is None:
            return [Span("+ ", "accent"), Span("add a system prompt", "soft")]
        hide = Hide(turn.name)
        is_hidden = hide in self.view.run.experiment.hide
        switch = partial(self.lab.edits.switch_plainly, hide)
        row = [Span("○ ", "bad", switch) if is_hidden else Span("● ", "good", switch)]
        row.append(Span(turn.name.ljust(NAME_WIDTH - 2), ROLE_INKS[turn.role]))
        row.append(Span(left(visible(self._text(turn)[:room]), room), "faint struck" if is_hidden else ""))
        return row + self._figures(self._shares(turn))

    def _figures(self, shares: Floats | None) -> Row:
        if shares is None:
            return []
        own = float(shares[self.view.choices.head])
        mean = float(shares.mean())
        return [
            Span(f"{percent(own):>8}", "soft"),
            Span(f"{percent(mean):>10} ", "bold"),
            Span(spaced_bar(mean, BAR_WIDTH), "accent"),
        ]

    def _finding(self) -> str:
        turn = self._chosen
        shares = self._shares(turn) if turn else None
        if not turn or shares is None:
            return ""
        if Hide(turn.name) in self.view.run.experiment.hide:
            return f"No head can see {turn.name} now."
        head = strongest_heads(shares, 1)[0]
        size = counted(len(turn.positions), "token")
        return f"{turn.name} has {size}. {head} looks at it most, with {shares[head]:.0%}."

    def explanation(self) -> str:
        if not self._turns:
            return NO_TURNS
        return (
            "To the model a conversation is one text, with the template's tokens between the turns. The figures are "
            f"each turn's share of the attention, for the chosen head and over all heads. {self._finding()} A small "
            "share does not prove that a turn is ignored: hide it with space, and see whether the answer changes."
        )

    def report(self) -> Report | None:
        view = self.view
        shares = [(turn, self._shares(turn)) for turn in view.turns]
        rows: list[dict[str, object]] = [
            {"turn": turn.name, "text": self._text(turn), "tokens": len(turn.positions)} | self._figures_of(own)
            for turn, own in shares
            if own is not None
        ]
        if not rows:
            return None
        for name, own in self._rest().items():
            rows.append(dict.fromkeys(rows[0]) | {"turn": name, **self._figures_of(own)})
        title = f"Attention on each turn, at {self.token_name}"
        finding = f"{self._answers()} {self._finding()}"
        return Report.on(view.run.experiment, title, finding, rows, attention_command(view.run))

    def _figures_of(self, shares: Floats) -> dict[str, float]:
        head = self.view.choices.head
        return {"mean_share": float(shares.mean()), f"{head} share": float(shares[head])}

    def _answers(self) -> str:
        """With the answer before, if only the hidden turns were others."""
        run, before = self.view.run, self.view.before
        runs = [run]
        if before and before.experiment != run.experiment == before.experiment.having(hide=run.experiment.hide):
            runs.append(before)
        return " ".join(map(_what_it_wrote, runs))


def _what_it_wrote(run: Run) -> str:
    hidden = ", ".join(map(str, run.experiment.hide)) or "nothing"
    return f"With {hidden} hidden it wrote: “{clip(run.text.strip(), 200)}”"
