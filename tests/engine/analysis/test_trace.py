import itertools
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from llmlab.engine import Experiment, LabError, Patch, generate, load, trace, work
from llmlab.engine.analysis import variants
from llmlab.engine.analysis.pairs import Pair, noisy_pairs, positions_of
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, GPT2, REFERENCE

CASES = [json.loads(line) for line in (REFERENCE / "traces.jsonl").read_text().splitlines()]
JAZZ = {"prompt": "what is jazz", "corrupt": "what is rain", "target": "j", "versus": "r", "after": " "}


@pytest.mark.parametrize("batch", [1024, 12])
@pytest.mark.parametrize(
    "name", ["gpt2", "llama-biased", "qwen3", "neox", "gemma3", "mistral-whole", "phi3", "smollm3"]
)
def test_every_site_and_direction_agrees_with_hooks_on_transformers(name, batch, monkeypatch):
    monkeypatch.setattr(variants, "BATCH_POSITIONS", batch)
    model, cases = load(CHECKPOINTS / name), [case for case in CASES if case["model"] == name]
    assert len(cases) == 32
    for case in cases:
        result = trace(model, **case["asked"])
        assert (result.clean, result.corrupt) == approx((case["clean"], case["corrupt"]), abs=3e-5)
        shifts = result.effect * (result.clean - result.corrupt)
        assert_allclose(shifts, case["shifts"], atol=5e-5, err_msg=str(case["asked"]))
        assert np.abs(case["shifts"]).max() > 1e-3


@pytest.mark.hub
def test_gpt2_gives_the_published_effects():
    clean = "After John and Mary went to the store, Mary gave a bottle of milk to"
    asked = {"corrupt": clean.replace(", Mary", ", John"), "target": " John", "versus": " Mary", "bos": True}
    model = load(GPT2)
    stream = trace(model, clean, **asked)
    assert (stream.clean, stream.corrupt) == approx((4.276, -2.738), abs=1e-3)
    assert_allclose(stream.effect[7:10, 10], [0.9359, 0.7702, 0.0965], atol=2e-4)
    assert_allclose(stream.effect[8:11, 16], [0.4499, 0.8995, 0.9613], atol=2e-4)
    assert_allclose(trace(model, clean, **asked, noising=True).effect[7:10, 10], [-0.8531, -0.5205, -0.0837], atol=2e-4)
    heads = {"L10H7": -0.4789, "L8H10": 0.3663, "L5H5": 0.3412, "L7H9": 0.3040, "L8H6": 0.2900, "L9H9": 0.2346}
    assert trace(model, clean, **asked, site="head").strongest(6) == approx(heads, abs=2e-4)
    paths = trace(model, clean, **asked, to="L9H9.q,L9H6.q,L10H0.q")
    assert paths.strongest(4) == approx({"L8H10": 0.1753, "L8H6": 0.1648, "L7H9": 0.1299, "L7H3": 0.0725}, abs=2e-4)
    assert (paths.effect > 0.01).sum() == 4


@pytest.mark.parametrize("site", ["stream", "mlp", "head", "k"])
def test_the_strongest_cell_is_what_that_patch_does_in_a_run(site):
    model = load("tiny")
    asked = JAZZ | {"after": "", "target": " ", "versus": "j"}
    result = trace(model, **asked, site=site)
    [(name, effect)] = result.strongest(1).items()
    run = generate(Experiment(model, "what is rain", patch=Patch(name, "what is jazz"), max_tokens=1))
    space, j = run.steps[0].logits[list(model.encode(" j"))]
    assert space - j == approx(result.corrupt + effect * (result.clean - result.corrupt), abs=1e-4)


@pytest.mark.parametrize(
    ("clean", "corrupt", "partners"),
    [("abxyc", "abzc", {0: 0, 1: 1, 3: 2, 4: 3}), ("abc", "abxc", {0: 0, 1: 1, 2: 3}), ("ab", "abc", {0: 0, 1: 1}),
     ("xy", "z", {1: 0}), ("aab", "ab", {0: 0, 2: 1})],
)  # fmt: skip
def test_prompts_of_unequal_length_are_aligned_from_both_ends(clean, corrupt, partners):
    assert Pair(tuple(clean.encode()), tuple(corrupt.encode())).partners == partners


@settings(max_examples=25)
@given(st.text("ab ", min_size=1, max_size=5), st.text("ab ", min_size=1, max_size=5), st.booleans())
def test_any_pair_has_no_effect_before_it_differs_and_none_without_a_partner(clean, corrupt, noising):
    model = load(CHECKPOINTS / "llama-biased")
    assume(clean != corrupt)
    result = trace(model, clean, corrupt=corrupt, target="a", noising=noising)
    shared = Pair(model.encode(clean), model.encode(corrupt)).first_difference
    assert not result.effect[:, :shared].any()
    assert np.isnan(result.effect).any(0).tolist() == [partner is None for partner in result.partners]


def test_a_subject_is_blurred_by_seeded_noise_of_three_deviations():
    model = load("tiny")
    tokens = Experiment(model, "what is jazz").encoded.ids
    pairs = noisy_pairs(model, tokens, "Jazz", 1)
    assert len(pairs) == 10 and pairs[0].noise.positions == range(11, 15)
    assert np.std([pair.noise.values for pair in pairs]) == approx(3 * model.net.embedding.matrix.std(), rel=0.06)
    asked = {"target": "j", "after": " ", "subject": "z"}
    first, again, other = (trace(model, "what is a zebra", **asked, seed=seed) for seed in (1, 1, 2))
    assert first.corrupt == again.corrupt != other.corrupt
    assert first.effect[0, 13] == approx(1), "restoring the one blurred embedding restores everything"


def test_a_subject_covers_all_the_bytes_of_its_first_character():
    model = load(CHECKPOINTS / "gpt2")
    tokens = model.encode("the—é—the")
    assert model.decode([tokens[at] for at in positions_of(model, tokens, "é")]) == "é"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corrupt": "What is jazz?"}, "same tokens"),
        ({"corrupt": None}, "either a corrupt prompt"),
        ({"corrupt": None, "subject": "rock"}, "not in the prompt"),
        ({"corrupt": None, "subject": "z"}, "stands 2 times"),
        ({"target": "jazz"}, "not one token"),
        ({"versus": "j"}, "are the same"),
        ({"site": "neuron"}, "cannot be traced"),
        ({"to": "L1H0"}, "query, key or value"),
        ({"to": "L0H0.q"}, "No head comes before"),
        ({"to": "L1H9.q"}, "has no head"),
        ({"to": "L1H0.q@90"}, "past the text"),
        ({"to": "L1H0.q", "site": "mlp"}, "starts at a head"),
    ],
)
def test_a_question_that_cannot_be_traced_is_refused(change, message):
    with pytest.raises(LabError, match=message):
        trace(load("tiny"), **JAZZ | change)


def test_the_command_records_its_question_and_gives_null_without_a_partner():
    words = ("trace", "tiny", "what is jazz", "--corrupt", "what is dew", "--after", " ", "--target", "j")
    data = as_json(*words)
    assert (data["model"], data["prompt"], data["settings"]["corrupt"]) == ("tiny", "what is jazz", "what is dew")
    assert [value is None for value in data["effect"][0][11:15]] == [True, True, True, False]
    assert data["clean"] > -0.5 > data["corrupt"] and len(data["tokens"]) == len(data["effect"][1])
    assert "(none)" in llmlab(*words)[1] and "L1H0" in llmlab(*words, "--site", "head")[1]


def test_the_command_says_when_the_prompts_hardly_differ():
    status, _, remark = llmlab("trace", "tiny", "what is jazz", "--corrupt", "what is rain", "--target", " ")
    assert status == 0 and "differ by only" in remark


def test_a_long_map_gets_one_estimate(monkeypatch):
    monkeypatch.setattr(variants, "BATCH_POSITIONS", 12)
    monkeypatch.setattr(work, "time", SimpleNamespace(monotonic=itertools.count(step=300).__next__))
    status, _, remarks = llmlab("trace", "tiny", "what is jazz", "--corrupt", "what is rain", "--after", " ")
    estimate, note = remarks.splitlines()
    assert status == 0 and re.fullmatch(r"\(This map needs about \d+ min more. Ctrl\+C stops it.\)", estimate)
    assert note.startswith("(No target was named")
