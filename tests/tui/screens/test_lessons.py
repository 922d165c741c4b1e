import re
import shutil
import zipfile
from pathlib import Path

import pytest

from llmlab.engine import LabError, load
from llmlab.tui.lessons.format import PANES, find_lesson, read_lesson
from tests.support.app import using
from tests.support.commands import llmlab
from tests.support.paths import ROOT, copy_of

# For each step of the bundled lessons: what its words name, and so must be in view before and after the learner acts.
NAMED = {
    0: [("saturn", "Tokens and ids"), ("42.1%", "Next character"), ("L1H0 looks here", "L1H1 looks here"),
        ("● L0H1", "○ L0H1")],
    1: [("water 9,733", "water 6,896"), ("coffee", "100.1"), ("Stages", "1000 999")],
    2: [("water", "Probability by temperature"), ("coffee", "greedy"), ("seed 1", "seed 2"), ("Stream", "loops")],
    3: [("▲", "▸ f 4.07 0.2%"), ("Next character", "1 forced"), ("10 draws", "100,000 draws")],
    4: [("soup ink", "cut cut cut"), ("soup ink", "cut cut"), ("cocoa", "cut cut"), ("top-p", "top-p"),
        ("ink", "greedy")],
    5: [("dew", "never learnt"), ("snow", "snow"), ("confidence", "confidence"), ("bfloat16", "bfloat16"),
        ("10.02", "greedy 1.000 cut")],
    6: [("Attention ·", "Attention ·"), ("tail.↵", "tail.↵"), ("first rest", "first rest"),
        ("after correct", "after correct")],
    7: [("Heads", "loops"), ("L1H1", "L1H1"), ("loops", "Stream")],
    8: [("Checkpoints", "Checkpoints"), ("╌", "╌"), ("Attention ·", "Attention ·")],
    9: [("Attention ·", "looks most at"), ("Heads · direct", "Heads · induction"), ("Next token", "1 off")],
    10: [("query", "add up to q·k"), ("÷ √16", "sum over all keys"), ("key", "mixed")],
    11: [("Embedding", "attention of"), ("L1 attention", "all together"), ("feed-forward", "logit of 's' 9.54")],
    12: [("111%", "▸◆t"), ("Residual stream", "69%"), ("69%", "% change")],
    14: [("saturn wears", "covered"), ("mars is red", "at step 1, 100%")],
    13: [("steered by 0", "going to die"), ("steered by 1.5", "steered by 4")],
}  # fmt: skip
SEEN_FIGURES = ("token", "p", "head", "share", "strongest", "id", "logit", "product", "score", "weight", "says", "push")
OWN = """Rain
## first
model: mine
prompt: What is dew?
say: It says {answer} with this
  seed: {p}.
press: 1
then: Now {answer}.
claim: answer != was answer; was known = 1
sampler: temperature 0
"""


def check_view(user, text, named):
    """The panes hold what the text names, and the figures that it quotes. The text and its instruction are whole."""
    tutor = user.workbench.tutor
    above, box = re.split(f"╭─ {re.escape(tutor.lesson.title)} ─", user.screen)
    panes, words = (" ".join(part.translate(str.maketrans("│┃", "  ")).split()) for part in (above, box))
    assert named in panes, user.screen
    for name in set(re.findall(r"\{(\w+)\}", text)) & set(SEEN_FIGURES):
        figure = tutor.filled(f"{{{name}}}")[1][0]
        assert figure.strip("' ") in panes, (name, figure, user.screen)
    assert " ".join("".join(part for part, _ in tutor.filled(text)).split()) in words, user.screen
    assert "…" not in "\n".join(box.split("\n")[1:-1]).replace("…'", ""), user.screen


async def play(user, named):
    """Do as the lesson says, and check each step on the way."""
    for before, after in named:
        tutor = user.workbench.tutor
        step = tutor.step
        assert not tutor.explaining
        check_view(user, f"{step.say} {step.ask}", before)
        if step.guesses:
            await user.press(next(key for key, text in step.guesses.items() if text == step.correct))
            check_view(user, f"{step.say} {step.ask}", before)
        await user.press(step.press or "enter")
        if step.type:
            assert not tutor.explaining
            await user.type(step.type)
            await user.press("enter")
        assert tutor.explaining and tutor.failed_claims() == [], user.screen
        assert ("│ Right. " in user.screen) == bool(step.guesses)
        check_view(user, step.then, after)
        await user.press("enter")
    assert "That was the end" in user.screen


@pytest.mark.parametrize(
    "number", [*range(9), 10, 11, 12, 14, *(pytest.param(n, marks=pytest.mark.hub) for n in (9, 13))]
)
async def test_a_lesson_plays_to_its_end_with_all_that_it_names_in_view(number):
    if number in (9, 13):
        load("openai-community/gpt2")
    async with using("--lesson", number) as user:
        assert all(step.ask and step.claim for step in user.workbench.tutor.lesson.steps)
        await play(user, NAMED[number])


async def test_a_wrong_guess_is_answered_and_does_not_act_as_a_key():
    async with using("--lesson", 7) as user:
        await user.press("a 1")
        assert "No: ruined." in user.screen and user.lab.choices.measure == "share"


@pytest.mark.parametrize(("screen", "pane"), [(screen, pane) for screen, panes in PANES.items() for pane in panes])
async def test_a_step_can_open_any_view(screen, pane):
    model = "bigram" if pane == "counts" else "tiny"
    Path("own.txt").write_text(f"A view\n##\nmodel: {model}\nscreen: {screen}\npane: {pane}\nsay: Look.")
    async with using("--lesson", "own.txt") as user:
        assert (user.workbench.screen, user.focus) == (screen, pane)


@pytest.mark.parametrize("form", ["zip", "folder", "zipped by hand"])
async def test_a_lesson_and_its_model_open_as_one_file_or_folder_on_a_fresh_install(form):
    source = copy_of(ROOT / "assets/models/tiny", "teacher/private/mine").absolute()
    Path("teacher/rain.txt").write_text(OWN.replace("mine", f"{source}@500"))
    assert llmlab("pack", "teacher/rain.txt", "--out", "class")[0] == 0
    assert llmlab("pack", "teacher/rain.txt", "--out", "class")[0] == 2, "it replaces nothing"
    shutil.rmtree("teacher")
    shutil.unpack_archive("class.zip", "handed/class")
    assert "private" not in Path("handed/class/lesson.txt").read_text()
    bundle = {"zip": "class.zip", "folder": "handed/class"}.get(form) or shutil.make_archive("by-hand", "zip", "handed")
    async with using("--lesson", bundle) as user:
        await play(user, [("mine@500", "○ L0H0")])


def test_a_bundle_that_is_damaged_or_holds_no_lesson_is_named():
    Path("empty").mkdir()
    with pytest.raises(LabError, match="holds no lesson"):
        find_lesson("empty")
    with zipfile.ZipFile("class.zip", "w") as archive:
        archive.writestr("lesson.txt", OWN)
    Path("class.zip").write_bytes(Path("class.zip").read_bytes().replace(b"Rain", b"Pain"))
    with pytest.raises(LabError, match="cannot be unpacked"):
        find_lesson("class.zip")


async def test_the_last_lesson_asks_before_it_downloads():
    async with using("--lesson", 9) as user:
        assert "download openai-community/gpt2" in user.screen and "548 MB" in user.screen
        await user.press("enter")
        assert user.session.model.name == "tiny" and not user.workbench.tutor


async def test_a_teachers_lesson_finds_its_model_beside_it():
    copy_of(ROOT / "assets/models/tiny", "class/mine")
    Path("class/rain.txt").write_text(OWN.replace("\n", "\r\n"), "utf-8-sig")
    async with using("--lesson", "class/rain.txt") as user:
        assert "It says 'dew is water on morning grass.' with this seed:" in user.words
        await play(user, [("dew", "○ L0H0")])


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
        ("press: 1", "choices: yes | no\ncorrect: maybe", "one of the step's choices"),
        ("press: 1", "stage: L0", "is not a stage"),
        ("## first\n", "", "at least one step"),
    ],
)
def test_a_mistake_in_a_lesson_is_named(old, new, message):
    Path("own.txt").write_text(OWN.replace("mine", "tiny").replace(old, new))
    with pytest.raises(LabError, match=message):
        read_lesson(Path("own.txt"))


def test_packing_leaves_alone_a_line_of_prose_that_looks_like_a_field():
    Path("own.txt").write_text("Words\n##\nsay: Here is the\n  model: a small one.")
    assert llmlab("pack", "own.txt", "--out", "class.zip")[0] == 0
    assert find_lesson("class.zip").steps[0].say == "Here is the model: a small one."


async def test_a_student_finds_the_class_lesson_and_its_model_again():
    shutil.copytree(ROOT / "assets/models/tiny", "mine")
    Path("rain.txt").write_text(OWN)
    assert "take it once yourself" in llmlab("pack", "rain.txt", "--out", "class.zip")[1]
    shutil.rmtree("mine")
    async with using("class.zip") as user:
        await user.press("1 enter L")
        assert "Rain" in user.screen and "the one that you opened" in user.screen
    assert "mine" in llmlab("models")[1] and load("mine").examples == load("tiny").examples


async def test_a_claim_that_fails_is_named_and_the_guess_is_not_judged():
    Path("own.txt").write_text(
        "Seeds\n##\nsampler: temperature 0\nask: Again?\nchoices: same | other\ncorrect: other\npress: r\n"
        "then: Now {answer}. Done.\nclaim: answer != was answer\n"
    )
    async with using("--lesson", "own.txt") as user:
        await user.press("b r")
        assert "(answer != was answer)" in user.screen and "Right." not in user.screen
        assert "rings.' Done." in user.words
