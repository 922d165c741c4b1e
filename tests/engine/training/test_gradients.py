import numpy as np
from pytest import approx

from llmlab.engine.arrays import log_softmax
from llmlab.engine.models.trained_weights import shapes, transformer_of
from llmlab.engine.training.gradients import Backpropagation
from llmlab.engine.training.optimiser import orthogonalise
from llmlab.engine.transformer.config import Config
from llmlab.engine.transformer.forward import forward, unembed
from llmlab.engine.transformer.kv_cache import KVCache

CONFIG = Config(vocabulary=5, context=6, width=4, layers=2, heads=2, kv_heads=2, head_size=2, mlp_width=6)
WINDOWS = np.random.default_rng(1).integers(0, 5, (3, 6))


def random_weights():
    random = np.random.default_rng(0)
    return {name: random.normal(len(shape) == 1, 0.5, shape) for name, shape in shapes(CONFIG).items()}


def test_every_gradient_agrees_with_finite_differences():
    weights = random_weights()
    backpropagation = Backpropagation(CONFIG, weights)
    backpropagation.loss(WINDOWS)
    for name, array in weights.items():
        for index in np.ndindex(array.shape):
            original, losses = array[index], []
            for nudge in (1e-6, -1e-6):
                array[index] = original + nudge
                losses.append(Backpropagation(CONFIG, weights).loss(WINDOWS))
            array[index] = original
            assert backpropagation.gradients[name][index] == approx((losses[0] - losses[1]) / 2e-6, abs=1e-7), name


def test_the_trainer_computes_the_same_model_as_the_forward_pass():
    weights = {name: array.astype(np.float32) for name, array in random_weights().items()}
    net, backpropagation = transformer_of(CONFIG, weights), Backpropagation(CONFIG, weights)
    log_p = log_softmax(unembed(net, forward(net, WINDOWS[:, :-1], KVCache())))
    assert backpropagation.loss(WINDOWS) == approx(-np.take_along_axis(log_p, WINDOWS[:, 1:, None], 2).mean(), abs=1e-5)
    assert {gradient.dtype for gradient in backpropagation.gradients.values()} == {np.dtype(np.float32)}


def test_muon_evens_out_the_singular_values():
    matrix = np.random.default_rng(0).normal(size=(64, 32)) * np.geomspace(1, 20, 32)
    values = np.linalg.svd(orthogonalise(matrix), compute_uv=False)
    assert values.min() > 0.6 and values.max() < 1.3
