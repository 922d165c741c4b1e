from pathlib import Path

import pytest

from llmlab.engine import LabError, load
from llmlab.tui.lessons.format import read_lesson
from tests.support.app import using
from tests.support.paths import ROOT, copy_of

TITLES = {"strips": "Attention ·", "heads": "Heads", "stream": "Stream", "table": "Measured on"}
OWN = """Rain
## first
model: mine
prompt: What is dew?
say: It says {answer}
  with {p}.
press: 1
then: Now {answer}.
claim: answer != was answer; was known = 1
sampler: temperature 0
"""


async def play(user):
    """Do as the lesson says, and check each step on the way."""
    steps = 0
    while tutor := user.workbench.tutor:
        step = tutor.step
        assert TITLES.get(step.setup.get("pane"), "Next" if step.setup["screen"] == "Lab" else "") in user.screen
        assert not tutor.explaining and step.ask[-20:].split("}")[-1] in user.words
        await user.press(step.press or "enter")
        if step.type:
            assert not tutor.explaining
            await user.type(step.type)
            await user.press("enter")
        assert tutor.explaining and tutor.failed_claims() == [], user.screen
        assert step.then[-20:].split("}")[-1] in user.words
        assert "…" not in "".join(user.screen.split(tutor.lesson.title)[-1].split("\n")[1:-1]).replace("…'", "")
        await user.press("enter")
        steps += 1
    return steps


@pytest.mark.parametrize("number", [*range(1, 9), pytest.param(9, marks=pytest.mark.hub)])
async def test_a_lesson_plays_to_its_end_and_its_claims_hold(number):
    if number == 9:
        load("openai-community/gpt2")
    async with using("--lesson", number) as user:
        lesson = user.workbench.tutor.lesson
        assert all(step.ask and step.claim for step in lesson.steps)
        assert await play(user) == len(lesson.steps) >= 3
        assert "That was the end" in user.screen


async def test_the_last_lesson_asks_before_it_downloads():
    async with using("--lesson", 9) as user:
        assert "download openai-community/gpt2" in user.screen and "548 MB" in user.screen
        await user.press("enter")
        assert user.session.model.name == "tiny" and not user.workbench.tutor


async def test_a_teachers_lesson_finds_its_model_beside_it():
    copy_of(ROOT / "assets/models/tiny", "class/mine")
    Path("class/rain.txt").write_text(OWN.replace("\n", "\r\n"), "utf-8-sig")
    async with using("--lesson", "class/rain.txt") as user:
        assert "It says 'dew is water on morning grass.' with" in user.words
        assert await play(user) == 1


async def test_a_claim_that_the_learner_has_broken_is_not_passed_off_as_true():
    async with using("--lesson", 2) as user:
        await user.press("K T T T T")
        assert user.workbench.tutor.failed_claims() and "figures differ" in user.screen


async def test_only_the_first_launch_offers_the_lessons():
    async with using() as user:
        assert "L lessons" in user.screen
        await user.press("r")
    async with using() as user:
        assert "L lessons" not in user.screen


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prompt:", "question:", "line 4: 'question' is not a field"),
        ("{p}", "{odds}", "'odds' is not a figure"),
        ("press: 1", "press: F13", "'F13' is not a key"),
        ("temperature 0", "temperature 500", "from 0 to 100"),
        ("press: 1", "screen: Kitchen", "screen must be one of"),
        ("model: tiny", "model: nowhere", "no model 'nowhere'"),
        ("press: 1", "say: more", "say twice"),
        ("!= was", "unlike", "compares two things"),
        ("## first\n", "", "at least one step"),
    ],
)
def test_a_mistake_in_a_lesson_is_named(old, new, message):
    Path("own.txt").write_text(OWN.replace("mine", "tiny").replace(old, new))
    with pytest.raises(LabError, match=message):
        read_lesson(Path("own.txt"))
