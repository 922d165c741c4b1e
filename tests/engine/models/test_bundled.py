import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from safetensors.numpy import load_file, save_file

from llmlab.engine import Experiment, LabError, Sampler, generate, load
from llmlab.engine.models.catalog import catalog
from tests.support.paths import CORPORA, REFERENCE, ROOT, copy_of

GREEDY = Sampler(temperature=0)


@pytest.mark.parametrize(("name", "weights"), [("tiny", 21_920), ("tiny-wide", 76_608)])
def test_the_count_of_weights(name, weights):
    stored = load_file(ROOT / "assets/models" / name / "model.safetensors")
    assert load(name).parameters == sum(array.size for array in stored.values()) == weights


@pytest.mark.parametrize(("name", "file"), [("tiny", "english"), ("tiny-wide", "english"), ("tiny-ru", "russian")])
def test_each_model_answers_at_least_38_of_its_40_questions(name, file):
    lines, model = (CORPORA / f"{file}.txt").read_text("utf-8").splitlines(), load(name)
    pairs = {(question[3:], answer[2:] + "\n") for question, answer in zip(lines[::2], lines[1::2], strict=True)}
    questions = {question for question, _ in pairs}
    assert len(questions) == 40
    assert sum((q, generate(Experiment(model, q, GREEDY)).text) in pairs for q in questions) >= 38


def test_tiny_has_twelve_checkpoints_from_noise_to_itself(tiny):
    def answer(model):
        return generate(Experiment(model, "what is dew", GREEDY)).text

    first, *_, last = tiny.checkpoints
    assert len(tiny.checkpoints) == 12
    assert answer(load(f"tiny@{first}")) != answer(load(f"tiny@{last}")) == " dew is water on morning grass.\n"


@pytest.mark.parametrize("typed", ["what is dew", " What is  DEW? ", "what is dew??", "what is\ndew ?"])
def test_a_question_is_tidied_and_framed(tiny, typed):
    prompt = tiny.read(typed)
    assert tiny.decode(prompt.ids) == "q: what is dew?\na:"
    assert [tiny.decode(prompt.ids[f.start : f.stop]) for f in prompt.foci] == ["what is dew", "what is dew?\n"]


def test_russian_has_its_own_markers():
    model = load("tiny-ru")
    assert model.decode(model.read("Что такое мёд").ids) == "в: что такое мёд?\nо:"


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("", "empty"),
        (" ? ", "empty"),
        ("café 9", "'é' '9' are not in"),
        ("a" * 200, "207 .* 96"),
        ("a" * 10**6, "limit"),
    ],
    ids=["nothing", "blank", "strangers", "long", "huge"],
)
def test_a_bad_prompt_is_refused_with_its_cause(tiny, prompt, message):
    with pytest.raises(LabError, match=message):
        Experiment(tiny, prompt)


def test_the_story_has_the_documented_row():
    top = generate(Experiment(load("bigram"), "The", max_tokens=1)).steps[0].top(20)
    assert "".join(c.text for c in top) == " coffee students app river morning table window next small"
    assert [c.logit for c in top] == approx(np.log(np.array([5, 5, 3, 3, 2, 2, 2, 1, 1]) / 24))


def test_greedy_bigram_text_loops_and_a_repeat_penalty_breaks_the_loop():
    greedy = Experiment(load("bigram"), "the", GREEDY)
    assert generate(greedy).loop
    assert not generate(greedy.having(sampler=GREEDY.having(repeat_penalty=3))).loop


def test_a_repeat_penalty_works_on_pairs_that_were_seen_once():
    Path("words.txt").write_text("go a go b")
    assert generate(Experiment(load("words.txt"), "go", GREEDY.having(repeat_penalty=2))).text == " a go b"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_text_file_is_a_bigram_model_and_a_word_without_a_follower_ends_it(encoding):
    Path("words.txt").write_text("Crème, brûlée—don’t STOP!\r\n", encoding)
    model = load("words.txt")
    run = generate(Experiment(model, "crème"))
    assert (run.text, run.stop) == (" brûlée don't stop", "end")
    with pytest.raises(LabError, match="No word ever follows 'stop'"):
        generate(Experiment(model, "stop"))


def test_an_unknown_start_word_gets_a_suggestion():
    with pytest.raises(LabError, match=r"'cofee' is not in .* coffee"):
        Experiment(load("bigram"), "cofee")


@pytest.mark.parametrize(
    ("name", "message"), [("tinny", "no model 'tinny'"), ("tiny@7", "0, 5, 10"), (".", "no config")]
)
def test_an_unknown_model_is_named(name, message):
    with pytest.raises(LabError, match=message):
        load(name)


def change_config(folder, **fields):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | fields))


def poison(folder):
    arrays = load_file(folder / "model.safetensors")
    arrays["0.up"][0, 0] = np.nan
    save_file(arrays, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.safetensors").unlink(), "model.safetensors is missing"),
        (lambda f: (f / "model.safetensors").write_bytes((f / "model.safetensors").read_bytes()[:5000]), "cut short"),
        (lambda f: (f / "config.json").write_text("{"), "not JSON"),
        (lambda f: (f / "config.json").write_text("[]"), "JSON object"),
        (lambda f: (f / "corpus.json").write_text("{}"), "corpus.json is damaged"),
        (lambda f: change_config(f, version=2), "version '2'"),
        (lambda f: change_config(f, width="wide"), "width is"),
        (lambda f: change_config(f, width=64), "shape"),
        (lambda f: change_config(f, layers=3), "lacks the tensor 2"),
        (lambda f: change_config(f, alphabet="abc"), "alphabet"),
        (poison, "NaN"),
    ],
)
def test_a_damaged_folder_is_refused_with_its_cause(damage, message):
    folder = copy_of(ROOT / "assets/models/tiny")
    damage(folder)
    with pytest.raises(LabError, match=message):
        load(folder)


def test_a_folder_of_format_version_1_still_opens():
    """The stored folder is never made again: it stands for those that users have."""
    model = load(REFERENCE / "format-1" / "finished")
    assert generate(Experiment(model, "sky", GREEDY)).text == " blue.\n"


def test_the_catalog_lists_trained_models_and_suggestions_with_sizes():
    copy_of(ROOT / "assets/models/tiny", "mine")
    entries = {entry.name: entry for entry in catalog()}
    assert [entries[name].source for name in ("tiny", "./mine")] == ["bundled", "trained"]
    assert "548 MB" in entries["openai-community/gpt2"].note
