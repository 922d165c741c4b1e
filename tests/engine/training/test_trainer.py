import errno
import math
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from pytest import approx

from llmlab.engine import Experiment, LabError, Sampler, generate, load
from llmlab.engine.models.corpus import Corpus, Pair
from llmlab.engine.training.planning import plan
from llmlab.engine.training.trainer import Trainer
from llmlab.engine.training.windows import Windows
from tests.support.commands import as_json, llmlab
from tests.support.paths import CORPORA, REFERENCE, copy_of

CORPUS = Corpus((Pair("sky", "blue."), Pair("grass", "green.")))
NUMBERS = "ноль один два три четыре пять шесть семь восемь девять десять".split()  # noqa: SIM905


def trained(folder, steps=24):
    trainer = Trainer(Path(folder), plan(CORPUS, steps=steps), CORPUS)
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
    trainer = Trainer(Path("broken"), plan(CORPUS, steps=24), CORPUS)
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
    [((), "already holds a model"), (("--resume",), "other data"), (("--out", "."), "not an empty folder")],
)
def test_nothing_is_trained_over(words, message):
    before = trained("mine", steps=2)
    status, _, error = llmlab("train", CORPORA / "english.txt", "--out", "mine", *words)
    assert status == 2 and message in error and contents("mine") == before


def test_a_late_divergence_keeps_the_last_good_weights():
    trainer = Trainer(Path("late"), plan(CORPUS, steps=100), CORPUS)
    steps = trainer.run()
    next(step for step in steps if step == 80)
    before = contents("late")["model.safetensors"]
    trainer.state.weights["0.up"][0, 0] = math.nan
    with pytest.raises(LabError, match="diverged at step 81"):
        next(steps)
    assert contents("late")["model.safetensors"] == before


def test_a_second_trainer_is_kept_out():
    steps = Trainer(Path("busy"), plan(CORPUS), CORPUS).run()
    next(steps)
    assert "being trained already" in llmlab("train", "--out", "busy", "--resume")[2]
    steps.close()


def test_an_empty_folder_can_be_used():
    Path("empty").mkdir()
    assert trained("empty", steps=2) == trained("new", steps=2)
