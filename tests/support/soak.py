"""Random keys, pastes, clicks and resizes, across all screens and bundled models."""

import random
from collections import Counter

from textual import events

from llmlab.tui.keys import GROUPS, SCREENS
from tests.support.app import mouse_event, using
from tests.support.replay import check_against_command

KEYS = [key for group in GROUPS.values() for entry in group for key in entry.keys.split() if key not in ("q", "ctrl+c")]
KEYS += ["enter", "escape", "tab", "down", "right"] * 4 + ["backspace", "ctrl+u", "ctrl+w", "ctrl+j", "к", "é"]
MOUSE = [events.MouseScrollUp, events.MouseScrollDown]
PASTES = ["what is dew", "the river", "что такое мёд", "[/]\x1b[2J", "你好 😀 ក្មេង", "a\r\nb", "x" * 3000, "1, 2, -inf"]
PASTES += ["0.5", "L1H1", "temperature 3, xtc 1", "1e30 0", "7", "nan", "", "\0", "~nobody/"]
SIZES = [(80, 24), (160, 48), (72, 20), (80, 23), (120, 34), (119, 60), (250, 36), (100, 30), (30, 5)]
MODELS = ["tiny", "tiny-wide", "tiny-ru", "bigram"]


# Random keys seldom get through a form, so these take turns with them.
ERRANDS = [
    "@Lab R s o enter", "@Lab V down space", "@Lab V enter o k enter", "@Lab M enter", "@Lab M @ 1 0 0 enter",
    "@Lab down F enter",
    "@Lab D down down down enter enter enter", "@Lab D down down down enter down enter enter",
    "@Lab D down down down enter down down enter enter right", "@Trace h end right p", "@Trace enter",
    "@Branches / e enter space", "@Branches down enter", "@Lab l", "@Lab g", "@Lab tab tab tab", "@Lab A",
]  # fmt: skip


async def close_dialogs(user):
    while user.app.screen is not user.app.tab:
        await user.send("escape")


async def soak(seed, count, models=MODELS, watch=lambda done: None):
    """Every frame must fill the terminal exactly, and a screen at rest must equal a fresh run of its command.

    Gives the screens that were visited, and how often each command was compared.
    """
    chance, size, screens, compared = random.Random(seed), SIZES[0], set(), Counter()
    async with using(models[0]) as user:
        for done in range(count):
            roll = chance.random()
            if roll < 0.02:
                size = chance.choice(SIZES)
                await user.resize(size, settle=False)
            elif roll < 0.07:
                await user.post(events.Paste(chance.choice(PASTES)))
            elif roll < 0.10:
                place = chance.randrange(size[0]), chance.randrange(size[1] - 1)  # the footer has quit in it
                for kind in chance.choice([(events.MouseDown, events.MouseUp), *([kind] for kind in MOUSE)]):
                    await user.post(mouse_event(kind, *place))
            elif roll < 0.11:
                await close_dialogs(user)
                await user.enter("m", str(chance.choice(models)))
            elif roll < 0.16:
                await close_dialogs(user)
                await user.press(
                    chance.choice(
                        [*ERRANDS, *(f"@{each}" for each in SCREENS if each not in screens for _ in range(9))]
                    )
                )
            elif user.app.screen is not user.app.tab and roll < 0.4:
                await user.send(chance.choice(["enter", "escape"]))
            else:
                await user.send(chance.choice(KEYS))
            assert [line.cell_length for line in user.app.frame()] == [size[0]] * size[1], user.screen
            screens.add(user.workbench.screen)
            if done % 20 == 19 and user.workbench.trainings.live is None:
                await close_dialogs(user)
                await user.settle()
                assert user.session.run.experiment == user.session.experiment
                compared[check_against_command(user)] += 1
                watch(done + 1)
    return screens, compared
