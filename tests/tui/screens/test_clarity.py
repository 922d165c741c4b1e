"""The screens explain themselves, and do not mislead."""

import json
import re
import shlex

import pytest

from llmlab.engine import Head
from llmlab.tui.glossary import glossary
from llmlab.tui.widgets.knobs import FIELDS, label_of
from tests.support.app import LARGE, using
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS


@pytest.mark.parametrize(
    ("model", "keys"),
    [("tiny", ""), ("tiny", "2"), ("tiny", "v"), ("tiny", "i"), ("bigram", ""), (CHECKPOINTS / "gpt2", ""),
     ("tiny", "]"), ("tiny", "] ]"), ("tiny", "A"), ("tiny", "] w"), ("tiny", "I"), ("tiny", "I home"),
     ("tiny", "I down"), ("tiny", "I end"), ("tiny", "I enter enter"), ("tiny", "["), ("tiny", "[ f enter"),
     ("bigram", "[")],
)  # fmt: skip
async def test_every_pane_describes_itself_whole_at_80_by_24(model, keys):
    async with using(model) as user:
        await user.press(f"{keys} d")
        for _ in user.app.tab.stops():
            text = " ".join(user.app.tab.panes[user.app.tab.chosen].explanation().split())
            assert len(text) > 100 and text in user.words, user.screen
            await user.press("tab")


async def test_a_description_follows_the_figures():
    async with using() as user:
        await user.press("d")
        assert "'s' got 9.54, which softmax turns into 42.1%" in user.words
        await user.press("r")
        assert "'j' got 8.11, which softmax turns into 10.0%" in user.words


def test_the_glossary_has_every_knob_and_the_words_of_the_first_screen():
    assert {*map(label_of, FIELDS), "L0H0", "logit", "entropy", "token", "attention"} <= glossary().keys()


async def test_the_text_shows_which_token_the_chosen_head_looks_at():
    async with using() as user:
        position = int(user.lab.view.step.attention[Head(0, 0)].argmax())
        assert f"looked at at 3:{position + 3}: t" in user.marked_screen and "plane" + "t?" in user.screen


async def test_a_question_that_was_never_learnt_is_said_to_be():
    async with using("--prompt", "what is snow", "--temperature", 0) as user:
        assert "It never learnt this question." in user.screen
        await user.enter("e", "What is dew?")
        assert "never learnt" not in user.screen
    assert "never learnt" in llmlab("generate", "tiny", "what is snow")[2]


async def test_the_matrix_has_a_row_for_each_query():
    async with using(size=LARGE) as user:
        await user.press("v")
        rows = user.app.tab.report().rows
        assert "query ↓" in user.screen and "key →" in user.screen
        assert (rows[0]["text"], rows[0]["key 0: q"], rows[0]["key 1: :"]) == ("q", 1, None)
        assert re.search(r"▸ · .*plane", user.screen), "the query before the cursor's token is a space"


async def test_the_head_map_follows_the_edits_as_its_command_does():
    async with using(CHECKPOINTS / "gpt2", "--prompt", "the tea", "--off", "L0H1") as user:
        await user.press("right right h")
        report = user.app.tab.report()
        heads = json.loads(llmlab(*shlex.split(report.command.text())[1:], "--json")[1])["heads"]
        assert {row["head"]: row["direct"] for row in report.rows} == {name: heads[name]["direct"] for name in heads}
        assert heads["L0H1"]["direct"] == 0
        await user.press("g")
        assert "intact" in user.app.tab.report().title


async def test_a_signed_map_can_be_read_without_colour():
    async with using(CHECKPOINTS / "gpt2", "--prompt", "the tea", size=LARGE) as user:
        values = user.lab.view.head_values
        grid = "".join(re.findall(r"│ H\d (.*)", user.screen))
        assert values.min() < 0 < values.max() and set(grid) & set("−=≡") and set(grid) & set("░▒▓█")


async def test_a_penalty_is_named_and_its_score_shown():
    async with using("bigram", "--temperature", 0, "--presence-penalty", 2, size=LARGE) as user:
        step = next(step for step in user.session.run.steps if step.top(1)[0].id != step.id)
        await user.press("right " * step.index)
        leader = step.top(1)[0]
        assert f"{leader.logit:.2f} {leader.logit - 2:.2f}" in user.words
        assert "presence penalty, then cut by greedy" in user.words


async def test_up_from_a_token_far_down_moves_one_row_and_its_row_stays():
    async with using("--force", "1:1") as user:
        await user.press("home right")
        before = re.search(r"chosen at (\d+):3: (.*)", user.marked_screen)
        await user.press("up")
        assert f"chosen at {int(before[1]) - 1}:3" in user.marked_screen and before[2][:12] in user.words
        await user.press("down")
        assert before[0] in user.marked_screen


async def test_a_small_weight_is_not_drawn_as_a_full_bar():
    async with using(size=LARGE) as user:
        most = float(user.lab.view.step.attention.max())
        assert 0.5 < most < 0.6 and "▇ 60%" in user.screen


async def test_the_curve_covers_the_present_temperature_and_says_what_the_leader_does():
    async with using("--temperature", 10) as user:
        await user.press("]")
        await user.enter("e", "coffee 10, tea 0")
        assert "coffee never falls to one half" in user.screen and re.search(r"8 +10 +12 ", user.screen)
        await user.enter("e", "coffee 1, tea 1, water 0")
        assert "never passes one half" in user.screen


async def test_the_palette_finds_screens_and_lessons_by_what_they_are_for():
    async with using() as user:
        await user.press(": d e c i d e d")
        await user.until(lambda: "Go to the Trace screen" in user.screen and "lesson Where an answer" in user.words)
