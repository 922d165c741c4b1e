"""The bars' last row: the survivors' probabilities laid end to end, and where the random number fell."""

from rich.cells import cell_len

from ....engine.generation.run import Step
from ...drawing.marks import divide
from ...drawing.rows import Row, Span, split, width_of
from ...text import quoted, reserving, token_text

MOST_SURVIVORS = 24
MARGINS = len("draw 0.00 ┤")


def draw_line(step: Step, was_given: bool, width: int) -> Row:
    if was_given:
        return [Span("This token was given, not drawn.", "dim")]
    if step.forced:
        drawn = quoted(step.model.label(step.trace.drawn))
        return [Span("forced", "mark bold"), Span(f": the draw gave {drawn}. x releases.", "dim")]
    if "greedy" in step.trace.stages:
        return [Span("Greedy: the leader wins, no draw.", "dim")]
    room = width - MARGINS
    survivors = step.trace.survivors(MOST_SURVIVORS)
    arrow = min(int(step.u * room), room - 1)
    line: Row = []
    for (token, _), cells in zip(survivors, divide([p for _, p in survivors], room), strict=True):
        if cells:
            name = token_text(step.model.label(token))
            rule, ink = ("━", "accent") if token == step.id else ("─", "faint")
            line.append(Span("┼" + _stretch(reserving(name), rule, cells - 1, arrow - width_of(line) - 1), ink))
    line.append(Span("╌" * (room - width_of(line)), "faint"))
    line = [*split(line, arrow)[0], Span("▲", "mark bold"), *split(line, arrow + 1)[1]]
    return [Span("draw ", "dim"), Span(f"{min(step.u, 0.99):.2f} ", "mark"), *line, Span("┤", "faint")]


def _stretch(name: str, rule: str, cells: int, arrow: int) -> str:
    """The name stands in the middle, or beside the arrow if that is in the way."""
    spare = cells - cell_len(name)
    for start in (spare // 2, arrow + 1, arrow - cell_len(name)):
        if 0 <= start <= spare and not start <= arrow < start + cell_len(name):
            return rule * start + name + rule * (spare - start)
    return rule * cells
