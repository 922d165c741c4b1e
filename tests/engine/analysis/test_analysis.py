import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from llmlab.engine import Experiment, Head, LabError, generate, load
from llmlab.engine.analysis import variants
from llmlab.engine.analysis.attention import MEASURES, looks_at
from llmlab.engine.analysis.closeups import attention_rows, context_at, direct_at, intact_at, prompt_step
from llmlab.engine.analysis.heads import ablation_effects
from llmlab.engine.analysis.residual import direct_effects, residual_at
from llmlab.engine.analysis.scoring import divergence, scoring
from llmlab.engine.analysis.targets import Target, single_token
from llmlab.engine.models.focus import Focus
from llmlab.engine.models.prediction import Context
from llmlab.engine.work import finish
from tests.support.paths import CHECKPOINTS


def first_step(model, **fields):
    return generate(Experiment(model, "what is a seed", max_tokens=1, **fields))


def test_the_measures_of_a_row():
    row = np.array([0.5, 0.25, 0.125, 0.125])
    found = [float(measure.of(row, Focus("", 1, 3))) for measure in MEASURES.values()]
    assert found == approx([0.375, 0.5, 1.75, 3 * 0.5 + 2 * 0.25 + 0.125])
    without_first = Focus("", 1, 4, skips_first=True)
    assert (looks_at(row, without_first), float(MEASURES["entropy"].of(row, without_first))) == (1, approx(1.5))


@pytest.mark.parametrize("name", ["tiny", CHECKPOINTS / "qwen3", CHECKPOINTS / "neox"])
@pytest.mark.parametrize(("ablate", "off", "batch"), [("zero", "", 512), ("mean", "", 70), ("zero", "0.1", 1)])
def test_a_sweep_equals_switching_each_head_off_alone(name, ablate, off, batch, monkeypatch):
    monkeypatch.setattr(variants, "BATCH_POSITIONS", batch)
    model, target = load(name), Target(12, 20)
    base = first_step(model, ablate=ablate, off=off)
    result = finish(ablation_effects(model, context_at(base, len(base.prompt_ids)), target, ablate == "mean"))
    assert result.baseline == target.measure(base.steps[0].logits)
    for head in model.heads:
        logits = first_step(model, ablate=ablate, off=f"{off} {head}").steps[0].trace.logits
        assert result.ablated[head] == logits[12] - logits[20]


def test_a_direct_effect_is_what_the_head_writes_read_at_the_real_scale():
    """In a parallel last layer nothing reads a head's output but the final norm, so it can be checked."""
    model = load(CHECKPOINTS / "neox")
    context = context_at(run := first_step(model), len(run.prompt_ids))
    intact = finish(residual_at(model, context))
    ablated = finish(residual_at(model, context_at(first_step(model, off="1.1"), len(run.prompt_ids))))
    written = intact.streams[-1] - ablated.streams[-1]
    read = (
        (written - written.mean())
        / intact.streams[-1].std()
        * model.net.final_norm.gain
        @ model.net.unembedding.matrix.T
    )
    assert direct_effects(intact, Target(5, 9))[1, 1] == approx(read[5] - read[9], abs=1e-4)
    assert finish(direct_at(model, context, Target(5)))[1, 1] == approx(read[5] - read.mean(), abs=1e-4)


def test_the_divergence_of_two_coins():
    assert divergence(np.log([0.5, 0.5]), np.log([0.9, 0.1])) == approx(math.log(0.5 / 0.3))


def test_the_intact_model_is_asked_about_the_same_text(tiny):
    run = generate(Experiment(tiny, "what is dew", off="0.1"))
    same = generate(run.experiment.having(off="", forced=dict(enumerate(run.ids[:4])), max_tokens=5))
    intact = finish(intact_at(run, len(run.prompt_ids) + 4, run.steps[4]))
    assert_allclose(intact.probabilities, same.steps[4].trace.p_model, atol=1e-5)


def test_a_token_of_the_prompt_has_a_step_and_rows_like_any_other():
    model = load(CHECKPOINTS / "qwen3")
    run, head = first_step(model), Head(1, 3)
    step, scores = finish(prompt_step(run, 4)), finish(scoring(model, Context(run.prompt_ids)))
    rows = finish(attention_rows(model, context_at(run, 6), [head], 2))
    assert step.odds.p_model == approx(math.exp(scores.log_p[3]), rel=1e-4)
    assert step.odds.bits == approx(scores.bits[3], rel=1e-4)
    assert (rows.of(head, 4) == step.attention[head]).all()


def test_scores_of_word_pairs_can_be_counted_by_hand():
    model = load("bigram")
    scores = finish(scoring(model, Context(model.encode("the app"))))
    assert (scores.perplexity, scores.rank[0]) == (approx(24 / 3), 3)


def test_a_target_must_be_one_token(tiny):
    with pytest.raises(LabError, match="cut into: 'a', 'b'"):
        single_token(tiny, "ab")
