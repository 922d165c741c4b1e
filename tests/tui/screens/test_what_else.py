"""Conversations, the tree of answers, and a second model, in the app."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest
from pytest import approx

from llmlab.engine import diff, load
from tests.support.app import LARGE, using
from tests.support.chat import TALK, chat_model
from tests.support.commands import as_json
from tests.support.replay import check_against_command


def replayed(command):
    return as_json(*shlex.split(command.text())[1:])


async def test_a_conversation_goes_on_and_any_turn_can_be_edited_hidden_or_removed():
    chat_model()
    async with using("./model", "--prompt", "hi", "--max-tokens", 3, size=LARGE) as user:
        answer = user.text
        await user.enter("R", "and the tea?")
        assert user.session.experiment.messages == (("user", "hi"), ("assistant", answer))
        assert [user.screen.count(f"{role}▏") for role in ("system", "user", "assistant")] == [1, 2, 2]
        await user.enter("V enter", "be brief")
        await user.enter("down enter", "hello")
        await user.press("space")
        experiment = user.session.experiment
        assert (experiment.system, experiment.messages[0].content, str(experiment.hide[0])) == (
            "be brief",
            "hello",
            "user1",
        )
        assert "○ user1" in user.screen and "share on user1" in user.screen
        assert replayed(user.app.tab.command())["text"] == user.text
        assert [row["mean_share"] == 0 for row in user.app.tab.report().rows[:4]] == [False, True, False, False]
        assert check_against_command(user) == "generate"
        assert all(f"With {name} hidden it wrote" in user.app.tab.report().finding for name in ("user1", "nothing"))
    async with using("--resume") as user:
        assert user.session.experiment.having(model=experiment.model) == experiment
        await user.press("down backspace")
        assert (user.session.experiment.messages, user.session.experiment.prompt) == ((), "and the tea?")
        await user.press("u escape C")
        assert not user.session.experiment.chat and "u brings the conversation back" in user.words


async def test_a_conversation_is_read_from_a_file_and_a_damaged_one_changes_nothing():
    chat_model()
    Path("talk.json").write_text(json.dumps(TALK))
    Path("cut.json").write_text(json.dumps(TALK)[:-5])
    async with using("./model", "--max-tokens", 3) as user:
        await user.enter("O", "talk.json")
        assert (user.session.experiment.prompt, user.session.experiment.prefill) == ("hi", "the tea")
        await user.enter("O", "cut.json")
        assert "not valid JSON" in user.words and user.session.experiment.prefill == "the tea"
    async with using() as user:
        await user.press("R")
        assert "tiny has no chat template" in user.words


async def test_the_tree_follows_the_sampler_and_a_branch_opens_in_the_lab():
    async with using() as user:
        await user.press("@Branches down")
        assert "31.8%" in user.screen and "mars is red with rust.↵" in user.screen
        await user.press("enter")
        assert user.text == " mars is red with rust.\n" and user.workbench.screen == "Lab"
        await user.press("@Branches")
        assert "saturn" in user.screen, "the forced tokens leave the tree as it is"
        await user.enter("/", "dawn")
        await user.press("j")
        assert "is 14%; after 'v' at step 1, 100%" in user.screen and user.workbench.branches.node.text == " v"
        await user.press("k K")
        assert "mars" not in user.screen


async def test_a_deepened_tree_is_undone_resumed_exported_and_replayed():
    async with using("--temperature", 1.5) as user:
        await user.press("@Branches f")
        await user.type("3")
        await user.press("tab")
        await user.type("0")
        await user.press("enter")
        assert "every possible text" in user.words
        await user.type(".02")
        await user.press("enter down space")
        nodes = user.workbench.branches.tree.nodes
        assert max(len(node.ids) for node in nodes) == 6
        assert [node["p"] for node in replayed(user.app.tab.command())["nodes"]] == [node.p for node in nodes]
        await user.press("E down enter enter")
        assert len(list(csv.DictReader(Path("llmlab.csv").read_text("utf-8-sig").splitlines()))) == len(nodes)
        await user.press("+ u")
    async with using("--resume") as user:
        assert user.workbench.branches.tree.nodes == nodes


async def test_a_second_model_stands_in_the_bars_and_a_key_jumps_to_the_largest_change():
    async with using() as user:
        await user.enter("M", "tiny@100")
        text = user.session.model.decode(user.lab.view.tokens)
        expected = diff(load("tiny"), load("tiny@100"), text)
        await user.press("j")
        at = int(expected.kl.argmax())
        assert user.lab.view.position == at + 1 and f"KL divergence to tiny@100: {expected.kl[at]:.3f}" in user.screen
        assert f"{expected.p_other[at]:.1%}" in user.screen and "same→KL" in user.screen
        assert replayed(user.app.tab.commands()[1])["mean_kl"] == approx(expected.mean_kl)
        await user.press("E enter enter")
        assert '"other":"tiny@100"' in Path("llmlab.html").read_text()
        await user.press("M")
        assert "tiny@100" not in user.screen and "likely→unlikely" in user.screen
        await user.press("u")
    async with using("--resume") as user:
        assert user.lab.view.diff.mean_kl == approx(expected.mean_kl)
        await user.press("M")
        await user.enter("M", "tiny-ru")
        assert "vocabularies differ" in user.words and not user.session.inquiry.beside


async def test_a_fork_stacks_its_ways_as_high_as_their_chances_and_a_click_takes_one():
    async with using(size=LARGE) as user:
        await user.press("@Branches")
        rows = [line for line in user.screen.split("Forks along the branch")[1].split("\n") if "▌" in line[:9]][1:]
        own = [row for row in rows if row.count("▌") == 2]
        assert len(own) / len(rows) == approx(0.464, abs=0.02) and "saturn·wears" in "".join(own)
        await user.click("venus·shines")
        assert "14.0% of all answers have 'v' here" in user.screen


@pytest.mark.parametrize("length", range(50, 67, 4))
async def test_the_markup_that_closes_a_turn_never_takes_a_line_of_its_own(length):
    chat_model()
    async with using("./model", "--prompt", "x" * length, "--max-tokens", 1, size=(80, 40)) as user:
        await user.press("shift+tab shift+tab")
        assert "assistant▏" in user.screen and not re.search(r"▏<\|im_end\|>↵? *[│┃]", user.screen)


async def test_a_finished_line_either_holds_the_text_sought_or_does_not():
    async with using("--temperature", 1.5) as user:
        await user.enter("@Branches /", "rust")
        lines = [line for line in user.screen.split("Forks along")[0].split("\n") if "↵" in line]
        assert len(lines) > 3 and all((" 100% " if "rust" in line else " 0% ") in line for line in lines)
        assert "The chance of 'rust' is" in user.screen


async def test_in_a_conversation_the_largest_changes_are_those_of_the_answer():
    chat_model()
    async with using("./model", "--beside", "./model", "--off", "L0H0", "--max-tokens", 3) as user:
        for _ in range(4):
            await user.press("j")
            assert "of the 3 largest" in user.screen and not user.lab.view.in_prompt


async def test_the_chosen_token_stays_in_view_along_a_branch_with_more_forks_than_fit():
    async with using("bigram", "--temperature", 0.3, size=(72, 20)) as user:
        await user.press("@Branches + + +")
        branches = user.workbench.branches
        assert len(branches.path[-1].text) + 2 * len(branches.path) > 72
        for node in branches.path:
            assert branches.node == node
            word = user.session.model.label(node.ids[-1]).strip()
            assert len(re.findall(rf"cursor at \S+ ·?{word}\n", user.marked_screen)) == 2, (
                "in the list and in its block"
            )
            await user.press("right")
