"""The content of each kind of export."""

import io
import json
from collections.abc import Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import TerminalTheme

from ...engine.files import ASSETS
from ...engine.generation.run import Run
from ...engine.transformer.config import Head
from ...engine.transformer.sites import site_names
from ..drawing.inks import style_of
from ..drawing.rows import Row, clamp, text_of, width_of
from ..drawing.segments import segments_of
from ..text import RESERVED, token_text, visible, visible_lines
from ..wording import edits_of, how_it_stopped
from .shell import command_for

MAX_ATTENTION_VALUES = 2_000_000  # beyond this, JSON holds only the heads in the strips
SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {terminal_width} {terminal_height}" role="img">
<style>
.{unique_id}-matrix {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def as_text(rows: Sequence[Row]) -> str:
    return "".join(text_of(row).replace(RESERVED, "").rstrip() + "\n" for row in rows)


def as_svg(rows: Sequence[Row], theme: str) -> str:
    """With no link to any font or other file."""
    console = Console(record=True, width=width_of(rows[0]), file=io.StringIO(), color_system="truecolor")
    console.print(Segments([segment for row in rows for segment in (*segments_of(row, theme), Segment.line())]), end="")
    paper = style_of("", theme).bgcolor
    assert paper
    colours = TerminalTheme(paper.get_truecolor(), (128, 128, 128), [(128, 128, 128)] * 8)
    return console.export_svg(code_format=SVG, theme=colours, unique_id="llmlab", font_aspect_ratio=0.602)


def as_json(run: Run, heads: Sequence[Head]) -> str:
    size = len(run.experiment.model.heads) * len(run.steps) * (len(run.prompt_ids) + len(run.steps))
    return json.dumps(run.to_dict(top=10, attention=size <= MAX_ATTENTION_VALUES or heads), allow_nan=False) + "\n"


def as_html(run: Run, heads: Sequence[Head], cursor: int) -> str:
    """The page's script puts every text in as text, never as markup."""
    experiment, model = run.experiment, run.experiment.model
    data = run.to_dict(top=8, attention=heads)
    for step in data["steps"]:
        step["text"] = visible_lines(step["text"])
        step["top"] = [{**candidate, "text": token_text(candidate["text"])} for candidate in step["top"]]
        step["attention"] = {head: [round(w, 3) for w in row] for head, row in step.get("attention", {}).items()}
    focus = experiment.encoded.foci[0]
    page = {
        "model": visible(model.name),
        "settings": "; ".join(
            [f"{experiment.sampler}, seed {experiment.seed}", *edits_of(experiment), how_it_stopped(run)]
        ),
        "off": site_names(head for head in experiment.off if isinstance(head, Head)),
        "command": command_for(experiment, public=True),
        "prompt": [visible_lines(piece) for piece in map(model.stream_decoder(()), run.prompt_ids)],
        "labels": [token_text(model.label(token)) for token in run.prompt_ids + run.ids],
        "focus": [focus.name, focus.start, focus.stop],
        "cursor": clamp(cursor, 0, len(run.steps) - 1),
        "steps": data["steps"],
    }
    template = (ASSETS / "run.html").read_text("utf-8")
    return template.replace("RUN_DATA", json.dumps(page, separators=(",", ":")).replace("<", "\\u003c"))
