import math
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from llmlab.engine import Sampler, sample
from llmlab.engine.sampling.chain import Moment
from llmlab.engine.sampling.close_calls import is_close_call, rounding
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
    trace = sample(given_logits, sampler, Moment(seed, (0, 1, 2), (0, 1)))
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


@settings(max_examples=300)
@given(logit_lists, samplers, seeds)
def test_no_rounding_error_can_change_a_choice_that_is_not_called_close(logits, sampler, seed):
    random = np.random.default_rng(seed)
    base = np.array(logits) / 4 + random.normal(0, 0.003, len(logits))
    moment = Moment(seed, (0, 1, 2), (0, 1))
    trace = sample(base, sampler, moment)
    if not is_close_call(trace, sampler, moment):
        errors = random.choice([-1, 1], (20, len(base))) * rounding(base)
        assert {sample(base + error, sampler, moment).drawn for error in errors} == {trace.drawn}


def test_close_calls_are_told_from_clear_ones():
    def close(logits, **settings):
        return is_close_call(sample(np.array(logits), Sampler(**settings)), Sampler(**settings), Moment())

    u = Moment().u
    assert close([5, 5 - 1e-6, 0], temperature=0) and not close([5, 4.9, 0], temperature=0)
    assert close(np.log([u + 1e-6, 1 - u])) and not close(np.log([u + 0.01, 1 - u]))
    assert close(np.log([0.55, 0.44, 0.01]), top_p=0.55) and not close(np.log([0.55, 0.44, 0.01]), top_p=0.5)
