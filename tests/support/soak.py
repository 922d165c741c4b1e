"""Random keys, pastes, clicks and resizes, across all screens and bundled models."""

import random

from textual import events

from llmlab.engine import generate, load
from llmlab.tui.keys import GROUPS, SCREENS
from tests.support.app import mouse_event, using

KEYS = [key for group in GROUPS.values() for entry in group for key in entry.keys.split() if key not in ("q", "ctrl+c")]
KEYS += ["enter", "escape", "tab", "down", "right"] * 4 + ["backspace", "ctrl+u", "ctrl+w", "ctrl+j", "к", "é"]
MOUSE = [events.MouseScrollUp, events.MouseScrollDown]
PASTES = ["what is dew", "the river", "что такое мёд", "[/]\x1b[2J", "你好 😀 ក្មេង", "a\r\nb", "x" * 3000, "1, 2, -inf"]
PASTES += ["0.5", "L1H1", "temperature 3, xtc 1", "1e30 0", "7", "nan", "", "\0", "~nobody/"]
SIZES = [(80, 24), (160, 48), (72, 20), (80, 23), (120, 34), (119, 60), (250, 36), (100, 30), (30, 5)]
MODELS = ["tiny", "tiny-wide", "tiny-ru", "bigram"]


async def soak(seed, count, models=MODELS, watch=lambda done: None):
    """Every frame must fill the terminal exactly, and a run at rest must equal a fresh one."""
    chance, size, screens = random.Random(seed), SIZES[0], set()
    async with using() as user:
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
            elif roll < 0.125:
                while user.app.screen is not user.app.tab:
                    await user.send("escape")
                if chance.random() < 0.7:
                    await user.enter("m", str(chance.choice(models)))
                await user.press("@" + min(SCREENS, key=lambda screen: (screen in screens, chance.random())))
            elif user.app.screen is not user.app.tab and roll < 0.35:
                await user.send(chance.choice(["enter", "escape"]))
            else:
                await user.send(chance.choice(KEYS))
            assert [line.cell_length for line in user.app.frame()] == [size[0]] * size[1], user.screen
            screens.add(user.workbench.screen)
            if done % 50 == 49:
                await user.until(lambda: not user.session.writing)
                run = user.session.run
                if run.stop and (user.workbench.trainings.live is None):
                    assert run.experiment == user.session.experiment
                    assert generate(run.experiment.having(model=load(str(run.experiment.model.address)))).ids == run.ids
                watch(done + 1)
    return screens
