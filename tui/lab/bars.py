"""The bars: from logits to probabilities to the draw, for the step at the cursor."""

from functools import partial

from rich.cells import cell_len

from ...engine.generation.run import Candidate, Step
from ...engine.models.bigram import Bigram
from ..drawing.frames import Pane
from ..drawing.marks import bar_over, divide
from ..drawing.rows import Row, Span, choice, overlay, wrap
from ..knobs import chain_text
from ..text import counted, left, percent, quoted, token_text
from .view import View


def listed(view: View, step: Step, room: int) -> tuple[list[Candidate], range, int]:
    """The candidates down to the chosen line, which of them are in view, and the chosen one."""
    chosen = view.choices.candidate
    candidates = step.top(max(room, (chosen or 0) + 1))
    if chosen is None:
        if len(candidates) > room:  # the token taken lies further down: it gets the last line
            del candidates[room - 1]
        chosen = next(at for at, candidate in enumerate(candidates) if candidate.id == step.id)
    chosen = min(chosen, len(candidates) - 1)
    first = max(0, chosen + 1 - room)
    return candidates, range(first, min(first + room, len(candidates))), chosen


def _draw_line(view: View, step: Step, width: int) -> Row:
    if view.in_prompt:
        return [Span("This token was given, not drawn.", "dim")]
    if step.forced:
        return [
            Span("forced", "mark bold"),
            Span(f": the draw gave {quoted(view.model.label(step.trace.drawn))}. x releases.", "dim"),
        ]
    if "greedy" in step.trace.stages:
        return [Span("Greedy: the leader is taken, with no draw.", "dim")]
    room, survivors = width - 11, step.trace.survivors(24)
    line: Row = []
    for (token, _), cells in zip(survivors, divide([p for _, p in survivors], room), strict=True):
        name = token_text(view.model.label(token))
        inside = name if cell_len(name) < cells - 1 else ""
        rule = "━" if token == step.id else "─"
        text = ("┼" + inside + rule * (cells - 1 - cell_len(inside))) if cells else ""
        line.append(Span(text, "accent" if token == step.id else "faint"))
    line.append(Span("╌" * (room - sum(span.width for span in line)), "faint"))
    line = overlay([line], [[Span("▲", "mark bold")]], min(int(step.trace.u * room), room - 1), 0)[0]
    return [Span("draw ", "dim"), Span(f"{min(step.trace.u, 0.99):.2f} ", "mark"), *line, Span("┤", "faint")]


def _readout(view: View, step: Step, chosen: Candidate) -> str:
    name = quoted(chosen.text)
    if view.choices.candidate is not None and chosen.id != step.id and not view.in_prompt:
        return f"Enter forces {name}; the text goes on from it."
    if view.intact:
        return f"KL from the intact model: {view.intact.divergence:.3f} nats."
    if chosen.cut_by:
        return f"{name} had {percent(chosen.p_model)}, and {chosen.cut_by} cuts it."
    return f"{name}: {percent(chosen.p_model)} from the model, {percent(chosen.p_final)} in the draw."


def bars_pane(view: View, focused: bool, width: int, height: int) -> Pane:
    step, title = view.step, f"Next {view.model.unit}"
    if step is None:
        return Pane(title, wrap("The scores appear with the first token of the answer.", width, "dim"))
    candidates, shown, chosen = listed(view, step, max(height - 3, 1))
    in_view = candidates[shown.start : shown.stop]
    name = {"character": 2, "word": 9}.get(view.model.unit, 10 if width < 70 else 16)
    has_intact = bool(view.run.experiment.off)
    has_logit = width - name - 7 * (3 + has_intact) > 10
    headings = ["logit"] * has_logit + ["intact"] * has_intact + ["model", "final"]
    room = width - name - 3 - 7 * len(headings)
    rows: list[Row] = [[Span(" " * (name + 2) + "".join(heading.rjust(7) for heading in headings), "dim")]]
    for at, c in zip(shown, in_view, strict=True):
        taken, was = c.id == step.id, float(view.intact.probabilities[c.id]) if view.intact else None
        row = [Span("▸ " if taken else "  ", "mark"), Span(left(token_text(c.text), name), "bold mark" * taken)]
        row += [Span(f"{c.logit:7.2f}", "dim")] * has_logit
        row += [Span(("" if was is None else percent(was)).rjust(7), "good")] * has_intact
        row += [Span(percent(c.p_model).rjust(7), "soft")]
        if c.cut_by and c.cut_by != "model":
            row += [Span("-".rjust(7), "faint"), Span(f" {'cut by ' * (room >= len(c.cut_by) + 7)}{c.cut_by}", "faint")]
        else:
            row += [Span(f"{percent(c.p_final):>7} ", "bold" * taken)]
            row += bar_over(c.p_final, c.p_model if was is None else was, room, "mark" if taken else "accent")
        rows.append(choice(row, width, focused and at == chosen, partial(view.clicks.candidate, at)))
    count, p_model, p_final = step.rest(in_view)
    if count:
        label = left(f"  {count:,} more", name + 2 + 7 * (len(headings) - 2))
        figures = f"{percent(p_model):>7}{percent(p_final) if p_final else '-':>7} "
        rows.append([Span(label + figures, "dim"), *bar_over(p_final, p_model, room, "dim")])
    rows += [[]] * (height - 1 - len(rows)) + [_draw_line(view, step, width)]
    status = chain_text(view.run.experiment.sampler)
    return Pane(title, rows, status, _readout(view, step, candidates[chosen]), view.step_is_stale)


def counts_pane(view: View, model: Bigram, width: int, height: int) -> Pane:
    """A bigram model has no attention. This is all that it has."""
    if not view.run.steps:
        return Pane("Counts", [])
    word = view.tokens[view.position - 1]
    counts = model.followers[word]
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    size, taken = 24, view.tokens[view.position]
    rows: list[Row] = [[] for _ in range(height)]
    for at, (token, count) in enumerate(ranked[: height * (width // size)]):
        ink = "mark" if token == taken else "accent"
        dots = "●" * round(count * min(1, 8 / ranked[0][1]))
        rows[at % height] += [Span(left(model.words[token], 10)), Span(f"{count:4} ", "dim"), Span(dots.ljust(9), ink)]
    name = quoted(model.words[word])
    readout = f"{counted(counts.total(), 'pair')} begin with {name}. It sees one word back, so it needs no attention."
    return Pane(f"Counts · what follows {name}", rows, counted(len(counts), "word"), readout)
