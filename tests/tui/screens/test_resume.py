import json
import os
import shlex
import shutil
import stat
from pathlib import Path

import pytest

from llmlab.engine.models.addresses import models_home
from llmlab.tui.state import saved
from tests.support.app import using
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS, REFERENCE, ROOT, copy_of


async def test_resume_returns_to_the_same_experiment_from_any_folder():
    async with using(copy_of(ROOT / "assets/models/tiny")) as user:
        await user.press("down enter 3 T right right")
        experiment, text = user.session.experiment.to_dict(), user.text
    os.chdir("..")
    async with using("--resume") as user:
        assert (user.session.experiment.to_dict(), user.text) == (experiment, text) and "Step 3" in user.screen


async def test_only_the_owner_can_read_what_is_saved():
    async with using("--prompt", "a secret"):
        pass
    (file,) = saved.session_files()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


async def test_a_look_that_changes_nothing_does_not_bury_the_last_session():
    for words in (["--prompt", "what is dew"], [], ["--resume"]):
        async with using(*words) as user:
            pass
    assert user.session.experiment.prompt == "what is dew"


async def test_an_earlier_session_can_be_reopened():
    for prompt in ("what is dew", "what is jazz"):
        async with using("--prompt", prompt):
            pass
    async with using() as user:
        await user.enter(":", "earlier session")
        await user.press("down enter")
        assert user.session.experiment.prompt == "what is dew"


async def test_a_session_of_format_version_1_still_opens():
    saved.sessions_home().mkdir(parents=True)
    shutil.copy(REFERENCE / "format-1" / "session.json", saved.sessions_home())
    async with using("--resume") as user:
        stored = json.loads((REFERENCE / "format-1" / "session.json").read_text())
        assert stored["experiment"].items() <= user.session.experiment.to_dict().items()
        assert (user.workbench.screen, user.workbench.theme) == ("Sampler", "light")


async def test_a_session_of_format_version_2_opens_with_its_edits():
    saved.sessions_home().mkdir(parents=True)
    shutil.copy(REFERENCE / "format-2" / "session.json", saved.sessions_home())
    async with using("--resume") as user:
        stored = json.loads((REFERENCE / "format-2" / "session.json").read_text())
        assert stored["experiment"].items() <= user.session.experiment.to_dict().items()
        assert "Step 2" in user.screen and "changed" not in user.screen


@pytest.mark.parametrize(
    "damage",
    ['{"vers', "[]", '{"version": 2}', {"model": "gone"}, {"sampler": {"heat": 1}}, {"sampler": 3}, {"off": 7},
     {"forced": [["a", 1]]}, {"seed": "x"}, {"chat": []}, {"forced": [[1.5, 1]]}],
)  # fmt: skip
async def test_a_damaged_state_file_does_not_stop_the_app(damage):
    if isinstance(damage, dict):
        damage = json.dumps({"version": 1, "view": {}, "experiment": {"model": "tiny", "prompt": "dew", **damage}})
    saved.sessions_home().mkdir(parents=True)
    saved.new_session_file().write_text(damage)
    async with using("--resume") as user:
        assert "Could not resume" in user.screen and user.text == " saturn wears the brightest rings.\n"


async def test_a_home_that_cannot_be_written_does_not_stop_the_app(monkeypatch):
    Path("file").touch()  # in the way, even for root
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file").absolute()))
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("file").absolute()))
    async with using() as user:
        await user.press("r")
        await user.until(lambda: "--resume will not find" in user.words)
        await user.press("[ f enter enter")
        assert "Cannot create" in user.words


@pytest.mark.parametrize("words", [["--resume"], ["--prompt", "what is jazz"]])
async def test_coming_back_to_a_session_makes_no_copy_of_it(words):
    for each in (["--prompt", "what is dew"], ["--prompt", "what is jazz"], words, words):
        async with using(*each):
            pass
    assert [saved.read(path)[0].fields["prompt"] for path in saved.session_files()] == ["what is jazz", "what is dew"]


async def test_a_resumed_session_is_updated_but_two_copies_do_not_overwrite_each_other():
    async with using("--prompt", "what is dew"):
        pass
    async with using("--resume") as first:
        async with using("--resume") as second:
            await second.press("r")
        await first.press("r r")
    assert [saved.read(path)[0].fields["seed"] for path in saved.session_files()] == [80, 79]


async def test_a_folder_of_the_same_name_does_not_take_the_place_of_the_saved_model():
    copy_of(ROOT / "assets/models/tiny", models_home() / "colours")
    async with using("colours") as user:
        await user.press("Y")
        text, command = user.text, shlex.split(user.app.clipboard)[1:]
    copy_of(ROOT / "assets/models/tiny-ru", "colours")
    assert llmlab(*command)[1:] == (text, "")
    async with using("--resume") as user:
        assert user.text == text and "changed" not in user.screen
        await user.press("<")
        assert user.session.model.examples[0] == "name a planet"


async def test_a_bare_name_in_a_session_of_version_1_is_a_model_that_the_app_trained():
    copy_of(ROOT / "assets/models/tiny", models_home() / "colours")
    copy_of(ROOT / "assets/models/tiny-wide", "colours")
    saved.sessions_home().mkdir(parents=True)
    state = {"version": 1, "view": {}, "experiment": {"model": "colours", "prompt": "dew"}}
    saved.new_session_file().write_text(json.dumps(state))
    async with using("--resume") as user:
        assert user.session.model.parameters == 21_920


async def test_weights_that_have_changed_since_are_remarked_on():
    folder = copy_of(ROOT / "assets/models/tiny")
    async with using(folder) as user:
        await user.press("Y")
        command = shlex.split(user.app.clipboard)[1:]
    shutil.copy(folder / "checkpoints/100.safetensors", folder / "model.safetensors")
    assert "files of model have changed" in llmlab(*command)[2]
    async with using("--resume") as user:
        assert "files of model have changed" in user.words


@pytest.mark.parametrize(
    ("keys", "title"), [("@Trace h tab", "━ Heads ━"), ("v", "Attention matrix"), ("@Sampler g", "Settings by seeds")]
)
async def test_resume_returns_to_the_view_that_was_open(keys, title):
    async with using("--prompt", "what is dew") as user:
        await user.press(keys)
    async with using("--resume") as user:
        assert title in user.screen


async def test_resume_keeps_the_chosen_head_its_strip_and_the_measures():
    async with using(CHECKPOINTS / "gpt2", "--max-tokens", 3) as user:
        await user.press("h right down down enter a c f")
        choices, screen = user.lab.choices, user.screen
    async with using("--resume") as user:
        assert (user.lab.choices, user.screen) == (choices, screen)
