import csv
import html
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from llmlab.engine import diff, load
from llmlab.tui.keys import SCREENS
from tests.support.app import LARGE, using
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS, ROOT, copy_of

HOSTILE = "</script><b>[/]\x1b[2J"


async def export(user, kind):
    await user.enter("E", kind)
    await user.press("enter")


async def test_each_kind_of_file_holds_the_run_and_keeps_the_prompt_as_text():
    async with using(CHECKPOINTS / "gpt2", "--prompt", HOSTILE, "--max-tokens", 4) as user:
        screen, run = user.screen, user.session.run
        for kind in ("text", "SVG", "JSON", "CSV", "HTML"):
            await export(user, kind)
    shown = HOSTILE.replace("\x1b", "\\x1b")
    assert Path("llmlab.txt").read_text("utf-8") == screen + "\n"
    assert shown in "".join(ElementTree.parse("llmlab.svg").getroot().itertext()).replace("\n", "")
    data = json.loads(Path("llmlab.json").read_text())
    assert (data["text"], data["experiment"]["prompt"], len(data["steps"][0]["attention"])) == (run.text, HOSTILE, 8)
    with Path("llmlab.csv").open(encoding="utf-8-sig") as file:
        assert tuple(int(row["id"]) for row in csv.DictReader(file)) == run.ids
    page = Path("llmlab.html").read_text("utf-8")
    embedded = json.loads(re.search('application/json">(.*?)</script>', page)[1])
    assert "".join(embedded["prompt"]) == shown and "innerHTML" not in page and str(CHECKPOINTS) not in page
    assert not re.search(r"https?:|src=|href=", page)


async def test_nothing_is_overwritten_unasked():
    Path("notes.txt").write_text("mine")
    async with using() as user:
        await user.enter("E", "text")
        await user.enter("ctrl+u", "notes")
        assert "notes.txt exists" in user.screen
        await user.press("enter")  # the safe choice is the first
        assert Path("notes.txt").read_text() == "mine"
        await user.enter("ctrl+u", "nowhere/notes.txt")
        assert "Cannot save" in user.screen
        await user.enter("ctrl+u", "notes.txt")
        await user.press("down enter")
        assert "saturn wears" in Path("notes.txt").read_text("utf-8")


async def test_every_screen_has_a_table():
    async with using() as user:
        columns = []
        for _ in SCREENS:
            await user.press("]")
            await export(user, "CSV")
            columns.append(Path("llmlab.csv").read_text("utf-8-sig").split("\n")[0].split(",")[1])
            Path("llmlab.csv").unlink()
    assert columns == ["logit", "head", "text", "layer", "text", "loss", "id"]


async def test_the_command_is_shown_copied_and_can_be_saved():
    async with using() as user:
        await user.press("down enter 3 Y")
        command = (
            "llmlab generate tiny 'name a planet' --temperature 0.8 --top-p 0.95 --seed 78 --off L1H0 --force 1:22"
        )
        shown = "\n".join(line.strip("┃ ") for line in user.screen.splitlines()[2:4])
        assert user.app.clipboard == command and shown.replace("\\\n", "") == command and "\\\n--seed 78" in shown
        await user.press("s enter")
    assert Path("llmlab.sh").read_text() == command + "\n"


async def test_the_focused_panes_own_command_is_shown_beside_the_runs():
    async with using() as user:
        await user.press("l Y")
        assert user.app.clipboard.startswith("llmlab generate") and "llmlab lens tiny 'name a planet'" in user.words


async def test_a_dot_in_a_name_is_no_file_type():
    async with using() as user:
        await user.enter("E", "HTML")
        await user.enter("ctrl+u", "gpt2-t0.8")
    assert Path("gpt2-t0.8.html").exists()


async def test_no_export_of_any_screen_holds_the_path_of_a_model():
    folder = copy_of(ROOT / "assets/models/tiny", "/".join(["private", "mine"])).absolute()
    async with using(folder, "--prompt", "rain"):
        pass
    async with using("--resume", size=(200, 48)) as user:
        for kind in ("HTML", "JSON"):
            await export(user, kind)
        for _ in range(5):
            for kind in ("text", "SVG", "CSV"):
                await export(user, kind)
            await user.press("]")
    exports = [path.read_text("utf-8") for path in Path().glob("llmlab*")]
    assert len(exports) == 17 and not any("private" in text for text in exports)
    assert json.loads(Path("llmlab.json").read_text())["experiment"]["model"] == "mine"


@pytest.mark.parametrize(
    ("keys", "finding", "command", "column"),
    [
        ("] ] down", "With all heads, 40 of 40 answers are right", "llmlab study ablation tiny", "correct"),
        ("] ] enter enter", "reads the question most", "llmlab study question-share tiny --answers", "note"),
        ("2 g", "The strongest: L", "llmlab heads tiny 'name a planet' --after ' ' --target i --off L0H1", "ablation"),
        ("l", "leads from L1 on", "llmlab lens tiny 'name a planet' --after ' ' --target s", "rank_target"),
        ("home left left l", "leads from", "llmlab lens tiny 'name a planet' --ids ", "p_target"),
        ("]", "Softmax gives coffee 65.9%", "llmlab probs '--logits=coffee 2.0, tea 1.0, water 0.1'", "draws"),
        ("] g", "1 text from 3 seeds", "llmlab compare tiny 'name a planet' --seed 78 --setting", "looped"),
        ("[", "40 of 40 right", "llmlab info tiny", "loss"),
    ],
)
async def test_export_is_what_is_on_screen_and_its_command_runs(keys, finding, command, column):
    async with using(size=LARGE) as user:
        await user.press(keys)
        for kind in ("HTML", "CSV", "JSON"):
            await export(user, kind)
    page, data = html.unescape(Path("llmlab.html").read_text("utf-8")), json.loads(Path("llmlab.json").read_text())
    assert all(text in page for text in (finding, command, f">{column}</th>", "<svg"))
    assert ("<dd>tiny</dd>" in page) == (keys != "]")
    assert column in Path("llmlab.csv").read_text("utf-8-sig").split("\n")[0].split(",")
    status, printed, _ = llmlab(*shlex.split(data["command"])[1:], "--json")
    assert status == 0
    if "lens" in command:
        assert [row["p_target"] for row in data["rows"]] == [row["p_target"] for row in json.loads(printed)["layers"]]
    if "compare" in command:
        assert [row["text"] for row in data["rows"]] == [row["text"] for row in json.loads(printed)["rows"]]


async def test_a_page_keeps_the_prompt_as_text():
    async with using(CHECKPOINTS / "gpt2", "--prompt", HOSTILE, "--max-tokens", 4) as user:
        await user.press("v")
        await export(user, "HTML")
    page = Path("llmlab.html").read_text("utf-8")
    assert "&lt;/script&gt;&lt;b&gt;" in page and "</script" not in page and "\x1b" not in page


async def test_a_lesson_is_saved_with_the_figures_from_before_and_after_each_step():
    Path("own.txt").write_text(
        "# <b>Heat\n##\nscreen: Sampler\nlogits: 2, 1, 0.1\nsay: It has {p1}.\nask: And when hotter?\n"
        "choices: more | less\ncorrect: less\npress: T\nthen: Now {p1}.\n##\nsay: The <i>end.\n"
    )
    async with using("--lesson", "own.txt") as user:
        await user.press("a T enter enter")
        await export(user, "lesson")
    page = Path("lesson.html").read_text("utf-8")
    question, answer, rest = re.split("</?details>", page)
    # By hand: softmax(2, 1, 0.1) gives the first 65.9%, and with all divided by 1.25, 60.0%.
    assert "It has 65.9%." in question and "<li>more</li>" in question and "Now" not in question
    assert "0.659" in question and "0.600" not in question and "0.600" in answer and "No:" not in page
    assert "<b>less.</b> Now 60.0%." in answer and "Raise the temperature" in answer
    assert "The &lt;i&gt;end." in rest and "<b>Heat" not in page


async def test_the_runs_json_holds_the_second_model_when_the_strips_have_the_focus():
    async with using("--beside", "tiny@100") as user:
        await user.press("shift+tab")
        assert user.focus == "strips"
        await export(user, "JSON")
        expected = user.lab.view.diff.kl[-len(user.text) :].tolist()
    assert [step["kl"] for step in json.loads(Path("llmlab.json").read_text())["steps"]] == expected


async def test_the_runs_figures_hold_the_second_model_too():
    async with using("--beside", "tiny@100") as user:
        for kind in ("CSV", "JSON"):
            await export(user, kind)
        expected = diff(load("tiny"), load("tiny@100"), f"q: name a planet?\na:{user.text}").kl[-len(user.text) :]
    data = json.loads(Path("llmlab.json").read_text())
    rows = list(csv.DictReader(Path("llmlab.csv").read_text("utf-8-sig").splitlines()))
    assert data["other"] == "tiny@100"
    assert [float(row["kl"]) for row in rows] == [step["kl"] for step in data["steps"]] == expected.tolist()
