"""From gradients to better weights: Muon for the matrices inside the layers, Adam for the rest."""

import numpy as np

from ..arrays import Floats
from ..models.trained_weights import shapes
from ..transformer.config import Config
from ..transformer.weights import Shape
from .gradients import Arrays

MUON_MOMENTUM = 0.9
ADAM_BETAS = 0.8, 0.95
WEIGHT_DECAY = 0.1
SPREADS = {"embedding": 0.3, "positions": 0.05}
WAVES = np.geomspace(1.5, 0.05, 4)  # radians per position


def initial_weights(config: Config, seed: int) -> Arrays:
    random = np.random.default_rng([seed, 0])

    def initial(name: str, shape: tuple[int, ...]) -> Floats:
        if len(shape) == 1:
            return np.ones(shape, np.float32)
        spread = SPREADS.get(name, 0.5 / shape[0] ** 0.5)
        return (spread * random.standard_normal(shape)).astype(np.float32)

    weights = {name: initial(name, shape) for name, shape in shapes(config).items()}
    # Positions start as a few waves, so that neighbours are alike at once. That saves a quarter of the steps.
    angles = np.outer(np.arange(config.context), WAVES)
    weights["positions"][:, : 2 * len(WAVES)] += 0.7 * np.hstack([np.sin(angles), np.cos(angles)])
    return weights


def moment_shapes(weights: dict[str, Shape]) -> dict[str, Shape]:
    """Running means of each gradient and of its square."""
    return {f"{kind}/{name}": shape for name, shape in weights.items() for kind in ("mean", "square")}


def initial_moments(weights: Arrays) -> Arrays:
    wanted = moment_shapes({name: weight.shape for name, weight in weights.items()})
    return {name: np.zeros(shape, np.float32) for name, shape in wanted.items()}


def descend(weights: Arrays, gradients: Arrays, moments: Arrays, step: int, rate: float) -> None:
    """Change the weights and the moments in place."""
    for name, gradient in gradients.items():
        mean, weight = moments[f"mean/{name}"], weights[name]
        is_in_layer = name[0].isdigit()
        if is_in_layer and gradient.ndim == 2:
            weight *= 1 - rate * WEIGHT_DECAY
            weight -= rate * muon(gradient, mean)
        else:
            weight -= rate * adam(gradient, mean, moments[f"square/{name}"], step)


def adam(gradient: Floats, mean: Floats, square: Floats, step: int) -> Floats:
    """Every weight moves about equally far, whatever the size of its gradient."""
    first, second = ADAM_BETAS
    mean += (1 - first) * (gradient - mean)
    square += (1 - second) * (gradient * gradient - square)
    direction: Floats = mean / (1 - first ** (step + 1)) / (np.sqrt(square / (1 - second ** (step + 1))) + 1e-8)
    return direction


def muon(gradient: Floats, mean: Floats) -> Floats:
    """Every direction of a matrix moves about equally far, so rare patterns are learnt as fast as common ones."""
    mean *= MUON_MOMENTUM
    mean += gradient
    inputs, outputs = gradient.shape
    return orthogonalise(gradient + MUON_MOMENTUM * mean) * float(max(1, outputs / inputs) ** 0.5)


def orthogonalise(matrix: Floats) -> Floats:
    """Push all singular values towards 1 with matrix products alone (the Newton-Schulz iteration)."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x: Floats = matrix / (float(np.linalg.norm(matrix)) + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x
