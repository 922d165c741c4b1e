"""The content of each kind of export."""

import io
import json
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader
from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import DIMMED_MONOKAI

from ...engine.files import ASSETS
from ..drawing.segments import Frame
from ..text import RESERVED, visible, visible_lines
from .report import Report
from .run_page import run_page

if TYPE_CHECKING:
    from ..lessons.transcript import Transcript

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


def as_svg(frame: Frame, name: str = "llmlab") -> str:
    """With no link to any font or other file. Pictures on one page need different names."""
    width = sum(segment.cell_length for segment in frame[0])
    console = Console(record=True, width=width, file=io.StringIO(), color_system="truecolor")
    console.print(Segments([segment for line in frame for segment in (*line, Segment.line())]), end="")
    return console.export_svg(code_format=SVG, theme=DIMMED_MONOKAI, unique_id=name, font_aspect_ratio=0.602)


def as_json(report: Report) -> str:
    if report.run:
        run, heads = report.run.run, report.run.choices.rows
        size = len(run.experiment.model.heads) * len(run.steps) * (len(run.prompt_ids) + len(run.steps))
        data = run.to_dict(top=10, attention=size <= MAX_ATTENTION_VALUES or heads)
        if other := report.run.other:
            data["other"] = other.name
            for step, figures in zip(data["steps"], report.run.other_figures(), strict=True):
                step |= figures
    else:
        data = {field: getattr(report, field) for field in ("title", "model", "prompt", "edits", "rows")}
    data |= {"finding": report.finding, "command": report.command.text(public=True)}
    return json.dumps(data, allow_nan=False) + "\n"


def as_html(report: Report, frame: Frame) -> str:
    if report.run:
        return run_page(report, report.run)
    command = report.command.text(public=True)
    return _page("report.html", title=report.title, report=report, command=command, picture=as_svg(frame))


def lesson_page(transcript: "Transcript") -> str:
    lesson = transcript.lesson
    steps = sorted(transcript.steps.items())
    return _page("lesson.html", title=lesson.title, lesson=lesson, steps=steps, as_svg=as_svg)


def _page(template: str, **values: object) -> str:
    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True)
    environment.filters |= {"visible": visible_lines, "figure": _figure}
    return environment.get_template(template).render(values)


def _figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else visible(str(value))
