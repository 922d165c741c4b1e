"""The manual's examples run, and its tables are those of the code."""

import doctest
import re
import subprocess
from pathlib import Path

import pytest

from docs import refresh
from tests.support.app import using
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def shell_examples():
    return [block for page in PAGES for block in blocks(page, "sh") if "llmlab " in block]


@pytest.mark.parametrize("script", shell_examples(), ids=lambda script: "-".join(script.split()[:2]))
def test_shell_examples(script):
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout, result.stderr


def test_python_examples():
    result = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed


async def test_the_example_lesson():
    Path("lesson.txt").write_text(blocks(ROOT / "docs/lessons.md", "lesson")[0])
    async with using("--lesson", "lesson.txt") as user:
        await user.press("1")
        assert "It said 'jazz is music that swings.', and now it says" in user.words
        assert not user.workbench.tutor.failed_claims()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert refresh.filled(text, (refresh.keys, refresh.lessons, refresh.figures)) == text
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#]+)", text))


@pytest.mark.hub
def test_the_investigations_show_what_their_commands_print():
    """Figures may differ in their last digit from one processor to another, and bars with them."""

    def rounded(text):
        return re.sub(r"(\d\.\d*)\d|[█-▏]", lambda found: found[1] or "", text).split()

    text = (ROOT / "docs/investigations.md").read_text("utf-8")
    assert rounded(refresh.with_real_output(text)) == rounded(text)
