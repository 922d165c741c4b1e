"""Every key that a screen lists does something there."""

from pathlib import Path

import pytest

from llmlab.tui.keys import SCREENS, keys_on
from tests.support.app import using

# From each of these states, the listed keys are tried that have done nothing so far.
STATES = {
    "Lab": ["r", "2 down enter", "r u", "down", "tab tab"],
    "Sampler": ["] down down down", "] T down", "] T u", "] g"],
    "Studies": ["r ] ] down enter down", "r u ] ] enter", "] ] down down"],
    "Inside": ["r I", "2 I", "r u I enter", "I end"],
    "Trace": ["@Trace g", "@Trace h end right", "@Trace e tab backspace k enter", "@Trace g u up up", "@Trace left"],
    "Branches": [
        "@Branches T T down",
        "@Branches T u",
        "@Branches / m a r s enter",
        "@Branches down",
        "@Branches tab",
        "@Branches T T T",
    ],
    "Train": ["[ up up", "r u [", "[ f enter"],
}
UNSEEN = {"q", "ctrl+c", "ctrl+l"}  # the real terminal's tests press these


@pytest.mark.slow
@pytest.mark.parametrize("screen", SCREENS)
async def test_every_listed_key_changes_the_screen(screen):
    listed = [key for entry in keys_on(screen) for key in entry.keys.split()]
    assert len(listed) == len(set(listed))
    dead = set(listed) - UNSEEN
    for state in STATES[screen]:
        keys = sorted(dead)
        while keys:  # in the first state, one visit serves until a key opens a dialog or another screen
            async with using() as user:
                await user.press(state)
                while keys:
                    key, before = keys.pop(), user.picture
                    await user.press(key)
                    if user.picture != before:
                        dead.remove(key)
                        if state != STATES[screen][0] or user.app.screen is not user.app.tab or key in "[]":
                            break
                        await user.press("f9")  # any key takes a message away, which must not count for the next
    assert not dead


async def test_the_palette_runs_an_action_and_finds_a_word_in_the_glossary():
    async with using() as user:
        await user.enter("ctrl+p", "raise the temp")
        assert user.session.experiment.sampler.temperature == 1
        await user.enter(":", "light theme")
        assert user.app.theme == "light"
        await user.enter(":", "entropy")
        assert "Glossary" in user.screen and "like tossing a coin" in user.words


async def test_the_footer_follows_the_focus_and_can_be_clicked():
    async with using() as user:
        await user.press("tab tab")
        assert "←→ turn" in user.screen and user.screen.endswith("q quit")
        await user.press("escape")
        await user.click("again")
        assert "seed 79" in user.screen and "←→ turn" not in user.screen


async def test_the_editor_jumps_by_words_selects_and_undoes():
    async with using() as user:
        await user.press("e end ctrl+left shift+end")
        await user.type("bird")
        assert "┃ name a bird" in user.screen
        await user.press("ctrl+u ctrl+z enter")
        assert user.session.experiment.prompt == "name a bird"


async def test_ctrl_c_and_escape_in_the_editor_throw_nothing_away():
    async with using() as user:
        await user.press("e")
        await user.type("what is half a")
        await user.press("ctrl+c")
        assert "┃ what is half a" in user.screen
        await user.press("escape e up")
        assert "┃ what is half a" in user.screen and user.session.experiment.prompt == "name a planet"


async def test_the_editor_remembers_the_prompts_of_earlier_sessions():
    async with using() as user:
        await user.enter("e", "what is dew")
        await user.enter("e", "what is jazz")
    async with using() as user:
        await user.press("e up up down up enter")
        assert user.session.experiment.prompt == "what is dew"


async def test_the_file_picker_completes_a_name_and_can_be_browsed():
    Path("prompts").mkdir()
    for name, prompt in (("dew [b].txt", "what is dew"), ("jazz.txt", "what is jazz")):
        Path("prompts", name).write_text(prompt)
    async with using() as user:
        await user.press("O p tab")
        assert "┃ prompts/" in user.screen and "dew [b].txt" in user.screen
        await user.press("j tab enter")
        assert user.session.experiment.prompt == "what is jazz"
        await user.press("O p tab down enter")
        assert user.session.experiment.prompt == "what is dew"
