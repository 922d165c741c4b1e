"""The bars: from logits to probabilities to the draw, for the step at the cursor."""

from functools import partial

from rich.cells import cell_len

from ...engine.generation.run import Candidate, Step
from ...engine.models.bigram import Bigram
from ..drawing.frames import Pane
from ..drawing.marks import bar_over, divide
from ..drawing.rows import Row, Span, choice, overlay, width_of, wrap
from ..knobs import chain_text
from ..text import counted, left, percent, quoted, reserving, token_text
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
        return [Span("Greedy: the leader wins, no draw.", "dim")]
    room, survivors = width - 11, step.trace.survivors(24)
    line: Row = []
    arrow = min(int(step.u * room), room - 1)
    for (token, _), cells in zip(survivors, divide([p for _, p in survivors], room), strict=True):
        name, rule = reserving(token_text(view.model.label(token))), "━" if token == step.id else "─"
        spare, own_arrow = cells - 1 - cell_len(name), arrow - width_of(line) - 1
        # The name stands in the middle of its stretch, or beside the arrow if that is in the way.
        places = (at for at in (spare // 2, own_arrow + 1, own_arrow - cell_len(name)) if 0 <= at <= spare)
        at = next((at for at in places if not at <= own_arrow < at + cell_len(name)), None)
        inside = rule * (cells - 1) if at is None else rule * at + name + rule * (spare - at)
        line.append(Span(f"┼{inside}" * bool(cells), "accent" if token == step.id else "faint"))
    line.append(Span("╌" * (room - width_of(line)), "faint"))
    line = overlay([line], [[Span("▲", "mark bold")]], arrow, 0)[0]
    return [Span("draw ", "dim"), Span(f"{min(step.u, 0.99):.2f} ", "mark"), *line, Span("┤", "faint")]


def _readout(view: View, step: Step, chosen: Candidate) -> tuple[str, ...]:
    name, model, final = quoted(chosen.text), percent(chosen.p_model), percent(chosen.p_final)
    if view.choices.candidate is not None and chosen.id != step.id and not view.in_prompt:
        return f"Enter forces {name}; the text goes on from it.", f"Enter forces {name}."
    if view.intact:
        nats = f"{view.intact.divergence:.3f}"
        return f"KL divergence from the intact model: {nats} nats.", f"KL from the intact model: {nats}"
    if chosen.cut_by:
        return (f"{name} had {model}, and {chosen.cut_by} cuts it.",)
    return f"{name}: {model} from the model, {final} in the draw.", f"{name}: {model} becomes {final}."


def bars_pane(view: View, focused: bool, width: int, height: int) -> Pane:
    step, title = view.step, f"Next {view.model.unit}"
    if step is None:
        return Pane(title, wrap("The scores appear with the first token of the answer.", width, "dim"))
    candidates, shown, chosen = listed(view, step, max(height - 3, 1))
    in_view = candidates[shown.start : shown.stop]
    name = {"character": 2, "word": 9}.get(view.model.unit, 8 if width < 44 else 10 if width < 70 else 16)
    has_intact = bool(view.run.experiment.edits)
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
        space, tail = name + 2 + 7 * (len(headings) - 2), f"  {count:,} more"
        label = left(tail if len(tail) <= space else "  rest", space)
        figures = f"{percent(p_model):>7}{percent(p_final) if p_final else '-':>7} "
        rows.append([Span(label + figures, "dim"), *bar_over(p_final, p_model, room, "dim")])
    rows += [[]] * (height - 1 - len(rows)) + [_draw_line(view, step, width)]
    chain = chain_text(view.run.experiment.sampler)
    status = chain, chain.replace("temperature", "temp").replace(" ", "").removesuffix("→draw")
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
