import csv
import shlex
from pathlib import Path

import pytest
from pytest import approx

from llmlab.engine import generate, load, trace
from llmlab.engine.analysis import patching, variants
from tests.support.app import LARGE, using
from tests.support.commands import as_json
from tests.support.paths import CHECKPOINTS

TABLE = "prompt,corrupt,target,versus\nwhat is amber,what is honey,a,b\nwhat is jazz,what is dew,j,d\n"


async def open_pair(user, *texts):
    await user.press("@Trace e")
    for text in texts:
        await user.press("ctrl+u")
        await user.type(text)
        await user.press("tab")
    await user.press("enter")


def replayed(user):
    return as_json(*shlex.split(user.app.tab.command().text())[1:])


@pytest.mark.parametrize("model", ["tiny", "tiny-wide", "tiny-ru", CHECKPOINTS / "qwen3", CHECKPOINTS / "neox"])
async def test_each_model_opens_on_an_example_whose_command_gives_the_same_map(model):
    async with using(model, size=LARGE) as user:
        await user.click("Trace")
        assert "an example" in user.screen and "Enter tries it in the Lab" in user.screen
        shown = user.workbench.tracing.shown()
        assert replayed(user)["effect"] == [[None if v != v else v for v in row] for row in shown.effect.tolist()]
        assert not str(model).startswith("tiny") or shown.clean > 2 > -2 > shown.corrupt


@pytest.mark.parametrize("keys", ["", "g", "g g", "h", "h g", "h g g", "h g g g", "r", "r h", "up left"])
@pytest.mark.parametrize("corrupt", ["what is honey", "what is dew", "what is a violin"])
async def test_enter_gives_the_cells_effect_in_the_lab(corrupt, keys):
    async with using() as user:
        await open_pair(user, "what is amber", corrupt)
        await user.press(keys)
        shown, cell = user.workbench.tracing.shown(), user.workbench.tracing.cell()
        await user.press("enter")
        expected = (shown.clean if "r" in keys else shown.corrupt) + shown.shift[cell]
        assert shown.target.measure(user.lab.view.step.logits) == approx(expected, abs=1e-3)
        assert f"{expected:+.2f}; intact" in user.screen
        assert replayed(user)["text"] == user.text


async def test_marked_words_are_blurred_and_a_repeated_word_is_told_apart_by_its_marks():
    async with using() as user:
        await open_pair(user, "what is [a] violin", "")
        assert "q:·what·is·░·violin" in user.screen
        assert replayed(user)["corrupt"] == user.workbench.tracing.shown().corrupt
        await user.press("enter")
        assert "blanked" in user.screen and user.session.experiment.patch


async def test_a_circuit_is_followed_back_and_escape_returns():
    async with using() as user:
        await open_pair(user, "what is amber", "what is honey")
        await user.press("h end right p")
        assert "What feeds L1H1 " in user.screen and "L1H1 ←" in user.screen
        await user.press("g")
        expected = trace(load("tiny"), "what is amber", corrupt="what is honey", after=" ", to="L1H1.q")
        assert user.workbench.tracing.shown().effect.tolist() == expected.effect.tolist() == replayed(user)["effect"]
        await user.press("p")
        assert "the circuit starts here" in user.screen
        await user.press("escape")
        assert "What feeds" not in user.screen


async def test_a_bad_pair_stays_in_its_form_with_the_reason():
    async with using() as user:
        await open_pair(user, "what is dew", "What is dew?")
        assert "give the same tokens" in user.words and "What is dew?" in user.screen


async def test_a_set_shows_its_mean_its_spread_and_each_prompt_and_exports_them():
    Path("set.csv").write_text(TABLE)
    async with using(size=LARGE) as user:
        await user.click("Trace")
        await user.enter("O", "set.csv")
        await user.press("h")
        data = replayed(user)
        assert "mean of 2" in user.screen and " ± " in user.screen and len(data["each"]) == 2
        await user.press("E down enter enter")
        rows = list(csv.DictReader(Path("llmlab.csv").read_text("utf-8-sig").splitlines()))
        assert float(rows[3]["prompt 2"]) == data["each"][1]["effect"][1][1]
        assert float(rows[3]["spread"]) == data["spread"][1][1]
        await user.click("the spread")
        assert "spread of 2" in user.screen
        await user.press("down down")
        assert "prompt 2" in user.screen and "what·is·jazz" in user.screen, user.screen


async def test_the_map_fills_in_and_can_be_stopped(monkeypatch):
    def slowly(*args, **options):
        while not released and len(calls) > 2:
            yield 0.0
        calls.append(args)
        return (yield from variants.running(*args, **options))

    calls, released = [], False
    monkeypatch.setattr(patching, "running", slowly)
    async with using(CHECKPOINTS / "llama") as user:
        user.session.inquire(clean="a" + " the" * 25, corrupt="b" + " the" * 25)
        user.app.show("Trace")
        state = user.workbench.tracing.maps["positions"]
        await user.until(lambda: state.whole is not None)
        await user.send("s")
        await user.settle()
        known = state.whole.effect == state.whole.effect
        assert "stopped" in user.screen and 0 < known.sum() < known.size
        released = True
        await user.press("s")
        assert state.is_finished


async def test_undo_and_resume_cover_the_question():
    async with using() as user:
        await open_pair(user, "what is amber", "what is dew")
        await user.press("g r u")
        _, before = user.screen.split("\n", 1)  # the header offers lessons in a first session only
    async with using("--resume") as user:
        assert user.screen.endswith(before) and "━ Attention" in before
        await user.press("u")
        assert generate(user.session.experiment).text == user.text
