"""Every state of every screen, as text with its cursor and focus, and a few in colour. Look before you update."""

from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from llmlab.tui.state.training_run import TrainingRun
from llmlab.tui.terminal.wire import in_ascii
from tests.support.app import LARGE, SMALL, using
from tests.support.chat import chat_model
from tests.support.paths import CHECKPOINTS, REFERENCE, copy_of


class Text(SingleFileSnapshotExtension):
    file_extension, _write_mode = "txt", WriteMode.TEXT


class Picture(Text):
    file_extension = "svg"


PRETRAINED = "model --prompt coffee --max-tokens 12 --temperature 0"
CHAT = "model --prompt hi --system kind --max-tokens 4 --temperature 0"
STATES = {  # name: arguments, keys
    "lab": ("", ""),
    "lab-again": ("", "r"),
    "lab-hot": ("", "T T T T T"),
    "lab-head-off": ("", "2"),
    "lab-forced": ("", "down enter"),
    "lab-in-prompt": ("", "home left left left left"),
    "lab-knobs": ("--preset llama.cpp", "tab tab down down"),
    "lab-entropy": ("", "a a f shift+tab"),
    "lab-matrix": ("", "v"),
    "lab-lens": ("", "l"),
    "lab-tokens": ("", "i"),
    "lab-russian": ("tiny-ru", ""),
    "lab-bigram": ("bigram --temperature 0", ""),
    "lab-pretrained": (PRETRAINED, ""),
    "lab-map": (PRETRAINED, "h 1"),
    "lab-described": ("", "d"),
    "lab-described-strips": ("", "d shift+tab"),
    "lab-unlearnt": ("--prompt snow", ""),
    "lab-penalty": ("--temperature 0 --repeat-penalty 3", "home right right right"),
    "glossary": ("", "ctrl+p e n t r o p y"),
    "file-picker": ("", "O"),
    "editor": ("", "e"),
    "editor-refusal": ("", "e [ / ] enter"),
    "message": ("", "b"),
    "models": ("", "m"),
    "presets": ("", "y"),
    "help": ("", "?"),
    "palette": ("", "ctrl+p h e a d"),
    "export": ("", "E"),
    "command": ("", "2 Y"),
    "lessons": ("", "L"),
    "lesson-asks": ("--lesson 6", ""),
    "lesson-explains": ("--lesson 2", "T T T T"),
    "sampler": ("", "] 3"),
    "sampler-lab-step": ("--preset llama.cpp", "] l"),
    "sampler-grid": ("", "] g"),
    "study": ("", "] ]"),
    "study-answers": ("", "] ] down enter down down enter"),
    "study-beside": ("", "] ] down b enter"),
    "study-unseen": ("", "] ] down down down down down enter"),
    "study-unfit": ("bigram", "] ]"),
    "sampler-working": ("--repeat-penalty 1.2 --temperature 0.5 --top-p 0.9", "] l w"),
    "lab-each-head": ("", "A"),
    "inside": ("", "I h h"),
    "inside-terms": ("", "I h h enter enter"),
    "inside-embedding": ("", "I home"),
    "inside-neurons": ("", "I end up enter space"),
    "inside-sum": ("", "I end"),
    "inside-pretrained": (PRETRAINED, "I"),
    "lab-pinned": ("", "down F enter down F enter"),
    "lab-edits": ("--off L0H1 --hide 3-6 --steer sun --against rain", "D"),
    "pin-form": ("", "F"),
    "trace": ("", "@Trace"),
    "trace-path": ("", "@Trace h end right p"),
    "trace-pretrained": (PRETRAINED, "@Trace"),
    "trace-form": ("", "@Trace e tab"),
    "branches": ("", "@Branches"),
    "branches-sought": ("--temperature 1.5", "@Branches / r u s t enter j"),
    "lab-beside": ("--beside tiny@100", "j"),
    "lab-changes": ("--beside tiny@100", "tab tab tab down"),
    "lab-conversation": (CHAT, "R s o enter"),
    "lab-turns": (CHAT, "R s o enter V down space"),
    "train": ("", "[ up up up"),
    "train-files": ("", "[ f"),
    "train-read": ("", "[ f enter"),
    "train-no-history": ("bigram", "["),
}
both_sizes = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x48"])


@both_sizes
@pytest.mark.parametrize("state", STATES)
async def test_screen(state, size, snapshot):
    words, keys = STATES[state]
    if words == PRETRAINED:
        copy_of(CHECKPOINTS / "gpt2")
    if words == CHAT:
        chat_model()
    async with using(*words.split(), size=size) as user:
        await user.press(keys)
        assert user.marked_screen == snapshot(extension_class=Text)
        if words in ("", "bigram"):
            assert in_ascii(user.screen).count("?") == user.screen.count("?"), "a sign has no form in ASCII"


@both_sizes
async def test_training_paused(size, snapshot):
    copy_of(REFERENCE / "format-1" / "paused", "colours")
    async with using(size=size) as user:
        user.workbench.trainings.live = TrainingRun(Path("colours"))
        await user.press("[")
        assert user.marked_screen == snapshot(extension_class=Text)


@pytest.mark.parametrize(("theme", "keys"), [("dark", "2"), ("light", "2"), ("dark", "v"), ("dark", "]")])
async def test_colours(theme, keys, snapshot):
    async with using("--theme", theme) as user:
        await user.press(keys)
        assert user.picture == snapshot(extension_class=Picture)
