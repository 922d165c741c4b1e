"""Make the manual's pictures from the real app, and its tables from the code.

python -m docs.refresh
"""

import asyncio
import os
import re
import subprocess
import tempfile
from pathlib import Path

from docs.tour import tour
from llmlab.engine import load
from llmlab.engine.studies.catalog import STUDIES, studying
from llmlab.engine.work import finish
from llmlab.tui.keys import GROUPS, SCREENS
from llmlab.tui.lessons.figures import FIGURES
from llmlab.tui.lessons.format import bundled_lessons, read_lesson
from tests.support.app import SMALL, using

DOCS = Path(__file__).parent
PICTURES = {  # name: arguments, keys, size
    "lab": ("", "r", (140, 44)),
    "gpt2": ("openai-community/gpt2 --bos --temperature 0", "", (150, 48)),
    "sampler": ("", "] 3", SMALL),
    "studies": ("", "] ] down", SMALL),
    "inside": ("", "I h h", (140, 42)),
    "trace": ("openai-community/gpt2", "@Trace", (150, 44)),
    "branches": ("--temperature 1.1", "@Branches / m a r s enter j", SMALL),
    "train": ("", "[ up up up", SMALL),
    "lesson": ("--lesson 2", "T T T T", SMALL),
}


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def keys():
    rows = [
        (
            " ".join(f"`{name}`" for name in key.shown.split()) or "palette",
            key.does,
            "all" if key.screens == SCREENS else ", ".join(key.screens),
        )
        for group in GROUPS.values()
        for key in group
    ]
    return table(("Key", "Does", "Screens"), rows)


def lessons():
    listed = ((number, read_lesson(path)) for number, path in bundled_lessons().items())
    return "\n".join(f"{number}. **{lesson.title}.** {lesson.summary}" for number, lesson in listed)


def figures():
    return table(("Figure", "Is"), [(f"`{name}`", figure.meaning) for name, figure in FIGURES.items()])


def findings():
    models, parts = [load(name) for name in ("tiny", "tiny-wide", "tiny-ru")], []
    for name, study in STUDIES.items():
        found = [f"- `{model.name}`: {finish(studying(name, model)).finding}" for model in models]
        parts.append("\n".join([f"### `{name}`: {study.question}", "", *found]))
    return "\n\n".join(parts)


def filled(text, makers):
    """The text between <!-- name --> and <!-- end -->, made anew."""
    names = "|".join(maker.__name__ for maker in makers)
    made = {maker.__name__: maker for maker in makers}
    pattern = f"<!-- ({names}) -->.*?<!-- end -->"
    return re.sub(pattern, lambda m: f"<!-- {m[1]} -->\n{made[m[1]]()}\n<!-- end -->", text, flags=re.DOTALL)


def with_real_output(text):
    """After each command of a console block, what it prints."""

    def run(block):
        commands = re.findall(r"^\$ (.*)", block[1], re.MULTILINE)
        outputs = (
            subprocess.run(each, shell=True, capture_output=True, encoding="utf-8", check=True) for each in commands
        )
        return "```console\n" + "".join(f"$ {each.args}\n{each.stdout}" for each in outputs) + "```"

    return re.sub(r"```console\n(.*?)```", run, text, flags=re.DOTALL)


async def take_pictures():
    (DOCS / "pictures" / "tour.svg").write_text(await tour(), "utf-8")
    for name, (words, pressed, size) in PICTURES.items():
        async with using(*words.split(), size=size) as user:
            await user.press(pressed)
            (DOCS / "pictures" / f"{name}.svg").write_text(user.picture, "utf-8")


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(with_real_output(filled(page.read_text("utf-8"), (keys, lessons, figures, findings))), "utf-8")
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        asyncio.run(take_pictures())
