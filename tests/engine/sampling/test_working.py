import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from llmlab.engine import LabError, Sampler, sample
from llmlab.engine.sampling.bench import parse_scores
from llmlab.engine.sampling.chain import SamplingState
from llmlab.engine.sampling.working import working
from tests.support.strategies import samplers


def worked(logits, sampler, seen=()):
    trace = sample(np.array(logits, float), sampler, SamplingState(prompt=seen))
    return trace, working(trace, sampler, list(range(len(logits))))


def test_a_passage_that_can_be_checked_by_hand():
    _, lines = worked([2, 1, 0], Sampler(temperature=0.5, top_p=0.9, presence_penalty=1), seen=(0,))
    assert [(line.label, line.note) for line in lines][1:5] == [
        ("penalised", ""), ("÷ 0.5", ""), ("e^x", "sum 15.78"), ("÷ sum", ""),
    ]  # fmt: skip
    assert [line.values for line in lines][1:4] == [[1, 1, 0], [2, 2, 0], approx([7.389, 7.389, 1], abs=1e-3)]
    assert lines[5].values == approx([0.468, 0.937, 1], abs=1e-3) and lines[-1].values == [0.5, 0.5, None]


@given(st.lists(st.floats(-1000, 1000), min_size=1, max_size=8), samplers)
def test_the_last_line_is_what_the_sampler_gives(logits, sampler):
    trace, lines = worked(logits, sampler, seen=(0, 0))
    assert [value or 0 for value in lines[-1].values] == approx(trace.p_final.tolist(), abs=1e-6)


@pytest.mark.parametrize("text", ["tea 50%, water 30 %, ink 20%", "Probabilities: tea 0.5, water 0.3, ink 0.2"])
def test_typed_probabilities(text):
    scores = parse_scores(text)
    assert scores.labels == ("tea", "water", "ink") and np.exp(scores.logits).tolist() == approx([0.5, 0.3, 0.2])


def test_percentages_among_logits_are_refused():
    with pytest.raises(LabError, match="Some numbers are percentages"):
        parse_scores("tea 50%, water 2")
