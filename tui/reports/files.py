"""The content of each kind of export."""

import io
import json
from collections.abc import Iterable, Sequence

from jinja2 import Environment
from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import DIMMED_MONOKAI

from ...engine.files import ASSETS
from ...engine.transformer.config import Head
from ...engine.transformer.sites import site_names
from ..drawing.rows import clamp
from ..state.lab_view import View
from ..text import RESERVED, token_text, visible, visible_lines
from ..wording import edits_of, how_it_stopped
from .report import Report

Frame = Sequence[Iterable[Segment]]  # the screen, line by line
MAX_ATTENTION_VALUES = 2_000_000  # beyond this, JSON holds only the heads in the strips
SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {terminal_width} {terminal_height}" role="img">
<style>
.{unique_id}-matrix {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" fill="#191919"/>
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def as_text(frame: Frame) -> str:
    lines = ("".join(segment.text for segment in line) for line in frame)
    return "".join(line.replace(RESERVED, "").rstrip() + "\n" for line in lines)


def as_svg(frame: Frame) -> str:
    """With no link to any font or other file."""
    width = sum(segment.cell_length for segment in frame[0])
    console = Console(record=True, width=width, file=io.StringIO(), color_system="truecolor")
    console.print(Segments([segment for line in frame for segment in (*line, Segment.line())]), end="")
    return console.export_svg(code_format=SVG, theme=DIMMED_MONOKAI, unique_id="llmlab", font_aspect_ratio=0.602)


def as_json(report: Report) -> str:
    if report.run:
        run, heads = report.run.run, report.run.choices.rows
        size = len(run.experiment.model.heads) * len(run.steps) * (len(run.prompt_ids) + len(run.steps))
        data = run.to_dict(top=10, attention=size <= MAX_ATTENTION_VALUES or heads)
    else:
        data = {field: getattr(report, field) for field in ("title", "model", "prompt", "edits", "rows")}
    data |= {"finding": report.finding, "command": report.command.text(public=True)}
    return json.dumps(data, allow_nan=False) + "\n"


def as_html(report: Report, frame: Frame) -> str:
    if report.run:
        return _run_page(report, report.run)
    environment = Environment(autoescape=True)
    environment.filters |= {"visible": visible_lines, "figure": _figure}
    template = environment.from_string((ASSETS / "report.html").read_text("utf-8"))
    return template.render(report=report, command=report.command.text(public=True), picture=as_svg(frame))


def _figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else visible(str(value))


def _run_page(report: Report, view: View) -> str:
    """The page's script puts every text in as text, never as markup."""
    run, model, experiment = view.run, view.model, view.run.experiment
    data = run.to_dict(top=8, attention=view.choices.rows)
    for step in data["steps"]:
        step["text"] = visible_lines(step["text"])
        step["top"] = [{**candidate, "text": token_text(candidate["text"])} for candidate in step["top"]]
        step["attention"] = {head: [round(w, 3) for w in row] for head, row in step.get("attention", {}).items()}
    settings = [f"{experiment.sampler}, seed {experiment.seed}", *edits_of(experiment), how_it_stopped(run)]
    page = {
        "model": visible(model.name),
        "finding": visible(report.finding),
        "settings": "; ".join(settings),
        "off": site_names(head for head in experiment.off if isinstance(head, Head)),
        "command": report.command.text(public=True),
        "prompt": [visible_lines(piece) for piece in map(model.stream_decoder(()), run.prompt_ids)],
        "labels": [token_text(model.label(token)) for token in view.tokens],
        "focus": [view.focus.name, view.focus.start, view.focus.stop],
        "cursor": clamp(view.choices.cursor, 0, len(run.steps) - 1),
        "steps": data["steps"],
    }
    template = (ASSETS / "run.html").read_text("utf-8")
    return template.replace("RUN_DATA", json.dumps(page, separators=(",", ":")).replace("<", "\\u003c"))
