import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from llmlab.engine import Head, LabError, load
from llmlab.engine.transformer import operations
from llmlab.engine.transformer.ablation import silence
from llmlab.engine.transformer.cache import Cache
from llmlab.engine.transformer.config import parse_heads
from llmlab.engine.transformer.forward import forward, unembed
from tests.support.paths import CHECKPOINTS

NETS = [load(name).net for name in ("tiny", CHECKPOINTS / "qwen3", CHECKPOINTS / "neox")]


def logits_of(net, *chunks, hook=None):
    cache = Cache(net.config)
    return np.concatenate([unembed(net, forward(net, np.array([chunk]), cache, hook))[0] for chunk in chunks])


@given(st.sampled_from(NETS), st.lists(st.lists(st.integers(0, 35), min_size=1, max_size=6), min_size=1, max_size=6))
def test_tokens_give_the_same_logits_however_they_are_fed(net, chunks):
    together = [token for chunk in chunks for token in chunk]
    assert_allclose(logits_of(net, *chunks), logits_of(net, together), atol=1e-4)
    assert_allclose(logits_of(net, *([token] for token in together)), logits_of(net, together), atol=1e-4)


@pytest.mark.parametrize("net", NETS)
def test_a_later_token_changes_nothing_before_it(net):
    first, second = logits_of(net, [3, 4, 5, 6]), logits_of(net, [3, 4, 5, 7])
    assert (first[:3] == second[:3]).all() and (first[3] != second[3]).any()
    assert first.dtype == np.float32


def test_the_mask_holds_against_scores_far_below_zero():
    keys = np.array([[[-4e5], [0.0]]], np.float32)
    assert operations.attention_weights(np.ones((1, 2, 1), np.float32), keys).tolist() == [[[1, 0], [0, 1]]]


def test_a_head_that_is_off_still_looks_and_leaves_its_siblings_alone():
    net, tokens, seen = NETS[1], np.array([[3, 4, 5]]), []
    caches = Cache(net.config), Cache(net.config)
    off = silence([frozenset({Head(0, 1)})])
    forward(net, tokens, caches[0], lambda layer, stream, heads: seen.append(heads))
    forward(net, tokens, caches[1], lambda *arguments: (off(*arguments), seen.append(arguments[2])))
    intact, ablated = seen[0][0], seen[2][0]
    assert intact[1].any() and not ablated[1].any()
    assert (intact[[0, 2, 3]] == ablated[[0, 2, 3]]).all()
    assert (caches[0].attention(0, 3)[0] == caches[1].attention(0, 3)[0]).all()


def test_the_two_forms_of_gelu():
    one, x = np.ones(1, np.float32), np.linspace(-12, 12, 999, dtype=np.float32)
    assert_allclose([operations.gelu_tanh(one)[0], operations.gelu(one)[0]], [0.841192, 0.841345], atol=1e-6)
    assert_allclose(operations.gelu(x), [v / 2 * (1 + math.erf(v / 2**0.5)) for v in x.tolist()], atol=1e-6)
    assert operations.gelu_tanh(np.array([-1e3, 1e3], np.float32)).tolist() == [0, 1e3]


def test_heads_are_named_in_two_ways():
    assert parse_heads("L0H1, l10h7 9.9") == {(0, 1), (10, 7), (9, 9)}
    with pytest.raises(LabError, match="'head3' is not a head"):
        parse_heads("head3")
