import shlex

from pytest import approx

from llmlab.engine import Hide, Steer, generate, heads, lens
from tests.support.app import LARGE, using
from tests.support.commands import as_json
from tests.support.paths import CHECKPOINTS
from tests.support.replay import check_against_command


def replayed(user):
    return as_json(*shlex.split(user.app.tab.report().command.text())[1:])


async def test_a_target_and_its_rival_are_picked_from_the_bars_and_followed_wherever_the_cursor_is():
    async with using(size=LARGE) as user:
        await user.press("down F enter down F enter")
        assert "◆m" in user.screen and "◇v" in user.screen and "'m' less 'v': +0.66" in user.screen
        await user.press("right right g")
        model, asked = user.session.model, {"after": " sa", "target": "m", "versus": "v"}
        assert user.lab.view.head_values == approx(heads(model, "name a planet", **asked).change)
        assert replayed(user)["measure"] == "logit of 'm' less 'v'"
        await user.press("l")
        expected = lens(model, "name a planet", **asked)
        assert [row.measure for row in user.lab.view.lens] == approx(expected.measure)
        assert [row["measure"] for row in replayed(user)["layers"]] == approx(expected.measure)
        await user.press("F backspace enter")
        assert "◆" not in user.screen
        await user.press("u")
        assert "◆m" in user.screen and "◇v" in user.screen


async def test_a_typed_target_of_several_tokens_says_which_one_is_followed():
    async with using() as user:
        await user.enter("F", "jupiter")
        assert "is 7 tokens" in user.words and "The first, 'j', is followed" in user.words
        await user.enter("F", "%")
        assert "not in tiny's alphabet" in user.words and user.session.inquiry.target == "j"
    async with using(CHECKPOINTS / "gpt2", "--prompt", "in") as user:
        await user.enter("F", "the")
        assert user.session.inquiry.target == " the"


async def test_edits_are_added_switched_and_removed_in_one_list():
    async with using("--prompt", "what is jazz", "--temperature", 0) as user:
        intact = user.text
        await user.press("2 D down enter down enter")
        await user.type("jazz")
        await user.press("enter")
        assert user.session.experiment.hide == (Hide("11-14"),)
        assert "● 11-14 hidden 'jazz'" in user.screen and "● L0H1 off" in user.screen
        assert replayed(user)["text"] == user.text != intact
        await user.press("space down space")
        assert "○ 11-14 hidden" in user.screen and "○ L0H1 off" in user.screen and user.text == intact
        await user.press("up space")
    async with using("--resume") as user:
        assert "● 11-14 hidden" in user.screen and "○ L0H1 off" in user.screen
        await user.press("backspace")
        assert "11-14" not in user.screen and user.text == intact
        await user.press("u")
        assert "● 11-14 hidden" in user.screen
        await user.press("0")
        assert "L0H1 off" not in user.screen and not user.session.experiment.edits


async def test_the_text_follows_the_steering_knob():
    async with using("--temperature", 0) as user:
        intact = user.text
        await user.enter("ctrl+p", "steer the text")
        await user.press("enter right right")
        steer = user.session.experiment.steer
        assert steer == Steer(*user.session.model.opposites, 1, 1.5) and "L1 steered by 1.5" in user.screen
        assert user.text == generate(user.session.experiment).text == replayed(user)["text"] != intact
        await user.press("left " * 6)
        assert user.text == intact
        await user.press("escape D")
        x, y = user.place_of("− name a warm")
        await user.drag((x + 2, y + 1))
        assert user.session.experiment.steer.strength < 0


async def test_an_edit_that_cannot_act_is_refused_in_its_form():
    async with using() as user:
        await user.enter("ctrl+p", "switch off a sublayer")
        await user.type("L7.mlp")
        await user.press("enter")
        assert "has no layer 7" in user.words and not user.session.experiment.edits
        await user.press("ctrl+u")
        await user.type("L1.mlp@19, L0N3")
        await user.press("enter")
        assert "● L1.mlp@19 off" in user.screen and "● L0N3 off" in user.screen


async def test_the_command_for_a_token_leaves_out_an_edit_that_comes_after_it():
    async with using("tiny", "--off", "L0H0@41,L0H1@20-30", size=LARGE) as user:
        await user.press("right right right l")
        command = user.app.tab.report().command.text()
        assert "L0H1@20-30" in command and "L0H0@41" not in command
        assert check_against_command(user) == "lens"
