import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmlab.engine import Experiment, LabError, Patch, Sampler, Steer, generate, load, stream
from llmlab.engine.analysis.closeups import context_at, direct_at, prompt_step
from llmlab.engine.analysis.targets import Target
from llmlab.engine.generation import batch
from llmlab.engine.generation.batch import answer_together
from llmlab.engine.generation.loops import long_loop, short_loop
from llmlab.engine.models import prediction_cache
from llmlab.engine.models.characters import CharacterModel
from llmlab.engine.models.prediction import Context
from llmlab.engine.sampling.draw import mulberry32
from llmlab.engine.transformer.forward import forward
from llmlab.engine.transformer.linear import Linear
from llmlab.engine.work import finish
from tests.support.paths import CHECKPOINTS, copy_of, edit
from tests.support.strategies import samplers, seeds

GREEDY = Sampler(temperature=0)


@pytest.fixture
def passes(monkeypatch):
    """The count of tokens in each forward pass."""
    counts = []

    def counting(net, tokens, *rest):
        counts.append(tokens.shape[1])
        return forward(net, tokens, *rest)

    monkeypatch.setattr(prediction_cache, "forward", counting)
    return counts


def test_a_step_has_the_attention_of_the_token_before_it(tiny):
    run = generate(Experiment(tiny, "what is dew", GREEDY))
    start = len(run.prompt_ids)
    assert [step.attention.shape for step in run.steps[:2]] == [(2, 2, start), (2, 2, start + 1)]
    assert (run.steps[0].attention == finish(tiny.attention(Context(run.prompt_ids), range(start)))[:, :, -1]).all()


def test_each_step_has_its_own_number_whether_or_not_it_draws(tiny):
    run = generate(Experiment(tiny, "name a planet", GREEDY, seed=7, forced={1: tiny.encode("v")[0]}))
    assert [step.trace.u for step in run.steps] == mulberry32(7, len(run.steps)).tolist()
    assert run.text == " venus shines at dusk and dawn.\n"
    assert [step.forced for step in run.steps[:3]] == [False, True, False]


@pytest.mark.parametrize(
    ("fields", "stop", "length"),
    [({}, "end", 32), ({"max_tokens": 5}, "limit", 5), ({"prompt": "w" * 87}, "context", 2)],
)
def test_a_run_says_why_it_stopped(tiny, fields, stop, length):
    run = generate(Experiment(tiny, **{"prompt": "what is dew", "sampler": GREEDY, **fields}))
    assert (run.stop, len(run.steps)) == (stop, length)


def test_a_stream_can_be_dropped_and_computes_no_more(tiny, passes):
    steps = stream(Experiment(tiny, "what is dew", GREEDY))
    assert [next(steps).text for _ in range(3)] == [" ", " d", " de"]
    before = len(passes)
    steps.close()
    assert len(passes) == before <= 3


def test_a_knob_that_changes_no_choice_needs_no_forward_pass(tiny, passes):
    experiment = Experiment(tiny, "what is dew", GREEDY)
    text = generate(experiment).text
    passes.clear()
    assert generate(experiment.having(sampler=Sampler(temperature=0.3, top_p=0.5))).text == text
    assert passes == []


def test_a_prompt_that_starts_like_the_last_one_is_read_only_from_where_they_differ(tiny, passes):
    generate(Experiment(tiny, "what is jazz", GREEDY, max_tokens=1))
    passes.clear()
    generate(Experiment(tiny, "what is dew", GREEDY, max_tokens=1))
    assert sum(passes) == len("dew?\na:")


def test_an_edit_that_leaves_the_answer_as_it_was_needs_far_fewer_passes_than_it_has_tokens(tiny, passes):
    run = generate(Experiment(tiny, "what is dew", GREEDY))
    passes.clear()
    assert generate(run.experiment.having(off="L1N0")).text == run.text
    assert len(passes) < len(run.steps) / 3


def test_a_caller_cannot_spoil_the_cache(tiny):
    step = generate(Experiment(tiny, "what is dew")).steps[0]
    for array in (step.trace.logits, step.attention):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0


def test_a_step_has_the_same_logits_and_attention_when_the_cache_has_long_moved_on(monkeypatch):
    kept = generate(Experiment(load("tiny"), "what is dew", GREEDY))
    monkeypatch.setattr(prediction_cache, "PREDICTION_BYTES", 5000)
    run = generate(Experiment(model := load("tiny"), "what is dew", GREEDY))
    for head in model.heads:
        generate(Experiment(model, "name a planet", off=[head]))
    for step, other in zip(run.steps, kept.steps, strict=True):
        assert (step.logits == other.logits).all() and (step.attention == other.attention).all()


@pytest.mark.parametrize("kind", ["transformer", "bigram"])
def test_a_runs_memory_is_linear_in_its_length(kind, monkeypatch):
    monkeypatch.setattr(prediction_cache, "PREDICTION_BYTES", 100_000)
    Path("words.txt").write_text(" ".join(f"w{n}" for n in [*range(5000), 0]))
    edit(copy_of(CHECKPOINTS / "llama") / "config.json", max_position_embeddings=2048)
    model = load("model" if kind == "transformer" else "words.txt")

    def bytes_held(length):
        forced = dict.fromkeys(range(length), 70)
        tracemalloc.start()
        run = generate(Experiment(model, "w0", max_tokens=length, forced=forced))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(run.steps) == length
        return peak

    short, long = bytes_held(200), bytes_held(2000)
    assert long < 10 * short and long < 2000 * 3000  # a bigram step's logits alone would be 40,000 bytes


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"off": "L2H0"}, "no head L2H0"), ({"seed": -1}, "seed"), ({"max_tokens": 0}, "max-tokens"),
     ({"forced": {0: 36}}, "id 36"), ({"bos": True}, "no start token"), ({"chat": True}, "no chat template")],
)  # fmt: skip
def test_a_bad_experiment_is_refused(tiny, fields, message):
    with pytest.raises(LabError, match=message):
        Experiment(tiny, "what is dew", **fields)


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [("aaa", 0, 0), ("xaaaa", 1, 0), ("abcabcabcabc", 1, 0), ("abcd" * 2, 0, 0), ("abcd" * 3, 0, 1), ("ab" * 30, 1, 0)],
)
def test_loops(text, short, long):
    tokens = tuple(text.encode())
    assert (bool(short_loop(tokens)), bool(long_loop(tokens))) == (short, long)


def with_near_ties():
    """`tiny`, but with several pairs of letters whose logits differ by rounding alone."""
    model = load("tiny")
    matrix = model.net.unembedding.matrix.copy()
    for letter, twin in zip(model.encode("eatis"), model.encode("01zqx"), strict=True):
        matrix[twin] = matrix[letter] + np.random.default_rng(letter).normal(0, 1e-7, matrix.shape[1])
    return CharacterModel("twins", replace(model.net, unembedding=Linear(matrix)), model.corpus)


changes = st.one_of(
    st.fixed_dictionaries({"sampler": st.one_of(st.just(GREEDY), samplers)}),
    st.fixed_dictionaries({"seed": seeds}),
    st.fixed_dictionaries({"off": st.sampled_from(["", "0.0", "1.0", "1.1", "0.1 1.1"])}),
    st.fixed_dictionaries({"hide": st.sampled_from(["", "question", "2-4"])}),
    st.fixed_dictionaries({"steer": st.sampled_from([None, Steer("rain", "sun", strength=0.3)])}),
    st.fixed_dictionaries({"patch": st.sampled_from([(), Patch("L0.mlp@3-6", "name a planet")])}),
    st.fixed_dictionaries({"ablate": st.sampled_from(["zero", "mean"])}),
    st.fixed_dictionaries({"prompt": st.sampled_from(["what is dew", "what is jazz", "what is a seed", "what"])}),
    st.fixed_dictionaries({"forced": st.dictionaries(st.integers(0, 9), st.integers(1, 35), max_size=2)}),
)


@settings(max_examples=40)
@given(
    st.sampled_from([lambda: load("tiny"), with_near_ties]), st.lists(st.tuples(changes, st.integers(0, 9)), max_size=8)
)
def test_after_any_history_a_run_equals_a_fresh_one(make, history):
    experiment = Experiment(make(), "what is dew", GREEDY, max_tokens=24)
    generate(experiment)
    for change, habit in history:
        experiment = experiment.having(**change)
        if habit < 3:  # cancelled half-way
            list(zip(range(habit * 3), stream(experiment), strict=False))
            continue
        run, fresh = generate(experiment), generate(experiment.having(model=make()))
        assert run.ids == fresh.ids
        for step, other in zip(run.steps, fresh.steps, strict=True):
            assert (step.logits == other.logits).all() and (step.attention == other.attention).all()
        finish(prompt_step(run, habit))
        finish(direct_at(experiment.model, context_at(run, len(run.prompt_ids) + habit // 3 - 1), Target(0)))


@pytest.mark.parametrize("make", [lambda: load("tiny"), with_near_ties, lambda: load(CHECKPOINTS / "qwen3")])
@pytest.mark.parametrize("budget", [10**9, 10**6, 1])
def test_a_batch_gives_the_texts_of_single_runs(make, budget, monkeypatch):
    monkeypatch.setattr(batch, "BATCH_BYTES", budget)
    model = make()
    each = [{"sampler": GREEDY}, {"off": "0.1", "ablate": "mean"}, {"sampler": Sampler(1.5, top_p=0.9, dry=1)}]
    each += [{"hide": "1-2", "forced": {1: 9}}, {"steer": Steer("rain", "sun"), "max_tokens": 5}, {"seed": 2}]
    experiments = [Experiment(model, question, **fields) for question in model.examples[:5] for fields in each]
    runs = [generate(experiment) for experiment in experiments]
    assert [(a.ids, a.stop) for a in finish(answer_together(experiments))] == [(run.ids, run.stop) for run in runs]
