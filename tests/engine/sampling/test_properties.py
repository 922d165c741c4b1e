import math
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from llmlab.engine import Sampler, sample
from llmlab.engine.sampling.chain import SamplingState
from llmlab.engine.sampling.draw import draw
from tests.support.strategies import samplers, seeds

# Quarters, so that ties are common.
logit_lists = st.lists(st.integers(-40, 40).map(lambda n: n / 4), min_size=3, max_size=60)


def by_the_book(logits):
    """Ids from the likeliest down, each with the running sum, in plain Python."""
    total, running = math.fsum(map(math.exp, logits)), 0
    for token in sorted(range(len(logits)), key=lambda token: (-logits[token], token)):
        yield token, (running := running + math.exp(logits[token]) / total)


@given(logit_lists, samplers, seeds)
def test_any_chain_gives_a_distribution_and_draws_a_survivor(logits, sampler, seed):
    given_logits = np.array(logits, np.float32)
    trace = sample(given_logits, sampler, SamplingState(seed, (0, 1, 2), (0, 1)))
    assert trace.p_final.sum() == approx(1, abs=1e-5)
    assert trace.p_final[trace.drawn] > 0
    assert given_logits.tolist() == logits
    alive = [set(np.flatnonzero(np.isfinite(stage))) for stage in trace.stages.values()]
    assert all(later <= earlier for earlier, later in pairwise(alive))


@given(logit_lists, st.floats(0, 0.999))
def test_top_p_agrees_with_a_full_sort(logits, p):
    order = list(by_the_book(logits))
    count = next(place for place, (_, running) in enumerate(order, 1) if running >= p - 1e-6)
    kept = np.flatnonzero(sample(np.array(logits), Sampler(top_p=p)).p_final)
    assert set(kept) == {token for token, _ in order[:count]}


@given(logit_lists, st.integers(0, 2**32 - 1))
def test_the_draw_agrees_with_a_full_sort(logits, number):
    u = (number + 0.37) / 2**32
    assert draw(np.array(logits), u) == next(token for token, running in by_the_book(logits) if running > u)


@given(logit_lists, st.integers(1, 70))
def test_top_k_keeps_exactly_k(logits, k):
    kept = np.flatnonzero(sample(np.array(logits), Sampler(top_k=k)).p_final)
    assert set(kept) == {token for token, _ in list(by_the_book(logits))[:k]}


@given(logit_lists, st.floats(0.1, 50))
def test_temperature_never_changes_the_ranking(logits, temperature):
    heated = sample(np.array(logits), Sampler(temperature=temperature)).p_final
    assert np.argsort(-heated, kind="stable").tolist() == [token for token, _ in by_the_book(logits)]
