import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from llmlab.tui.state import saved
from tests.support.app import using
from tests.support.paths import REFERENCE, ROOT, copy_of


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
        assert (user.screens.current.name, user.bench.theme) == ("Sampler", "light")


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
