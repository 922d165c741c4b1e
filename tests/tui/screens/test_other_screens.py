from pathlib import Path

import pytest

from llmlab.engine import Head
from llmlab.engine.models.addresses import models_home
from tests.support.app import using
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS, copy_of

PAIRS = "question;answer\nsky?;blue\ngrass?;green\n"


async def test_the_bench_shows_typed_logits_at_every_stage_in_either_order():
    async with using("--temperature", 0.5, "--top-p", 0.6) as user:
        await user.press("]")
        assert "softmax 0.659 0.242 0.099" in user.words and "has 50% at temperature 2.02" in user.screen
        await user.enter("e", "a -0.693147, b -1.203973, c -1.609438")
        assert "top-p 1.000 cut cut" in user.words
        await user.press("o")
        assert "temperature 0.735 0.265 cut" in user.words


async def test_the_tally_counts_real_draws():
    async with using("--temperature", 1, "--seed", 1) as user:
        await user.press("]")
        await user.enter("e", "1.609438 1.609438 1.098612 1.098612 .693147 .693147 .693147 0 0")
        await user.press("3")
        assert "2,143" in user.screen and "2,052" in user.screen


async def test_the_bench_takes_the_labs_step():
    async with using() as user:
        await user.press("] l")
        assert "s m v j" in user.words and "softmax 0.421 0.311" in user.words


@pytest.mark.parametrize("model", ["tiny", "bigram", CHECKPOINTS / "gpt2"], ids=["tiny", "bigram", "pretrained"])
async def test_a_cell_of_the_grid_opens_in_the_lab(model):
    async with using(model) as user:
        await user.press("] g down down right")
        cell = user.workbench.bench.answers[2, 1]
        await user.press("enter")
        assert (user.workbench.screen, user.text) == ("Lab", cell.text)
        assert (user.session.experiment.sampler.temperature, user.session.experiment.seed) == (1.5, 79)


async def test_an_answer_behind_a_study_opens_in_the_lab_with_the_same_head_off():
    async with using() as user:
        await user.press("] ] down enter down down enter down")
        case = user.workbench.studies.result().cases[2][1]
        await user.press("enter")
        assert (user.text, user.session.experiment.off) == (case.text, {Head(0, 1)})


async def test_the_studies_open_on_one_that_fits_the_model():
    async with using(CHECKPOINTS / "gpt2") as user:
        await user.press("] ]")
        assert "of 8 heads copy" in user.words


async def test_a_study_can_be_stopped_and_started_again():
    async with using() as user:
        await user.press("] ] down down down")
        await user.send("down")
        assert "Working" in user.screen
        await user.press("escape")
        assert "Stopped" in user.screen and user.workbench.studies.result() is None
        await user.send("enter")
        assert "Working" in user.screen


async def test_training_in_the_app_can_be_paused_and_gives_the_weights_of_the_command():
    Path("colours.csv").write_text(PAIRS)
    async with using() as user:
        await user.press("[ f c o tab")
        assert "┃ colours.csv" in user.screen
        await user.press("enter")
        assert "2 pairs" in user.screen and "grass? green." in user.words
        await user.press("enter")
        live = user.workbench.trainings.live
        await user.until(lambda: len(live.history.losses) > 20)
        await user.press("space")
        await user.until(lambda: not live.running)
        assert "Paused" in user.screen and not live.history.finished
        await user.press("space")
        await user.until(lambda: user.session.model.name == "colours")
        await user.settle()
        assert user.text == " blue.\n" and "2 of 2 right" in user.screen and len(live.history.losses) == 500
    llmlab("train", "colours.csv", "--out", "by-command")
    weights = [
        (folder / "model.safetensors").read_bytes() for folder in (models_home() / "colours", Path("by-command"))
    ]
    assert weights[0] == weights[1]


async def test_stopping_opens_the_model_as_it_is_and_a_later_session_can_go_on():
    Path("colours.csv").write_text(PAIRS)
    async with using() as user:
        await user.press("[ f enter z enter s")
        await user.until(lambda: user.session.model.name == "colours")
        assert user.session.model.net.config.width == 64
    async with using("colours") as user:
        await user.press("[")
        assert "Space goes on" in user.screen
        await user.press("< > > > > > > > > > > > > > >")
        assert user.session.model.name == "colours", "the latest weights lie past the last checkpoint"
        await user.press("space")
        assert user.workbench.trainings.live.running


async def test_a_bad_file_is_explained_before_anything_is_made():
    Path("colours.csv").write_text(PAIRS + "sea?;\n")
    async with using(copy_of(CHECKPOINTS / "gpt2")) as user:
        await user.press("[ f enter")
        assert "line 4 has the question 'sea' but no answer" in user.words and not models_home().exists()


async def test_escape_while_a_training_is_prepared_leaves_no_folder():
    Path("many.csv").write_text("".join(f"what is {n} and {n}?,it is {2 * n}\n" for n in range(4000)))
    async with using() as user:
        await user.press("[ f enter")
        await user.send("enter")
        assert "Preparing" in user.screen
        await user.press("escape")
    assert not models_home().exists()


async def test_long_work_waits_until_it_is_asked_for(monkeypatch):
    for module in ("state.lab_lookups", "state.studies"):
        monkeypatch.setattr(f"llmlab.tui.{module}.LONG_WORK", 1000)
    async with using(CHECKPOINTS / "gpt2") as user:
        await user.press("g g g g")
        assert "Enter starts it" in user.words
        await user.press("enter")
        assert "Enter starts it" not in user.words and "change for" in user.words
        await user.press("] ]")
        assert "Enter runs it" in user.words
        await user.press("enter")
        assert "of 8 heads copy" in user.words
