"""The residual stream at one position: the logit lens, and each head's direct effect."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, softmax
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.ranking import rank_of, ranked
from ..transformer.forward import unembed
from ..transformer.linear import Linear
from ..transformer.operations import Norm, root_mean_square
from ..transformer.weights import Transformer
from ..work import Work
from .targets import Target


@dataclass(frozen=True, eq=False)
class Residual:
    net: Transformer
    streams: Floats  # [layers + 1, W]: the embedding, then the stream after each layer
    outputs: Floats  # [layers, H, D]: what each head wrote; zero where an edit has since replaced it
    gains: list[Floats | float]  # for each layer, on what its heads write. See `output_gain`


@dataclass(frozen=True)
class LensRow:
    after: str  # "embed", "L0", "L1", ...
    top: tuple[tuple[int, float], ...]  # ids and probabilities
    p_token: float
    rank_token: int
    measure: float  # the target's


def output_gain(net: Transformer, norm: Norm | None, last_matrix: Linear, inputs: Floats) -> Floats | float:
    """A norm on a sublayer's output, held at the scale that it really had, is a factor for each channel."""
    return 1.0 if norm is None else norm.gain / root_mean_square(net.ops.project(inputs, last_matrix), norm.epsilon)


def residual_at(model: TransformerModel, context: Context) -> Work[Residual]:
    """At the context's last position."""
    layers = range(model.layers)
    seen = yield from model.recording(context, [(layer, kind) for layer in layers for kind in ("stream", "head")])
    final = (yield from model.final_streams(context))[-1]
    outputs = np.stack([seen[layer, "head"] for layer in layers])
    gains = [
        output_gain(model.net, layer.attention_output_norm, layer.out, outputs[layer.index].ravel())
        for layer in model.net.layers
    ]
    for site in context.edits.replaced_at(len(context.tokens) - 1):
        if site.kind == "attn":
            outputs[site.layer] = 0
        elif site.kind == "stream":
            outputs[: site.layer] = 0
    return Residual(model.net, np.stack([*(seen[layer, "stream"] for layer in layers), final]), outputs, gains)


def logit_lens(residual: Residual, target: Target | None = None, count: int = 5) -> list[LensRow]:
    """What the model would say if it stopped after each layer, and how the target fares on the way."""
    logits = unembed(residual.net, residual.streams)
    target = target or Target(int(logits[-1].argmax()))
    names = ["embed", *(f"L{layer}" for layer in range(len(residual.outputs)))]
    return [
        LensRow(
            name,
            tuple((int(token), float(p[token])) for token in ranked(row, count)),
            float(p[target.token]),
            rank_of(row, target.token),
            float(target.measure(row)),
        )
        for name, row, p in zip(names, logits, softmax(logits), strict=True)
    ]


def direct_effects(residual: Residual, target: Target) -> Floats:
    """What each head adds to the target by writing into the stream, later layers aside: [layers, H].

    It is read through the final norm at the scale that the norm really had. Only differences of logits
    matter, so a lone token is set against the mean logit of the vocabulary.
    """
    net, norm = residual.net, residual.net.final_norm
    rival = net.mean_unembedding if target.versus is None else net.unembedding.rows(target.versus)
    scale = root_mean_square(norm.centre(residual.streams[-1]), norm.epsilon)
    direction = norm.centre((net.unembedding.rows(target.token) - rival) * norm.gain) / scale  # [W]
    per_channel = np.stack(
        [net.ops.project(direction * residual.gains[layer.index], layer.out.transposed) for layer in net.layers]
    )  # [layers, H × D]
    effects: Floats = np.vecdot(residual.outputs, per_channel.reshape(residual.outputs.shape))
    return effects
