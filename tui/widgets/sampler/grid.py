"""The same prompt under several settings and seeds."""

from functools import partial

from ....engine.generation.batch import Answer
from ....engine.generation.loops import find_loop
from ....engine.sampling.settings import Sampler
from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, beside, choice, clamp, exactly, fit, window, wrap
from ...reports.commands import command_for
from ...reports.report import Report
from ...state.bench import Bench, Cell
from ...text import clip, counted, visible
from .pane import BenchPane

TITLE = "Settings by seeds"
SEEDS, TALLEST_CELL = 3, 6


class Grid(BenchPane):
    BINDINGS = pane_bindings(
        "Sampler",
        {"left right up down": "move", "enter": "open in the Lab", "g": "back", "a": "add row", "x": "remove row"},
    )

    def __init__(self, bench: Bench) -> None:
        super().__init__("grid", bench)
        self.cell: Cell = (0, 0)

    def action_across(self, by: int) -> None:
        self.cell = self.cell[0], clamp(self.cell[1] + by, 0, SEEDS - 1)

    def action_down(self, by: int) -> None:
        self.cell = clamp(self.cell[0] + by, 0, len(self.bench.settings) - 1), self.cell[1]

    def action_enter(self) -> None:
        self.app.workbench.open_in_lab(self.bench.experiments[self.cell[0]][self.cell[1]])

    def _click(self, cell: Cell) -> None:
        if cell == self.cell:
            self.action_enter()
        self.cell = cell

    def paint(self, width: int, height: int) -> Picture:
        experiments = self.bench.experiments
        answers = self.bench.answers
        if self.bench.grid_error or not experiments:
            return Picture(TITLE, wrap(self.bench.grid_error or "", width, "bad"))
        label = 12 if width < 100 else 18
        size = (width - label) // SEEDS
        tall = clamp(height // len(experiments), 2, TALLEST_CELL)
        lines = tall - 1 if tall > 2 else tall  # the last is a rule
        rows = [[Span(" " * label), *(Span(f" seed {each.seed}".ljust(size), "dim") for each in experiments[0])]]
        shown = window(len(experiments), (height - 1 + tall - lines) // tall, self.cell[0])
        for row in shown:
            setting = str(experiments[row][0].sampler).replace("temperature", "temp." if width < 100 else "temperature")
            names = [
                fit(name, label) for name in exactly([[Span(part, "accent")] for part in setting.split(", ")], lines)
            ]
            rows += beside(names, *(self._cell((row, column), size, lines) for column in range(SEEDS)))
            if tall > lines and row != shown[-1]:
                rows.append([Span("╌" * width, "line")])
        total = len(experiments) * SEEDS
        status = f"{len(answers)} of {total} written" if len(answers) < total else more(shown, len(experiments))
        return Picture(f"{TITLE} · {clip(visible(experiments[0][0].prompt), width - 42)}", rows, status, self._finding)

    def _cell(self, cell: Cell, width: int, height: int) -> list[Row]:
        rows = exactly(_answer_rows(self.bench.answers.get(cell), width - 2, height), height)
        is_chosen = cell == self.cell
        markers = ["▸" if is_chosen else " ", *" " * (height - 1)]
        return [
            choice([Span(marker, "mark"), *row], width, is_chosen, partial(self._click, cell))
            for marker, row in zip(markers, rows, strict=True)
        ]

    @property
    def _finding(self) -> str:
        answers = [answer for (row, _), answer in self.bench.answers.items() if row == self.cell[0]]
        different = len({answer.ids for answer in answers})
        loops = sum(bool(find_loop(each.ids)) for each in answers)
        variety = f"{counted(different, 'text')} from {counted(len(answers), 'seed')}, {counted(loops, 'loop')}"
        return f"{self.bench.settings[self.cell[0]]}: {variety}."

    def explanation(self) -> str:
        return (
            "The Lab's prompt is answered once for each row of sampler settings and each column's seed. Along a row, "
            "only the random draws differ, so a row with one text throughout leaves nothing to chance. Hotter rows "
            f"vary more, and go wrong more. The chosen row is {self._finding}"
        )

    def report(self) -> Report:
        rows = [
            {"setting": str(answer.experiment.sampler), "seed": answer.experiment.seed, "text": answer.text}
            | {"looped": find_loop(answer.ids) is not None}
            for answer in self.bench.answers.values()
        ]
        experiment = self.bench.session.experiment
        settings = [word for setting in self.bench.settings for word in ("--setting", str(setting))]
        command = command_for(experiment.having(sampler=Sampler()), "compare").adding(*settings)
        return Report.on(experiment, TITLE, self._finding, rows, command)


def _answer_rows(answer: Answer | None, width: int, height: int) -> list[Row]:
    if answer is None:
        return [[Span("…", "faint")]]
    text = answer.text.strip()[: width * height]
    spans = [Span(text or "(nothing)")]
    if loop := find_loop(answer.ids):
        before = answer.experiment.model.decode(answer.ids[: loop.start], answer.experiment.encoded.ids).lstrip()
        spans = [Span("loops ", "bad bold"), Span(text[: len(before)]), Span(text[len(before) :], "bad")]
    rows = wrap(spans, width)
    if len(rows) > height:
        rows[height - 1] = fit([*rows[height - 1], Span(" " * width)], width)  # so that it ends in …
    return rows
