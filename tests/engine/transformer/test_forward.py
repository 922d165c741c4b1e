import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from llmlab.engine import load
from llmlab.engine.kernels.operations import CompiledOperations
from llmlab.engine.transformer.attention import causal_mask
from llmlab.engine.transformer.forward import forward, unembed
from llmlab.engine.transformer.kv_cache import KVCache
from llmlab.engine.transformer.operations import Operations
from tests.support.paths import CHECKPOINTS


@pytest.fixture(params=["numpy", "kernels"])
def ops(request):
    return Operations() if request.param == "numpy" else CompiledOperations([])


def logits_of(net, tokens):
    return unembed(net, forward(net, np.array([tokens]), KVCache()))[0]


@pytest.mark.parametrize("name", ["tiny", CHECKPOINTS / "qwen3", CHECKPOINTS / "neox"])
def test_a_later_token_changes_nothing_before_it(name):
    first, second = (logits_of(load(name).net, [3, 4, 5, last]) for last in (6, 7))
    assert (first[:3] == second[:3]).all() and (first[3] != second[3]).any()
    assert first.dtype == np.float32


@pytest.mark.parametrize("folder", sorted(CHECKPOINTS.iterdir()), ids=lambda folder: folder.name)
def test_the_numpy_definitions_give_every_family_the_logits_of_the_kernels(folder):
    net, tokens = load(folder).net, list(range(3, 60))
    assert_allclose(logits_of(replace(net, ops=Operations()), tokens), logits_of(net, tokens), atol=3e-5)


def test_the_mask_holds_against_scores_far_below_zero(ops):
    scores = np.array([[[[-4e5, 0], [-4e5, 0]]]], np.float32)
    assert ops.softmax(scores, 1.0, causal_mask(0, 2)).tolist() == [[[[1, 0], [0, 1]]]]


def test_the_two_forms_of_gelu(ops):
    one, x = np.ones(1, np.float32), np.linspace(-12, 12, 999, dtype=np.float32)
    assert_allclose([ops.activate(one, name)[0] for name in ("gelu_tanh", "gelu")], [0.841192, 0.841345], atol=1e-6)
    assert_allclose(ops.activate(x, "gelu"), [v / 2 * (1 + math.erf(v / 2**0.5)) for v in x.tolist()], atol=1e-6)
    assert_allclose(ops.activate(np.array([-1e3, 1e3], np.float32), "gelu_tanh"), [0, 1e3], atol=1e-30)
