"""The bars: from logits to probabilities to the draw, for the step at the cursor."""

from functools import partial
from itertools import pairwise

from ....engine.analysis.targets import Target
from ....engine.errors import LabError
from ....engine.generation.run import Candidate, Step
from ....engine.sampling.ranking import rank_of, ranked
from ...bindings import pane_bindings
from ...drawing.marks import bar_over
from ...drawing.picture import Label, Picture
from ...drawing.rows import Row, Span, choice, clamp, wrap
from ...state.lab import Lab
from ...text import left, percent, quoted, token_text
from ...wording import chain_text
from .draw_line import draw_line
from .pane import NOT_YET, LabPane

FIGURE_WIDTH = 7
LEAST_BAR = 10
TOKEN_WIDTHS = ((70, 16), (44, 10), (0, 8))  # from this width of the pane on, so many cells for a token
OTHER_ROWS = 3  # the heading, the rest, and the draw


class Bars(LabPane):
    BINDINGS = pane_bindings("Lab", {"up down enter space": ""})

    def __init__(self, lab: Lab) -> None:
        super().__init__("bars", lab)
        self._scrolled = 0  # ranks above the first line

    # Choosing

    def _chosen_rank(self, step: Step) -> int:
        chosen = self.view.choices.candidate
        return rank_of(step.logits, step.id) - 1 if chosen is None else min(chosen, step.rest([])[0] - 1)

    def _ranks(self, step: Step, height: int) -> list[int]:
        """Those on show. The token that was taken and the pinned ones get the last lines, if they lie further down."""
        room = max(height - OTHER_ROWS, 1)
        possible = step.rest([])[0]
        first = 0 if self.view.choices.candidate is None else self._scrolled
        others_leader = [int(self.view.intact.logits.argmax())] if self.view.intact and self.view.other else []
        kept = [rank_of(step.logits, token) - 1 for token in (*self._pinned, step.id, *others_leader)]
        kept = list(dict.fromkeys(rank for rank in kept if rank < possible))[:room]
        if self.view.choices.candidate is not None:
            kept = list(dict.fromkeys([self._chosen_rank(step), *(rank for rank in kept if rank >= first)]))[:room]
        leaders = [rank for rank in range(first, min(first + room, possible)) if rank not in kept]
        return sorted(kept + leaders[: room - len(kept)])

    @property
    def _pinned(self) -> dict[int, str]:
        """Each with its mark."""
        pin = self.view.pin
        marks = {pin.token: "◆", pin.versus: "◇"} if pin else {}
        return {token: mark for token, mark in marks.items() if token is not None}

    @property
    def chosen_token(self) -> int | None:
        return self._chosen(self.view.step).id if self.view.step else None

    def action_down(self, by: int) -> None:
        if not (step := self.view.step):
            return
        choices = self.view.choices
        ranks = self._ranks(step, self.size.height)
        chosen = self._chosen_rank(step)
        if choices.candidate is None:
            self._scrolled = 0
        line = ranks.index(chosen) + by if chosen in ranks else 0
        gap = next((above for above, below in pairwise(ranks) if below != above + 1), None)
        if line in range(len(ranks)):
            choices.candidate = ranks[line]
        elif gap is not None and by > 0:  # past those that are set apart come the leaders that were not on show
            self._scrolled = choices.candidate = gap + 1
        elif (rank := clamp(chosen + by, 0, step.rest([])[0] - 1)) != chosen:
            self._scrolled = max(self._scrolled + by, 0)
            choices.candidate = rank

    def _click(self, rank: int) -> None:
        if rank == self.view.choices.candidate:
            self.action_enter()
        else:
            self._scrolled = 0 if self.view.choices.candidate is None else self._scrolled
            self.view.choices.candidate = rank

    def action_enter(self) -> None:
        view, session = self.view, self.lab.session
        if view.in_prompt:
            raise LabError("The cursor is in the prompt, which was given. Press e to edit it.")
        if view.step is None or view.choices.candidate is None:
            self.app.say("Choose another candidate with ↑ ↓, and enter forces it.")
            return
        token = self._chosen(view.step).id
        view.choices.candidate = None
        session.adopt(session.experiment.forcing(view.position - view.start, token))

    action_space = action_enter

    def _chosen(self, step: Step) -> Candidate:
        return step.candidate(int(ranked(step.logits, self._chosen_rank(step) + 1)[-1]))

    # Painting

    def _name_width(self, width: int) -> int:
        if self.view.model.is_pretrained:
            return next(size for least, size in TOKEN_WIDTHS if width >= least)
        return 2 if self.view.model.writes_characters else 9

    def _headings(self, step: Step, width: int) -> list[str]:
        """Where the room is short, the logit goes first. A second model stays, and the final odds go."""
        headings = ["logit"]
        if step.trace.penalties:
            headings.append("penal.")
        if self.view.beside_name:
            headings.append(self.view.beside_name)
        headings += ["model", "final"]
        while len(headings) > 2 and width - self._name_width(width) - FIGURE_WIDTH * len(headings) <= LEAST_BAR:
            is_second_model_next = self.view.other and headings[0] == self.view.beside_name
            headings.remove("final" if is_second_model_next else headings[0])
        return headings

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        title = f"Next {self.view.model.unit}"
        if not (step := view.step):
            return Picture(title, wrap(NOT_YET, width, "dim"))
        ranks = self._ranks(step, height)
        chosen = self._chosen_rank(step)
        headings = self._headings(step, width)
        order = ranked(step.logits, ranks[-1] + 1)
        candidates = [step.candidate(int(order[rank])) for rank in ranks]
        names = self._name_width(width) + 2
        room = width - names - FIGURE_WIDTH * len(headings) - 1
        rows = [[Span(" " * names + "".join(heading.rjust(FIGURE_WIDTH) for heading in headings), "dim")]]
        for rank, candidate in zip(ranks, candidates, strict=True):
            row = self._line(step, candidate, headings, names, room)
            rows.append(choice(row, width, self.is_chosen and rank == chosen, partial(self._click, rank)))
        rows.append(_rest_line(step, candidates, headings, width - room - 1, room))
        rows += [[]] * (height - 1 - len(rows)) + [draw_line(step, view.in_prompt, width)]
        chain = chain_text(view.run.experiment.sampler)
        status = chain, chain.replace("temperature", "temp").replace(" ", "").removesuffix("→draw")
        ghost = view.beside_name if view.intact else "model"
        legend = [Span("▇", "accent"), Span(" final ", "dim"), Span("▁", "faint"), Span(f" {ghost}", "dim")]
        return Picture(title, rows, status, self._readout(step), legend if width > 70 else "", view.step_is_stale)

    def _line(self, step: Step, candidate: Candidate, headings: list[str], names: int, room: int) -> Row:
        is_taken = candidate.id == step.id
        penalised = step.trace.penalised[candidate.id]
        intact = float(self.view.intact.probabilities[candidate.id]) if self.view.intact else None
        is_cut = candidate.cut_by not in (None, "model")
        figures = {
            "logit": (f"{candidate.logit:.2f}", "dim"),
            "penal.": (f"{penalised:.2f}", "dim" if penalised == candidate.logit else "bad"),
            self.view.beside_name: ("" if intact is None else percent(intact), "good"),
            "model": (percent(candidate.p_model), "soft"),
            "final": ("-", "faint") if is_cut else (percent(candidate.p_final), "bold" if is_taken else ""),
        }
        ink = "bold mark" if is_taken else ""
        pin = Span(self._pinned.get(candidate.id, " "), "good")
        row = [Span("▸" if is_taken else " ", ink), pin, Span(left(token_text(candidate.text), names - 2), ink)]
        row += [Span(figures[heading][0].rjust(FIGURE_WIDTH), figures[heading][1]) for heading in headings]
        ghost = candidate.p_model if intact is None else intact
        if is_cut:
            lost = "▁" * round(ghost * room)
            if lost:
                lost += " "
            why = _why_cut(step, candidate, room - len(lost))
            if len(lost + why) > room:  # the reason matters more than the bar
                lost = ""
                why = _why_cut(step, candidate, room)
            return [*row, Span(f" {lost}{why}", "faint")]
        return [*row, Span(" "), *bar_over(candidate.p_final, ghost, room, "mark" if is_taken else "accent")]

    def _readout(self, step: Step) -> Label:
        view = self.view
        chosen = self._chosen(step)
        name = quoted(chosen.text)
        model = percent(chosen.p_model)
        final = percent(chosen.p_final)
        if view.choices.candidate is not None and chosen.id not in (step.id, *self._pinned) and not view.in_prompt:
            return f"Enter forces {name}; the text goes on from it.", f"Enter forces {name}."
        if view.pin:
            return self._pin_readout(step, view.pin)
        if view.intact:
            nats = f"{view.intact.divergence:.3f}"
            whom = f"to {view.other.name}" if view.other else "from the intact model"
            return f"KL divergence {whom}: {nats} nats.", f"KL {whom}: {nats}", f"KL divergence: {nats}"
        if penalty := _penalty_on_leader(step):
            return penalty
        if chosen.cut_by:
            return f"{name} had {model}, and {chosen.cut_by} cuts it."
        return f"{name}: {model} from the model, {final} in the draw.", f"{name}: {model} becomes {final}."

    def _pin_readout(self, step: Step, pin: Target) -> Label:
        intact = self.view.intact
        if pin.versus is None:
            figure = f"{percent(step.candidate(pin.token).p_model)}, rank {rank_of(step.logits, pin.token):,}"
            was = f"; {self.view.beside_name} {percent(float(intact.probabilities[pin.token]))}" if intact else ""
        else:
            figure = f"{pin.measure(step.logits):+.2f}"
            was = f"; {self.view.beside_name} {pin.measure(intact.logits):+.2f}" if intact else ""
        return f"Pinned {self.followed_name}: {figure}{was}. F changes it.", f"◆ {self.followed_name}: {figure}{was}"

    def explanation(self) -> str:
        view = self.view
        if not (step := view.step):
            return NOT_YET
        own = step.candidate(step.id)
        unit = view.model.unit
        scores = (
            f"The model gives every possible next {unit} a score, its logit. {self.token_name} got {own.logit:.2f}, "
            f"which softmax turns into {percent(own.p_model)} (model). The sampler's knobs make that "
            f"{percent(own.p_final)} (final), and cut some candidates out."
        )
        if view.intact:
            beside = f"Other is {view.other.name}" if view.other else "Intact is the model with no edits"
            return (
                f"{scores} {beside}. KL divergence, {view.intact.divergence:.3f}, is how far the two sets of odds lie "
                "apart; 0 would be not at all."
            )
        if view.in_prompt or step.forced or "greedy" in step.trace.stages:
            return f"{scores} Nothing was drawn at random here. ↓ and enter force another {unit} of the answer."
        return (
            f"{scores} The last row lays the final odds end to end, and a random number, {step.u:.2f}, picks one. "
            f"↓ and enter force another {unit}."
        )


def _why_cut(step: Step, candidate: Candidate, room: int) -> str:
    wordings = [f"cut by {candidate.cut_by}", str(candidate.cut_by)]
    if penalties := "+".join(step.trace.penalties_on(candidate.id)):
        wordings = [f"{penalties} penalty, then {wordings[0]}", f"{penalties} penalty", penalties]
    return next((wording for wording in wordings if len(wording) <= room), wordings[-1])


def _penalty_on_leader(step: Step) -> tuple[str, ...]:
    leader = step.top(1)[0]
    if not (penalties := " and ".join(step.trace.penalties_on(leader.id))):
        return ()
    change = f"{quoted(leader.text)} from {leader.logit:.2f} to {step.trace.penalised[leader.id]:.2f}."
    return f"The {penalties} penalty takes {change}", f"{penalties}: {change}"


def _rest_line(step: Step, listed: list[Candidate], headings: list[str], width: int, room: int) -> Row:
    count, p_model, p_final = step.rest(listed)
    if not count:
        return []
    texts = [percent(p_model), *([percent(p_final) if p_final else "-"] if "final" in headings else [])]
    figures = "".join(text.rjust(FIGURE_WIDTH) for text in texts)
    label = f"  {count:,} more"
    label = left(label if len(label + figures) <= width else "  rest", width - len(figures))
    return [Span(f"{label}{figures} ", "dim"), *bar_over(p_final, p_model, room, "dim")]
