"""The Stream pane: the prompt and the answer, token by token."""

import math
from bisect import bisect
from functools import partial
from os.path import commonprefix

from ....engine.generation.run import Run
from ....engine.models.prediction import shared_length
from ...bindings import pane_bindings
from ...drawing.inks import ROLE_INKS, doubt, tint
from ...drawing.marks import progress
from ...drawing.picture import Label, Picture, more
from ...drawing.rows import Row, Span, clamp, window
from ...state.lab import Lab
from ...state.lab_view import DIVERGENCE
from ...text import percent
from ...wording import edits_of, held_back_remark, how_it_stopped, unlearnt_remark
from .pane import NOT_YET, LabPane
from .text_layout import Line, TextLayout, markup_of, turn_starts

SURE = 0.99
ROLE_WIDTH = 10
ATTENTION_PANES = ("strips", "gaze", "matrix")  # while one of these has the focus, the text shows attention


class Stream(LabPane):
    BINDINGS = pane_bindings("Lab", {"left right up down": "move", "j": "jump", "c": "colour", "s": "stop/go on"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("stream", lab)
        self._text = TextLayout()
        self._markup: set[int] = set()
        self.focused_pane = ""

    def _text_lines(self, width: int) -> list[Line]:
        return self._text.lines(self.view.run, width - ROLE_WIDTH if self.view.turns else width)

    def _margin(self, line: Line, is_top: bool, starts: dict[int, str]) -> Row:
        """In a conversation: whose turn it is."""
        if not (starts and line):
            return []
        start = max(at for at in starts if at <= line[0][0])
        name = starts[start] if is_top or start == line[0][0] else ""
        return [Span(name.rjust(ROLE_WIDTH - 1) + "▏", ROLE_INKS[starts[start]])]

    def wanted_height(self, width: int) -> int:
        return len(self._text_lines(width)) + 1

    def action_down(self, by: int) -> None:
        lines = self._text_lines(self.size.width)
        if starts := sorted({line[0][0] for line in lines if line}):
            self.lab.go_to(starts[clamp(bisect(starts, self.view.position) - 1 + by, 0, len(starts) - 1)])

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        lines = self._text_lines(width)
        pieces = self._text.pieces(view.run)
        # A token that holds only a part of a character has no cell, so the cursor sits on the whole character.
        cursor = next((at for at in range(view.position, len(pieces)) if pieces[at]), -1) if view.run.steps else -1
        follow = len(pieces) - 1 if cursor < 0 or (view.writing and view.choices.cursor == 0) else cursor
        own = next((index for index, line in enumerate(lines) if line and line[-1][0] >= follow), len(lines) - 1)

        note, is_news = self.note(width)
        room = height - 1 if is_news or len(lines) < height else height
        lines_above = 1 if room > 2 and own > 0 else 0  # in the answer, the cursor's line stands near the top
        middle = own if view.in_prompt else own + (room - 1) // 2 - lines_above
        shown = window(len(lines), room, middle)
        marks = self._marks(cursor)
        starts = turn_starts(view.run, pieces)
        self._markup = markup_of(view.run)
        rows = [
            self._margin(lines[index], index == shown.start, starts)
            + [
                Span(text, marks.get(position) or self._ink(position, text), partial(self.lab.go_to, position))
                for position, text in lines[index]
                if position < view.end and text
            ]
            for index in shown
        ]
        rows += [[]] * (height - 1 - len(rows)) + [note]
        title = f"Stream · {place[-1]} lines" if (place := more(shown, len(lines))) else "Stream"
        return Picture(title, rows, self._status(), self._readout(), self._legend())

    # Colours

    @property
    def _colouring(self) -> str:
        return "attention" if self.focused_pane in ATTENTION_PANES else self.view.choices.colour

    def _marks(self, cursor: int) -> dict[int, str]:
        view = self.view
        marks = {}
        if view.before:
            parted = view.start + shared_length(view.run.ids, view.before.ids)
            marks[parted] = f"{self._ink(parted, '')} bold" if parted < len(view.tokens) else ""
        if self._colouring != "nothing" and (target := view.looks_at(view.choices.head, view.position)):
            marks[target[0]] = "target"
        return marks | {cursor: "cursor"}

    def _ink(self, position: int, text: str) -> str:
        view = self.view
        step, loop = position - view.start, view.run.loop
        inks = []
        if text == "↵" or position in self._markup:
            inks.append("faint")
        elif step < 0:
            inks.append("soft" if view.turns else "dim")
        inks.append(self._colour(position))
        if loop and loop.start <= step < loop.stop:
            inks.append("under")
        if step >= 0 and view.run.steps[step].forced:
            inks.append("tab")
        if any(position in hidden.positions for hidden in view.run.experiment.edits.hidden):
            inks.append("faint struck")
        return " ".join(inks)

    def _colour(self, position: int) -> str:
        view = self.view
        if self._colouring == "attention":
            row = view.weights(view.choices.head, view.position)
            return "" if row is None or position >= len(row) else tint(math.sqrt(row[position]))
        if self._colouring == DIVERGENCE:
            if not (view.diff and 0 < position < len(view.diff.ids)):
                return ""
            return doubt(math.sqrt(min(view.diff.kl[position - 1] / self._largest_kl, 1)))
        if position >= view.start:
            p, bits = view.run.steps[position - view.start].odds
        elif view.scores and position:
            p = math.exp(view.scores.log_p[position - 1])
            bits = float(view.scores.bits[position - 1])
        else:
            return ""
        if self._colouring == "probability":
            bits = -math.log2(max(p, 1e-30))
        return "" if self._colouring == "nothing" else doubt(bits / self._full_bits)

    @property
    def _largest_kl(self) -> float:
        diff, places = self.view.diff, self.view.largest_changes
        return min(max(float(diff.kl[places[0] - 1]), 0.01), 10) if diff and places else 1

    @property
    def _full_bits(self) -> float:
        """Among tens of thousands of tokens a surprise is the rule, so the scale grows with the vocabulary."""
        model = self.view.model
        return math.log2(max(model.vocabulary, 4)) * (0.75 if model.is_pretrained else 0.5)

    def _legend(self) -> Label:
        view = self.view
        target = [Span(f"{view.choices.head} looks here", "target")] if view.model.heads else []
        if self._colouring == "attention":
            steps = [Span(f" {weight:.0%} ", tint(math.sqrt(weight))) for weight in (0.02, 0.1, 0.3, 0.6)]
            return ([*steps, Span(" "), *target], target) if target else "no attention to show"
        if self._colouring == "nothing":
            return ""
        words = {"probability": ("likely", "unlikely"), "entropy": ("sure", "unsure")}.get(
            self._colouring, ("same", f"KL {self._largest_kl:.2g}")
        )
        scale = [Span(words[0]), Span("→", doubt(0.4)), Span(words[1], doubt(0.9))]
        return [*scale, Span(", ", "dim"), *target] if target else scale, scale

    # Words

    def note(self, width: int) -> tuple[Row, bool]:
        """The last row, and whether it matters enough to take the place of a line of text."""
        view, run = self.view, self.view.run
        if view.writing and not run.steps:
            return [Span("reading the prompt  ", "dim"), *progress(run.progress, 20)], True
        if not run.stop or view.choices.revealed is not None:
            return [], view.before is not None
        if remark := unlearnt_remark(run) or held_back_remark(run):
            return [Span(remark, "mark")], True
        if view.before is None:
            return [Span(_suggestion(run), "faint")], False
        if view.before.text == run.text:
            return [Span("same answer: ", "accent"), Span(_why_same(run, view.before), "dim")], True
        return _earlier_answer(run, view.before, width), True

    def _status(self) -> Row:
        view = self.view
        run = self.view.run
        experiment = self.view.run.experiment
        words = [f"seed {experiment.seed}"]
        if experiment.chat:
            words.append("chat")
        elif run.prompt_ids[0] == view.model.start_token:
            words.append("start token")
        if experiment.forced:
            words.append(f"{len(experiment.forced)} forced")
        words = [f"perplexity {view.scores.perplexity:,.1f}"] if view.scores else words + edits_of(experiment)
        row = [Span(" · ".join([*words, ""]), "dim")]
        if run.loop:
            row += [Span("loops" if run.loop.is_exact else "nearly loops", "bad under"), Span(" · ", "dim")]
        if view.writing:
            return [*row, Span("writing… s stops", "accent")]
        row.append(Span(how_it_stopped(run), "dim"))
        if run.stop in ("limit", None):
            return [*row, Span(" · s goes on", "accent")]
        return [*row, Span(" · R replies", "accent")] if view.turns else row

    def _readout(self) -> Label:
        view = self.view
        if not view.step or view.step_is_stale:
            return ""
        where = f"Prompt {view.model.unit} {view.position}" if view.in_prompt else f"Step {view.position - view.start}"
        brief = f"{where}: {self.token_name} had {percent(view.step.odds.p_model)}"
        if view.diff and view.position < len(view.diff.ids):
            other = percent(view.diff.p_other[view.position - 1])
            nats = view.diff.kl[view.position - 1]
            return f"{brief}, and {other} from the other; KL {nats:.2f}.", f"{brief}, other {other}."
        if view.scores and view.in_prompt:
            brief += f", rank {view.scores.rank[view.position - 1]:,}"
        whole = f"{brief}, entropy {view.step.odds.bits:.1f} bits"
        return f"{whole}.", whole, whole.replace(" had ", " "), f"{brief}."

    def explanation(self) -> str:
        view = self.view
        if not view.step:
            return NOT_YET
        unit, (p, bits) = view.model.unit, view.step.odds
        colour = {
            "probability": "Warm colours mark what it found unlikely.",
            "entropy": "Warm colours mark where it was unsure.",
            DIVERGENCE: "Warm colours mark where the second model's odds differ most.",
            "attention": f"Blue shows where head {view.choices.head} looked.",
        }.get(view.choices.colour, "")
        return (
            f"The model is given the grey text, and writes the rest one {unit} at a time. It gave {self.token_name} "
            f"{percent(p)}. Entropy is how unsure it was: {bits:.1f} bits is like choosing among {2**bits:,.1f} "
            f"equal options. {colour} The seed, {view.run.experiment.seed}, fixes the random draws: the same seed "
            "gives the same text, and r takes another."
        )


def _suggestion(run: Run) -> str:
    if run.experiment.encoded.turns:
        return "R replies, V lists the turns, and i shows the exact ids."
    if run.experiment.sampler.temperature == 0:
        return "Temperature 0 always takes the leader. T adds heat."
    if run.chance > SURE:
        return "Every step is all but certain. T adds heat; n is the next prompt."
    heads = ", or 1 to switch a head off" if run.experiment.model.heads else ""
    return f"Press r for another answer, T for more heat{heads}."


def _why_same(run: Run, before: Run) -> str:
    now, then = run.experiment, before.experiment
    if now.seed != then.seed and now.sampler == then.sampler:
        if now.sampler.temperature == 0:
            return "temperature 0 is greedy, and ignores the seed. Raise it with T."
        if 0 < now.sampler.xtc < 1:  # its coin changes the chances from seed to seed
            return "this seed made the same choices. Press r again."
        if run.chance > SURE:
            return f"it is {percent(run.chance)} certain here. Raise the temperature with T."
        return f"this one has a {percent(run.chance)} chance. Press r again."
    if now.edits != then.edits:
        return "the odds moved, but no choice changed."
    return "every draw still lands on the same token." if now.sampler != then.sampler else "no choice changed."


def _earlier_answer(run: Run, before: Run, width: int) -> Row:
    shared = len(commonprefix([before.text, run.text]))
    same = before.text[:shared].lstrip()
    rest = before.text[shared:].rstrip("\n")
    if len(same) >= width // 3:
        same = f"…{same[-width // 3 :]}"
    rest = rest if same else rest.lstrip()
    rest = rest or (" (it ended there)" if before.stop == "end" else " (it was cut there)")
    return [Span("before: ", "faint"), Span(same, "faint"), Span(rest[:width], "soft")]
