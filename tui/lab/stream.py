"""The Stream pane: the prompt and the answer, token by token."""

import math
from bisect import bisect
from functools import lru_cache, partial
from os.path import commonprefix

from rich.cells import cell_len, chop_cells

from ...engine.generation.run import Run
from ...engine.models.prediction import shared_length
from ..drawing.frames import Pane, more
from ..drawing.inks import doubt, tint
from ..drawing.marks import progress
from ..drawing.rows import Row, Span, clamp, window
from ..text import clip, counted, left, percent, quoted, reserving, token_text, visible
from ..wording import edits_of, how_it_stopped
from .view import View

Line = list[tuple[int, str]]  # positions, each with its text
SURE = 0.99


@lru_cache(maxsize=2)
def _pieces(run: Run) -> list[str]:
    model = run.experiment.model
    pieces = [*map(model.stream_decoder(()), run.prompt_ids), *(step.text for step in run.steps)]
    if run.stop == "end" and not pieces[-1]:
        pieces[-1] = model.label(run.ids[-1])
    return pieces


def _has_room(line: Line, width: int) -> bool:
    """For one more ↵. Blank lines would use up a small pane, so their signs join the line above."""
    return sum(cell_len(text) for _, text in line) < width


@lru_cache(maxsize=2)
def lay_out(run: Run, width: int) -> list[Line]:
    lines: list[Line] = [[]]
    used, pieces = 0, _pieces(run)
    for position, piece in enumerate(pieces):
        if piece == " " and used + len("".join(pieces[position + 1 : position + 16]).partition(" ")[0]) >= width:
            used = width  # the next word is spelt in letters, and would not fit
        for part in piece.replace("\n", "\n\0").split("\0") if "\n" in piece else [piece]:
            text = reserving(visible(part, attached=used > 0))
            for chunk in chop_cells(text, width) if len(text) > width // 2 else [text]:
                joins = not chunk or (chunk == "↵" and _has_room(lines[-1], width))
                if used + cell_len(chunk) > width and not joins:
                    lines.append([])
                    used = 0
                lines[-1].append((position, chunk))
                used += cell_len(chunk)
            if part.endswith("\n"):
                used = width + 1 if position < len(pieces) - 1 else used
    return [line for line in lines if any(text for _, text in line)] or [[]]


def line_away(view: View, width: int, by: int) -> int:
    """The first position of a line above or below the cursor's."""
    starts = sorted({line[0][0] for line in lay_out(view.run, width) if line})
    return starts[clamp(bisect(starts, view.position) - 1 + by, 0, len(starts) - 1)] if starts else 1


def forget_layouts() -> None:
    _pieces.cache_clear()
    lay_out.cache_clear()


def _tint(view: View, position: int) -> str:
    colour = view.choices.colour
    if colour == "attention":
        row = view.weights(view.choices.head, view.position) if view.model.heads else None
        return "" if row is None or position >= len(row) else tint(math.sqrt(row[position] / row.max()))
    if position >= view.start:
        odds = view.run.steps[position - view.start].odds
        p, bits = odds.p_model, odds.bits
    elif view.scores and position:
        p, bits = math.exp(view.scores.log_p[position - 1]), float(view.scores.bits[position - 1])
    else:
        return ""
    # Among tens of thousands of tokens a surprise is the rule, so the scale grows with the vocabulary.
    full = math.log2(max(view.model.vocabulary, 4)) * (0.75 if view.model.unit == "token" else 0.5)
    return "" if colour == "nothing" else doubt((-math.log2(max(p, 1e-30)) if colour == "probability" else bits) / full)


def _ink(view: View, position: int, text: str, cursor: int) -> str:
    if position == cursor:
        return "cursor"
    step, loop = position - view.start, view.run.loop
    inks = ["faint" if text == "↵" else "dim" if step < 0 else "", _tint(view, position)]
    if step >= 0 and loop and loop.start <= step < loop.stop:
        inks.append("under")
    if step >= 0 and view.run.steps[step].forced:
        inks.append("tab")
    return " ".join(inks)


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


def _comparison(view: View, width: int) -> Row:
    run, before = view.run, view.before
    if not run.stop or view.choices.revealed is not None:
        return []
    if before is None:
        if run.experiment.sampler.temperature == 0:
            return [Span("Temperature 0 always takes the leader. T adds heat.", "faint")]
        if run.chance > SURE:
            return [Span("Every step is all but certain. T adds heat; n is the next prompt.", "faint")]
        heads = ", or 1 to switch a head off" if view.model.heads else ""
        return [Span(f"Press r for another answer, T for more heat{heads}.", "faint")]
    if before.text == run.text:
        return [Span("same answer: ", "accent"), Span(_why_same(run, before), "dim")]
    shared = len(commonprefix([before.text, run.text]))
    same, rest = before.text[:shared].lstrip(), before.text[shared:].rstrip("\n")
    same = same if len(same) < width // 3 else f"…{same[-width // 3 :]}"
    rest = rest if same else rest.lstrip()
    rest = rest or (" (it ended there)" if before.stop == "end" else " (it was cut there)")
    return [Span("before: ", "faint"), Span(same, "faint"), Span(rest[:width], "soft")]


def _status(view: View) -> Row:
    run, experiment = view.run, view.run.experiment
    words = [f"seed {experiment.seed}", *(["chat"] * experiment.chat)]
    words += ["start token"] * (run.prompt_ids[0] == view.model.start_token and not experiment.chat)
    words += [f"{len(experiment.forced)} forced"] * bool(experiment.forced)
    words += edits_of(experiment)
    words = [f"perplexity {view.scores.perplexity:,.1f}"] if view.scores else words
    row = [Span(" · ".join([*words, ""]), "dim")]
    if run.loop:
        row += [Span("loops", "bad under"), Span(" · ", "dim")]
    if view.writing:
        return [*row, Span("writing… s stops", "accent")]
    return [*row, Span(how_it_stopped(run), "dim"), Span(" · s goes on" * (run.stop in ("limit", None)), "accent")]


def _readout(view: View) -> str:
    if not view.step or view.step_is_stale:
        return ""
    odds, unit, colour = view.step.odds, view.model.unit, view.choices.colour
    where = f"Prompt {unit} {view.position}" if view.in_prompt else f"Step {view.position - view.start}"
    text = f"{where}: {quoted(view.label(view.position))} had {percent(odds.p_model)}, entropy {odds.bits:.1f} bits."
    if view.scores and view.in_prompt:
        return f"{text[:-1]}, rank {view.scores.rank[view.position - 1]:,}."
    shading = {"probability": "surprise", "attention": f"{view.choices.head}'s attention"}.get(colour, colour)
    return text if colour == "nothing" else f"{text} Colour: {shading}."


def stream_pane(view: View, width: int, height: int) -> Pane:
    lines, pieces = lay_out(view.run, width), _pieces(view.run)
    # A token that holds only a part of a character has no cell, so the cursor sits on the whole character.
    cursor = next((at for at in range(view.position, len(pieces)) if pieces[at]), -1) if view.run.steps else -1
    follow = len(pieces) - 1 if cursor < 0 or (view.writing and view.choices.cursor == 0) else cursor
    own = next((index for index, line in enumerate(lines) if line and line[-1][0] >= follow), len(lines) - 1)
    last = _comparison(view, width)
    if view.writing and not view.run.steps:
        last = [Span("reading the prompt  ", "dim"), *progress(view.run.progress, 20)]
    room = height - 1 if len(lines) < height or view.before or not view.run.steps else height
    shown = window(len(lines), room, own if view.in_prompt else own + (room - 1) // 2 - (room > 2 and own > 0))
    parted = view.start + shared_length(view.run.ids, view.before.ids) if view.before else len(pieces)
    rows: list[Row] = [
        [
            Span(text, _ink(view, at, text, cursor) + " bold" * (at == parted), partial(view.clicks.position, at))
            for at, text in lines[index]
            if at < view.end and text
        ]
        for index in shown
    ]
    title = " ".join(filter(None, ["Stream", more(shown, len(lines))]))
    return Pane(title, rows + [[]] * (height > len(rows) + 2) + [last], _status(view), _readout(view))


def tokens_pane(view: View, width: int, height: int) -> Pane:
    """Each token over its id."""
    lines: list[list[tuple[int, str, int]]] = [[]]
    used, own = 0, 0
    for position, token in enumerate(view.tokens):
        text = clip(reserving(token_text(view.model.label(token))), 24)
        size = max(cell_len(text), len(str(token))) + 1
        if used + size > width or position == view.start:
            lines.append([])
            used = 0
        lines[-1].append((position, text, size))
        used, own = used + size, len(lines) - 1 if position == view.position else own
    shown = window(len(lines), height // 2, own)
    rows: list[Row] = []
    for line in (lines[index] for index in shown):
        labels: Row = []
        for at, text, size in line:
            ink = "cursor" if at == view.position else "band" if at < view.start else "band accent"
            labels += [Span(left(text, size - 1), ink, partial(view.clicks.position, at)), Span(" ")]
        rows += [labels, [Span(str(view.tokens[at]).ljust(size), "dim") for at, _, size in line]]
    fed = f"{counted(view.start, 'token')} fed in, {len(view.run.steps):,} written"
    fed += f"; the window holds {view.model.context:,}."
    return Pane("Tokens and ids", rows, more(shown, len(lines)), fed)
