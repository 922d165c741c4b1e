"""A position's logits and attention do not depend on how they were computed."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmlab.engine import load, set_threads
from llmlab.engine.models.prediction import Context
from llmlab.engine.transformer import attention
from llmlab.engine.transformer.forward import forward, unembed
from llmlab.engine.transformer.kv_cache import KVCache
from llmlab.engine.work import finish
from tests.support.paths import CHECKPOINTS, GPT2, PYTHIA, SMOL

opened = cache(load)
SMALL = ["tiny", "tiny-wide", *(str(path) for path in sorted(CHECKPOINTS.iterdir()))]


@pytest.fixture(autouse=True)
def usual_threads():
    yield
    set_threads(None)


def computed(net, texts, lengths):
    """The first text's logits and the attention that its passes really used, for each position."""
    cache, start, logits, rows, weigh = KVCache(), 0, [], {}, attention.attention_weights

    def watching(net, layer, queries, keys, mask):
        weights = weigh(net, layer, queries, keys, mask)
        for row, position in enumerate(range(keys.shape[-1] - queries.shape[2], keys.shape[-1])):
            rows[position, layer.index] = weights[0, :, row, : position + 1].tobytes()
        return weights

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attention, "attention_weights", watching)
        for length in lengths:
            logits.append(unembed(net, forward(net, texts[:, start : start + length], cache, start))[0])
            start += length
    return np.concatenate(logits), rows


def check_same_bits(model, lengths, batch, threads, seed):
    count = sum(lengths)
    texts = np.random.default_rng(seed).integers(0, model.vocabulary, (batch, count))
    set_threads(1)
    alone, rows_alone = computed(model.net, texts[:1], [1] * count)
    set_threads(threads)
    for way in (computed(model.net, texts[:1], [count]), computed(model.net, texts, lengths)):
        assert way[0].tobytes() == alone.tobytes() and way[1] == rows_alone
    context = Context(tuple(texts[0].tolist()))
    for end in (count, *np.cumsum(lengths).tolist()):  # from the cache, and shown again
        assert finish(model.predicting(context.until(end))).logits.tobytes() == alone[end - 1].tobytes()
        shown = finish(model.attention(context, range(end - 1, end)))
        assert [layer.tobytes() for layer in shown] == [rows_alone[end - 1, at] for at in range(model.layers)]


@pytest.mark.parametrize("name", SMALL, ids=lambda name: name.rpartition("/")[2])
@settings(max_examples=12)
@given(st.lists(st.integers(1, 20), min_size=1, max_size=3), st.integers(1, 9), st.integers(2, 5), st.integers(0, 99))
def test_alone_in_a_long_pass_in_a_batch_from_the_cache_and_on_any_threads(name, lengths, batch, threads, seed):
    check_same_bits(opened(name), lengths, batch, threads, seed)


@pytest.mark.parametrize("name", ["tiny", CHECKPOINTS / "qwen3"])
def test_across_the_blocks_of_a_long_pass(name):
    check_same_bits(opened(name), [3, 55, 6], batch=2, threads=3, seed=0)


@pytest.mark.hub
@pytest.mark.parametrize("name", [GPT2, SMOL, PYTHIA])
def test_on_real_weights(name):
    check_same_bits(load(name), [7, 1, 60, 12], batch=3, threads=3, seed=0)
