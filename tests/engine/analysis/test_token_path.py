import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from safetensors import safe_open

from llmlab.engine import Experiment, Head, Steer, generate, load
from llmlab.engine.analysis.closeups import direct_at
from llmlab.engine.analysis.targets import Target
from llmlab.engine.analysis.token_path import active_neurons, head_working, token_path
from llmlab.engine.arrays import softmax
from llmlab.engine.models.prediction import Context
from llmlab.engine.work import finish
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS, GPT2, REFERENCE

FAMILIES = ("gpt2", "llama-biased", "qwen3", "neox")


def path_of(experiment, target=7):
    return finish(token_path(experiment.model, Context(experiment.encoded.ids, experiment.edits), target))


@pytest.mark.parametrize("name", FAMILIES)
def test_the_command_prints_what_transformers_holds_inside(name):
    with safe_open(REFERENCE / "inside.safetensors", "numpy") as file:
        prompt = file.metadata()["prompt"]
        theirs = {key.split("/")[1]: file.get_tensor(key) for key in file.keys() if key.startswith(f"{name}/")}  # noqa: SIM118
    ours = json.loads(llmlab("inside", CHECKPOINTS / name, prompt, "--head", "L1H1", "--json")[1])
    for field in ("embedding", "keys", "values", "weights", "output"):
        assert_allclose(ours[field], theirs[field], atol=2e-5)
    assert_allclose(ours["scores"], theirs["keys"] @ ours["query"] / len(ours["query"]) ** 0.5, atol=1e-4)
    assert_allclose(softmax(np.array(ours["scores"])), theirs["weights"], atol=2e-5)
    layer = ours["layers"][1]
    assert [layer[kind]["size"] for kind in ("attn", "mlp")] == approx(
        [np.linalg.norm(theirs[k]) for k in ("attn", "mlp")], 1e-4
    )
    assert [neuron["number"] for neuron in layer["neurons"]] == np.argsort(-np.abs(theirs["neurons"]))[:5].tolist()
    assert sum(ours["pushes"].values()) == approx(float(theirs["logits"].max()), abs=1e-4)


@pytest.mark.parametrize("name", ["tiny", *(CHECKPOINTS / family for family in FAMILIES)])
@pytest.mark.parametrize(
    "edits", [{}, {"off": "L0H1,L1.mlp", "ablate": "mean"}, {"steer": Steer("the tea", "a bird"), "hide": "1"}]
)
def test_the_pushes_add_up_to_the_logit_under_any_edits(name, edits):
    experiment = Experiment(load(name), "what is a seed", max_tokens=1, **edits)
    path, logits = path_of(experiment), generate(experiment).steps[0].logits
    assert path.logit == logits[7]
    assert sum(part.push for part in path.parts) + path.bias + path.mean_logit == approx(float(logits[7]), abs=1e-4)
    assert any(part.name == "L1.stream" for part in path.parts) == ("steer" in edits)
    working = finish(head_working(path, Head(0, 0)))
    assert (working.weights[1] == 0) == (not working.mask[1]) == ("hide" in edits)


def test_heads_and_neurons_add_up_to_their_sublayers(tiny):
    path = path_of(Experiment(tiny, "what is dew"))
    heads = [finish(head_working(path, Head(1, number))).push for number in range(2)]
    assert heads == approx(finish(direct_at(tiny, path.context, Target(7)))[1].tolist(), abs=1e-5)
    assert sum(heads) == approx(path.part("L1.attn").push, abs=1e-5)
    assert sum(neuron.push for neuron in active_neurons(path, 0, 64)) == approx(path.part("L0.mlp").push, abs=1e-5)


def test_neighbours_are_nearest_by_cosine(tiny):
    path, rows = path_of(Experiment(tiny, "what is dew")), tiny.net.embedding.matrix.astype(float)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert [token for token, _ in path.neighbours] == np.argsort(-units @ units[path.context.tokens[-1]])[1:].tolist()


@pytest.mark.parametrize(("words", "message"), [("--head L7H0", "one head of tiny"), ("--head L0.mlp", "whole heads")])
def test_a_wrong_head_is_named(words, message):
    status, _, error = llmlab("inside", "tiny", "dew", *words.split())
    assert status == 2 and message in error


@pytest.mark.hub
def test_gpt2s_name_mover_looks_at_mary_and_pushes_her():
    prompt = "When John and Mary went to the shops, John gave the bag to"
    found = json.loads(llmlab("inside", GPT2, prompt, "--bos", "--json")[1])
    assert (found["head"], found["target"]) == ("L9H9", " Mary")
    assert found["tokens"][int(np.argmax(found["weights"]))]["text"] == " Mary"


@pytest.mark.parametrize("name", ["gemma3", "gemma3-vision", "mistral", "phi3-long", "smollm3"])
def test_under_windows_and_output_norms_the_heads_and_neurons_still_add_up(name):
    model = load(CHECKPOINTS / name)
    path = finish(token_path(model, Context(model.encode("the students like tea by the river in the morning")), 7))
    assert sum(part.push for part in path.parts) + path.bias + path.mean_logit == approx(path.logit, abs=1e-4)
    assert not [part for part in path.parts if part.name.endswith("stream")]
    workings = [finish(head_working(path, head)) for head in model.heads if head.layer == 1]
    assert [each.push for each in workings] == approx(finish(direct_at(model, path.context, Target(7)))[1], abs=1e-5)
    assert sum(each.push for each in workings) == approx(path.part("L1.attn").push, abs=1e-5)
    assert sum(each.push for each in active_neurons(path, 1, 24)) == approx(path.part("L1.mlp").push, abs=1e-5)
    seen = 5 if name.startswith(("gemma", "mistral")) else len(path.context.tokens)
    assert workings[0].mask.sum() == (workings[0].weights > 0).sum() == seen
    powers = np.exp(workings[0].scores[-seen:])
    assert workings[0].weights[-seen:] == approx(powers / powers.sum(), abs=1e-6)
