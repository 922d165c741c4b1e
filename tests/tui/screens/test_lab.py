import gc
import time
import weakref
from pathlib import Path

import pytest

from llmlab.engine import Head, generate, load, sample
from llmlab.tui.text import RESERVED
from tests.support.app import LARGE, SMALL, using
from tests.support.paths import CHECKPOINTS, copy_of


def leader(user):
    return user.lab.view.step.top(1)[0]


async def test_it_opens_where_the_answers_part_and_r_gives_other_right_ones():
    async with using() as user:
        assert sum(c.p_final > 0.05 for c in user.lab.view.step.top(5)) == 4
        answers = [user.text]
        for _ in range(3):
            await user.pilot.press("r")
            await user.settle()
            assert user.text != answers[-1] and f"before: {answers[-1].strip()}" in user.screen
            answers.append(user.text)
        assert set(answers) <= user.session.model.corpus.replies["name a planet"]


async def test_an_answer_is_played_in_and_any_key_skips_to_its_end():
    async with using() as user:
        await user.send("r")
        await user.until(lambda: not user.session.writing)
        assert user.text.strip() not in user.screen
        await user.send("x")
        assert user.text.strip() in user.screen


@pytest.mark.parametrize(
    ("words", "why"), [(["--temperature", 0], "ignores the seed"), (["--top-k", 1], "100% certain here")]
)
async def test_where_r_changes_nothing_the_screen_says_why(words, why):
    async with using(*words) as user:
        await user.press("r")
        assert why in user.screen


async def test_heat_flattens_the_bars_and_cooling_ends_at_greedy():
    async with using() as user:
        before = leader(user)
        await user.press("T T T")
        assert leader(user).p_final < before.p_final - 0.05 and leader(user).p_model == before.p_model
        await user.press("t t t t t t t t")
        assert leader(user).p_final == 1 and "lowest notch" in user.screen


async def test_a_head_off_breaks_the_answer_and_undo_mends_it():
    async with using() as user:
        intact = user.text
        await user.press("2")
        assert user.text not in user.session.model.corpus.replies["name a planet"]
        assert "○ L0H1" in user.screen and "KL" in user.screen and "42.1%" in user.screen
        await user.press("u")
        assert user.text == intact
        await user.press("U 3 0")
        assert user.text == intact


async def test_enter_forces_a_candidate_and_x_releases_it():
    async with using() as user:
        await user.press("down down enter")
        assert user.text.startswith(" venus shines") and "1 forced" in user.screen
        await user.press("x")
        assert user.text.startswith(" saturn")


async def test_every_pane_follows_the_cursor_into_the_prompt_too():
    async with using() as user:
        await user.press("end left")
        assert all(text in user.screen for text in ("Step 33: '.'", "Choosing '.'", "▸ ."))
        await user.press("home left left")
        assert "Prompt character 18: 'a'" in user.screen and "given, not drawn" in user.screen


async def test_walking_moves_the_cursor_by_itself():
    async with using() as user:
        await user.send("w")
        await user.until(lambda: "Step 2:" in user.screen)


async def test_a_refused_prompt_stays_in_the_editor_and_escape_keeps_the_old_one():
    async with using() as user:
        await user.enter("e", "q [/] é")
        assert "q [/] é" in user.screen and "not in tiny's alphabet" in user.screen
        await user.press("ctrl+u enter")
        assert "prompt is empty" in user.screen
        await user.press("escape")
        assert user.session.experiment.prompt == "name a planet"
        await user.enter("e", "What is jazz?")
        assert user.text == " jazz is music that swings.\n"


async def test_the_editor_moves_and_deletes():
    async with using() as user:
        await user.press("e end ctrl+w backspace home right delete delete i c e enter")
        assert user.session.experiment.prompt == "nicee a"


async def test_every_knob_can_be_turned_typed_and_reset_with_arrows_tab_and_enter():
    async with using("--temperature", 1) as user:
        await user.press("tab tab")
        for line in range(16):
            if line in (5, 6):  # the seed and the limit are no part of the sampler
                await user.press("down")
                continue
            before = user.session.experiment.sampler
            await user.press("right")
            if user.session.experiment.sampler == before:
                await user.press("left")
            assert len(user.session.experiment.sampler.changes()) == 1
            await user.press("space down")
        await user.press("up " * 10)
        await user.enter("enter", "-5")
        assert "from 0 to 4,294,967,295" in user.words
        await user.enter("ctrl+u", "1234")
        assert user.session.experiment.seed == 1234


async def test_a_model_that_cannot_open_leaves_the_one_that_is():
    async with using() as user:
        await user.enter("m", "nothing-here")
        assert "There is no model 'nothing-here'" in user.screen and user.session.model.name == "tiny"
        await user.enter("m", "bigram")
        await user.press("1")
        assert "has no heads" in user.words and "what follows 'the'" in user.screen
        await user.press("u")
        assert user.text == " saturn wears the brightest rings.\n"


async def test_checkpoints_keep_the_prompt():
    async with using("--prompt", "what is dew") as user:
        await user.press("< < < < <")
        assert (user.session.model.name, user.session.experiment.prompt) == ("tiny@100", "what is dew")


async def test_the_mouse_works_too():
    async with using() as user:
        await user.click("● L1H0")
        assert user.session.experiment.off == {Head(1, 0)}
        await user.click("○ L1H0")
        await user.click("rings")
        assert "Step 28: 'r'" in user.screen
        await user.click("Studies")
        assert user.workbench.screen == "Studies"


async def test_a_russian_layout_has_the_same_keys():
    async with using() as user:
        await user.press("к Е ъ")
        experiment = user.session.experiment
        assert (experiment.seed, experiment.sampler.temperature, user.workbench.screen) == (79, 1, "Sampler")


async def test_a_resize_keeps_everything():
    async with using() as user:
        await user.press("2 right")
        first = user.screen
        for size, expected in ((LARGE, "Logit lens"), ((50, 10), "needs 72×20"), ((80, 24), first)):
            await user.resize(size)
            assert expected in user.screen


async def test_a_pasted_prompt_of_several_lines_is_text_and_keeps_the_grid():
    text = "[/] \x1b[31m\r\n你好 😀 ក្មេង"
    async with using(copy_of(CHECKPOINTS / "gpt2"), "--max-tokens", 3) as user:
        await user.paste(text)
        await user.press("enter")
        assert user.session.experiment.prompt == text.replace("\r", "")
        assert "[/] \\x1b[31m↵" in user.screen and "你好 😀 ក្មេង" in user.screen.replace(RESERVED, "")
        for keys in ("left left", "i", "v", "e"):
            await user.press(keys)
            assert {line.cell_length for line in user.app.frame()} == {80} and "\x1b" not in user.screen


async def test_an_instruction_model_opens_with_its_template_and_the_switches_change_the_ids():
    Path("prompt.txt").write_text("tea\n")
    async with using(copy_of(CHECKPOINTS / "qwen2"), "--prompt", "hi") as user:
        model, fed = user.session.model, lambda: user.session.run.prompt_ids
        assert model.decode(fed()) == "<s>[hi]</s>\nreply:"
        await user.press("C b")
        assert model.decode(fed()) == "<s>hi"
        await user.press("O p tab enter")
        assert model.decode(fed()) == "<s>tea"


async def test_an_answer_can_be_stopped_and_continued(monkeypatch):
    def sample_slowly(*args):  # or the answer may be finished before the key comes
        time.sleep(0.005)
        return sample(*args)

    monkeypatch.setattr("llmlab.engine.generation.generate.sample", sample_slowly)
    async with using("bigram", "--temperature", 0, "--dry", 0.0001, "--penalty-window", 8) as user:
        await user.press("tab" + " down" * 6 + " enter")
        await user.type("4000")
        await user.send("enter")
        await user.until(lambda: user.session.run.experiment is user.session.experiment)
        await user.press("s")
        stopped = user.session.run
        assert 0 < len(stopped.steps) < 4000 and generate(stopped.experiment).text == stopped.text
        await user.press("s")
        assert user.text.startswith(stopped.text) and len(user.session.run.steps) == len(stopped.steps) + 30


async def test_the_map_switches_heads_and_layers_and_picks_the_strips():
    async with using(copy_of(CHECKPOINTS / "gpt2"), "--prompt", "the tea") as user:
        await user.press("h left up up up down space")
        assert user.session.experiment.off == {Head(0, 1)}
        await user.press("enter right X z")
        assert len(user.session.experiment.off) == 5 and Head(0, 1) in user.lab.choices.rows[:4]
        fresh = generate(user.session.experiment.having(model=load("model")))
        assert user.session.experiment.ablate == "mean" and user.text == fresh.text
        for measure in ("induction", "previous", "share", "ablation", "direct"):
            await user.press("g")
            assert f"Heads · {measure}" in user.screen and "working" not in user.screen


async def test_a_stop_cuts_that_answer_only():
    async with using() as user:
        user.session.stop_at(3)
        await user.settle()
        assert user.text == " sa"
        await user.press("r")
        assert user.text == " jupiter is the largest of all.\n"


async def test_a_model_that_is_closed_leaves_memory_at_once():
    async with using(copy_of(CHECKPOINTS / "gpt2")) as user:
        await user.press("1 g left l ] l g ] down ] ]")
        weights = weakref.ref(user.session.model.net)
        gc.disable()
        try:
            await user.enter("m", "tiny")
            assert weights() is None
        finally:
            gc.enable()


async def test_undo_passes_a_model_that_is_gone_and_choosing_a_file_again_reads_it_again():
    Path("words.txt").write_text("a b a b")
    async with using() as user:
        await user.enter("m", "words.txt")
        Path("words.txt").write_text("c d c d")
        await user.enter("m", "words.txt")
        assert user.text.startswith(" d c")
        await user.enter("m", "bigram")
        Path("words.txt").unlink()
        await user.press("u")
        assert "skipped" in user.screen
        await user.press("u u")
        assert user.session.model.name == "tiny"


async def test_j_jumps_to_where_a_loop_repeats_and_the_arrows_go_by_lines_in_the_text():
    async with using("bigram", "--temperature", 0) as user:
        await user.press("j")
        assert "Step 5: ' coffee'" in user.screen and "repeat itself" in user.screen
        await user.press("shift+tab shift+tab down")
        assert user.lab.choices.cursor > 10


async def test_typed_settings_add_to_those_that_are_set():
    async with using("--temperature", 0) as user:
        await user.enter("S", "dry 0.8")
        assert user.session.experiment.sampler.changes() == {"temperature": 0, "dry": 0.8}


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_every_pane_can_be_drawn_before_the_first_token_of_a_one_token_prompt(size):
    async with using(CHECKPOINTS / "gpt2", "--prompt", "a", size=size) as user:
        user.session.abandon()
        await user.press(
            "h g g g g g l v down i escape left right end down enter j c c w ] l ] ] down enter @Lab shift+tab down"
        )
        assert "stopped" in user.screen
        await user.press("s")
        assert user.session.run.stop
