import errno
import math
import os
import signal
import stat
import subprocess
import time
import tracemalloc
from pathlib import Path

import pytest
from pytest import approx

from llmlab.engine import Experiment, LabError, Sampler, generate, load
from llmlab.engine.models.corpus import Corpus, Pair
from llmlab.engine.training.planning import plan
from llmlab.engine.training.trainer import Trainer, first_state
from llmlab.engine.training.windows import Windows
from llmlab.engine.work import finish
from tests.support.app import using
from tests.support.commands import as_json, llmlab
from tests.support.paths import CORPORA, REFERENCE, ROOT, copy_of, edit

CORPUS = Corpus((Pair("sky", "blue."), Pair("grass", "green.")))
NUMBERS = "ноль один два три четыре пять шесть семь восемь девять десять".split()  # noqa: SIM905


def trained(folder, steps=24):
    trainer = Trainer.start(Path(folder), plan(CORPUS, steps=steps), CORPUS)
    list(trainer.run())
    return contents(folder)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_defaults_learn_forty_pairs_of_someone_else():
    sums = [(a, b) for a in range(1, 10) for b in range(1, 10) if a + b <= 10][:40]
    Path("sums.csv").write_text("".join(f"{a} плюс {b}?;Будет {NUMBERS[a + b]}\n" for a, b in sums), "utf-8")
    result, model = as_json("train", "sums.csv", "--out", "sums"), load("sums")
    texts = {(a, b): generate(Experiment(model, f"{a} плюс {b}", Sampler(temperature=0))).text for a, b in sums}
    assert result["questions"] == 40
    assert result["correct"] == sum(text == f" будет {NUMBERS[a + b]}.\n" for (a, b), text in texts.items()) >= 38


def test_plain_text_gets_a_held_out_loss():
    result = as_json("train", CORPORA / "story.txt", "--out", "story", "--steps", 100)
    assert result["correct"] is None and result["held_out"] > result["loss"] < result["baseline"]
    assert generate(Experiment(load("story"), "The")).stop == "context"


def test_training_never_sees_the_held_out_text():
    corpus = Corpus(text="ab" * 900 + "z" * 200)
    windows = Windows(corpus, plan(corpus))
    assert max(windows.batch(step).max() for step in range(20)) == 1 and windows.held_out_batch().min() == 2


def test_the_baseline_is_the_loss_of_character_pairs():
    corpus = Corpus(text="aabb" * 2000)  # each letter is followed by either, equally often
    assert Windows(corpus, plan(corpus)).baseline() == approx(math.log(2), abs=1e-3)


def test_the_window_grows_to_fit_the_longest_pair():
    corpus = Corpus((Pair("why", "so " * 100),))
    assert plan(CORPUS).context == 96 and plan(corpus).context >= len(corpus.passages[0])


def test_resuming_gives_the_same_files_as_an_unbroken_run():
    trainer = Trainer.start(Path("broken"), plan(CORPUS, steps=24), CORPUS)
    for stop in (7, 13):
        next(step for step in trainer.run() if step == stop)
        trainer.save()
        trainer = Trainer.resume(Path("broken"))
    list(trainer.run())
    assert contents("broken") == trained("whole")


@pytest.mark.parametrize("writes", [*range(2, 16), 33, 34, 35, 36])
def test_a_full_disk_at_any_write_leaves_a_whole_model_or_none(writes, monkeypatch):
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(LabError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        trained("full")
    if Path("full").exists():
        assert load("full").parameters
        list(Trainer.resume(Path("full")).run())
        assert contents("full") == trained("whole")
    else:
        assert not list(Path().iterdir())


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_command_resumes_to_the_same_weights(number):
    command = ["train", str(CORPORA / "english.txt"), "--steps", "120", "--out"]
    with subprocess.Popen(["llmlab", *command, "killed"], stdout=subprocess.DEVNULL) as process:
        while len(list(Path("killed/checkpoints").glob("*"))) < 6 and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(number)
    assert process.returncode != 0 and load("killed").parameters
    assert llmlab(*command, "killed", "--resume")[0] == llmlab(*command, "whole")[0] == 0
    assert contents("killed") == contents("whole")


def test_a_paused_folder_of_format_version_1_still_resumes():
    copy_of(REFERENCE / "format-1" / "paused")
    assert as_json("train", "--out", "model", "--resume")["correct"] == 2


def test_divergence_is_reported_and_leaves_no_model():
    status, _, error = llmlab("train", CORPORA / "english.txt", "--out", "wild", "--learning-rate", 1000)
    assert status == 2 and "diverged" in error and not Path("wild").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [(["mine"], "already holds a model"), (["mine", "--resume"], "other data"), (["."], "not an empty folder")],
)
def test_nothing_is_trained_over(words, message):
    before = trained("mine", steps=2)
    status, _, error = llmlab("train", CORPORA / "english.txt", "--out", *words)
    assert status == 2 and message in error and contents("mine") == before


def test_a_late_divergence_keeps_the_last_good_weights():
    trainer = Trainer.start(Path("late"), plan(CORPUS, steps=100), CORPUS)
    steps = trainer.run()
    next(step for step in steps if trainer.history.exams[-1].step == 80)
    before = contents("late")["model.safetensors"]
    trainer.state.weights["0.up"][0, 0] = math.nan
    with pytest.raises(LabError, match="diverged at step 81"):
        next(steps)
    assert contents("late")["model.safetensors"] == before


def test_a_second_trainer_is_kept_out():
    steps = Trainer.start(Path("busy"), plan(CORPUS), CORPUS).run()
    next(steps)
    assert "being trained already" in llmlab("train", "--out", "busy", "--resume")[2]
    steps.close()


def test_an_empty_folder_can_be_used():
    Path("empty").mkdir()
    assert trained("empty", steps=2) == trained("new", steps=2)


def test_a_folder_of_the_users_own_outlives_a_diverged_run():
    Path("mine").mkdir()
    assert "diverged" in llmlab("train", CORPORA / "english.txt", "--out", "mine", "--learning-rate", 1000)[2]
    assert list(Path("mine").iterdir()) == []


def test_nothing_is_written_beside_an_empty_folder(monkeypatch):
    """Its parent may be read-only, which a test that runs as root cannot show."""
    Path("empty").mkdir()
    beside = set()
    monkeypatch.setattr(os, "fsync", lambda _: beside.update(Path().iterdir()))
    trained("empty", steps=2)
    assert beside == {Path("empty")}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_a_model_is_no_more_readable_than_its_source(mode):
    Path("private.csv").write_text("q,a\npin?,1234\n")
    Path("private.csv").chmod(mode)
    as_json("train", "private.csv", "--out", "model", "--steps", 3)
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("model").rglob("*") if path.is_file()} == {0o600}


def test_the_advice_opens_the_new_model_and_not_a_bundled_one_of_its_name():
    assert "llmlab-tui ./tiny" in llmlab("train", CORPORA / "english.txt", "--out", "tiny", "--steps", 1)[1]


def test_one_long_answer_does_not_make_an_exam_of_many_short_ones_large_and_it_can_be_left_often():
    corpus = Corpus((*(Pair(f"q{n}", "so.") for n in range(1000)), Pair("long", "word " * 90)))
    pauses = []
    tracemalloc.start()
    finish(first_state(plan(corpus, "tiny"), corpus), pauses.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # the attention of all pairs at the longest one's length would take 1,700 MB
    assert len({progress for progress in pauses if progress > 0.5}) >= 5


def test_a_run_that_is_stopped_in_an_exam_resumes_to_the_same_files():
    trainer = Trainer.start(Path("broken"), plan(CORPUS, steps=24), CORPUS)
    next(step for step in trainer.run() if step == 24)
    assert trainer.history.exams[-1].step < 24
    trainer.save()
    list(Trainer.resume(Path("broken")).run())
    assert contents("broken") == trained("whole")


@pytest.mark.parametrize(
    "damage",
    [{"losses": []}, {"losses": None}, {"losses": ["x"] * 500}, {"exams": []}, {"baseline": None}, {"questions": "40"},
     {"exams": [{"step": 0, "loss": None, "correct": 1, "held_out": None, "sample": ""}]}],
)  # fmt: skip
async def test_a_damaged_history_is_a_message(damage):
    edit(copy_of(ROOT / "assets/models/tiny") / "history.json", **damage)
    assert "history.json is damaged" in llmlab("train", "--out", "model", "--resume")[2]
    async with using("model") as user:
        await user.press("[")
        assert "model/history.json is damaged" in user.words


def test_a_question_is_known_whatever_sign_ends_it():
    corpus = Corpus((Pair("define dew.", "water."), Pair("sky", "blue."), Pair("go", "a."), Pair("go!", "b.")))
    typed = ("Define dew", "define dew?", "Define dew.", "Sky.", "sky!", "go", "go!", "new.")
    assert list(map(corpus.question_meant, typed)) == [*["define dew."] * 3, "sky", "sky", "go", "go!", "new."]
