"""One position's whole way through the model: its embedding, what each part adds, and the logit that it ends in.

The final stream is the sum of what all parts wrote. With the final norm held at the scale that it really had, a logit
is linear in that stream. So each part has a push on each token, and the pushes add up to the logit.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Flags, Floats, softmax
from ..edits.hooks import Place
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.ranking import ranked
from ..transformer.config import Head
from ..transformer.forward import unembed
from ..transformer.operations import root_mean_square
from ..transformer.weights import Transformer
from ..work import Work
from .residual import output_gain

Tops = tuple[tuple[int, float], ...]  # ids, each with a figure, the largest first
PUSHED_TOKENS = 5
NEIGHBOURS = 40


@dataclass(frozen=True, eq=False)
class Component:
    name: str  # "embedding", "L0.attn", "L0.mlp", or "L1.stream" for what an edit changed there
    added: Floats  # [W]
    stream: Floats  # [W], once it has been added
    push: float  # on the target's logit, against the mean logit
    pushes: Tops  # the tokens that it pushes most
    says: Tops  # the likeliest tokens and their probabilities, if the model stopped here
    p_target: float

    @property
    def size(self) -> float:
        return float(np.linalg.norm(self.added))


@dataclass(frozen=True, eq=False)
class TokenPath:
    model: TransformerModel
    context: Context
    target: int
    token_embedding: Floats
    position_embedding: Floats | None  # None where positions are rotary
    embedding: Floats  # the stream as it enters layer 0
    neighbours: Tops  # by the cosine of their embeddings
    parts: list[Component]
    bias: float  # the push of the final norm's bias, which no text changes
    mean_logit: float
    logits: Floats  # [V]
    neurons: Floats  # [layers, N]
    head_outputs: Floats  # [layers, H, D]

    @property
    def logit(self) -> float:
        return float(self.logits[self.target])

    def part(self, name: str) -> Component:
        return next(part for part in self.parts if part.name == name)

    def pushes_of(self, written: Floats) -> Floats:
        return _pushes(self.model.net, self.parts[-1].stream, written)


@dataclass(frozen=True, eq=False)
class HeadWorking:
    """The query and the keys are as they are multiplied: after any rotation."""

    head: Head
    query: Floats  # [D]
    keys: Floats  # [S, D]
    values: Floats  # [S, D]
    products: Floats  # [S]
    scale: float
    mask: Flags  # [S]
    weights: Floats  # [S]
    output: Floats  # [D]: the mixed values, or what an edit has put in their place
    push: float
    pushes: Tops

    @property
    def scores(self) -> Floats:
        return self.products * np.float32(self.scale)


@dataclass(frozen=True)
class Neuron:
    number: int
    activation: float
    push: float
    pushes: Tops


def _pushes(net: Transformer, final: Floats, written: Floats) -> Floats:
    """What vectors [..., W] that are written into the stream do to every logit [..., V], against the mean."""
    norm = net.final_norm
    scale = root_mean_square(norm.centre(final), norm.epsilon)
    logits = net.ops.project(norm.centre(written) / scale * norm.gain, net.unembedding.unbiased)
    pushes: Floats = logits - logits.mean(-1, keepdims=True)
    return pushes


def _tops(figures: Floats, count: int = PUSHED_TOKENS) -> Tops:
    return tuple((int(token), float(figures[token])) for token in ranked(figures, count))


_embedding_lengths = WeakKeyDictionary[Transformer, Floats]()


def _neighbours(net: Transformer, token: int) -> Work[Tops]:
    if net not in _embedding_lengths:
        lengths = []
        for rows in net.embedding.row_blocks():
            yield 0
            lengths.append(np.sqrt(np.vecdot(rows, rows)))
        _embedding_lengths[net] = np.maximum(np.concatenate(lengths), 1e-12)
    length = _embedding_lengths[net]
    cosines = net.ops.project(net.embedding.rows(token), net.embedding) / (length * length[token])
    return tuple(pair for pair in _tops(cosines, NEIGHBOURS + 1) if pair[0] != token)[:NEIGHBOURS]


def _additions(stream: Floats, seen: dict[Place, Floats], layers: range) -> list[tuple[str, Floats, Floats]]:
    """From the embedding on: each part's name, what it adds, and the stream after it."""
    steps = [("embedding", stream, stream)]
    for layer in layers:
        if not np.array_equal(seen[layer, "stream"], stream):
            edited = seen[layer, "stream"]
            steps.append((f"L{layer}.stream", edited - stream, edited))
            stream = edited
        for kind in ("attn", "mlp"):
            stream = stream + seen[layer, kind]
            steps.append((f"L{layer}.{kind}", seen[layer, kind], stream))
    return steps


def token_path(model: TransformerModel, context: Context, target: int) -> Work[TokenPath]:
    """Of the context's last position."""
    net = model.net
    layers = range(model.layers)
    position = len(context.tokens) - 1
    neighbours = yield from _neighbours(net, context.tokens[position])
    kinds = ("stream", "attn", "mlp", "neuron", "head")
    seen = yield from model.recording(context, [(layer, kind) for layer in layers for kind in kinds])

    token_embedding = net.embedding.rows(context.tokens[position]) * net.config.embedding_scale
    position_embedding = None if net.positions is None else net.positions.rows(position)
    stream = token_embedding if position_embedding is None else token_embedding + position_embedding
    steps = _additions(stream, seen, layers)
    _, _, stream = steps[-1]

    pushes = _pushes(net, stream, np.array([added for _, added, _ in steps]))
    *lens_logits, bias_logits = unembed(net, np.array([*(after for _, _, after in steps), np.zeros_like(stream)]))
    parts = []
    for step, push, logits in zip(steps, pushes, lens_logits, strict=True):
        p = softmax(logits)
        parts.append(
            Component(*step, push=float(push[target]), pushes=_tops(push), says=_tops(p), p_target=float(p[target]))
        )
    return TokenPath(
        model,
        context,
        target,
        token_embedding,
        position_embedding,
        embedding=seen[0, "stream"],
        neighbours=neighbours,
        parts=parts,
        bias=float(bias_logits[target] - bias_logits.mean()),
        mean_logit=float(lens_logits[-1].mean()),
        logits=lens_logits[-1],
        neurons=np.array([seen[layer, "neuron"] for layer in layers]),
        head_outputs=np.array([seen[layer, "head"] for layer in layers]),
    )


def head_working(path: TokenPath, head: Head) -> Work[HeadWorking]:
    model = path.model
    net = path.model.net
    position = len(path.context.tokens) - 1
    weights = (yield from model.attention_of([head], path.context, range(position, position + 1)))[head][0]
    query, keys, values, mask = yield from model.head_inputs(head, path.context)
    products = net.ops.multiply(query[None, None, None], np.ascontiguousarray(keys.T)[None, None])[0, 0, 0]
    alone = np.zeros_like(path.head_outputs[head.layer])
    alone[head.number] = output = path.head_outputs[head]
    layer = net.layers[head.layer]
    gain = output_gain(net, layer.attention_output_norm, layer.out, path.head_outputs[head.layer].ravel())
    push = path.pushes_of(net.ops.project(alone.ravel(), layer.out.unbiased) * gain)
    scale = net.config.score_scale(head.layer)
    return HeadWorking(
        head, query, keys, values, products, scale, mask, weights, output, float(push[path.target]), _tops(push)
    )


def active_neurons(path: TokenPath, layer: int, count: int) -> list[Neuron]:
    """Those with the largest activations, of either sign. Each writes one fixed direction, times its activation."""
    activations = path.neurons[layer]
    numbers = ranked(np.abs(activations), count)
    net, own = path.model.net, path.model.net.layers[layer]
    alone = np.where(np.arange(len(activations)) == numbers[:, None], activations, np.float32(0))
    gain = output_gain(net, own.mlp_output_norm, own.down, activations)
    pushes = path.pushes_of(net.ops.project(alone, own.down.unbiased) * gain)
    return [
        Neuron(int(number), float(activations[number]), float(push[path.target]), _tops(push))
        for number, push in zip(numbers, pushes, strict=True)
    ]
