"""The analyses as a program calls them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from safetensors import safe_open

from llmlab.engine import Experiment, Head, LabError, generate, heads, inside, lens, load, run_with, score, values_at
from tests.support.commands import as_json
from tests.support.paths import CHECKPOINTS, REFERENCE

FAMILIES = ("gpt2", "llama-biased", "qwen3", "neox")


def reference(file, name):
    with safe_open(REFERENCE / file, "numpy") as stored:
        keys = [key for key in stored.keys() if key.startswith(f"{name}/")]  # noqa: SIM118
        return stored.metadata(), {key.split("/")[1]: stored.get_tensor(key) for key in keys}


@pytest.mark.parametrize("name", FAMILIES)
def test_values_and_inside_are_what_transformers_holds(name):
    notes, theirs = reference("inside.safetensors", name)
    model = load(CHECKPOINTS / name)
    ours = values_at(model, notes["prompt"], ["L0.stream", Head(1, 1), "l1.attn, L1N3", "L1H1.v@2-3"])
    assert_allclose(ours["L0.stream"][-1], theirs["embedding"], atol=2e-5)
    assert_allclose(ours["L1H1"][-1], theirs["output"], atol=2e-5)
    assert_allclose(ours["L1.attn"][-1], theirs["attn"], atol=2e-5)
    assert_allclose(ours["L1H1.v@2-3"], theirs["values"][2:4], atol=2e-5)
    assert ours["L1N3"][-1] == approx(theirs["neurons"][3], abs=2e-5)
    token = inside(model, notes["prompt"], head="L1H1")
    assert_allclose(token.weights, theirs["weights"], atol=2e-5)
    assert_allclose(token.added[token.parts.index("L1.mlp")], theirs["mlp"], atol=2e-5)
    assert token.pushes.sum() + token.bias + token.mean_logit == approx(theirs["logits"].max(), abs=1e-4)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_function_at_a_site_does_what_a_hook_does_in_transformers(name):
    notes, theirs = reference("edits.safetensors", name)
    model, prompt = load(CHECKPOINTS / name), notes["prompt"]
    source = values_at(model, notes["source"], "L0H1.k@2-4")["L0H1.k@2-4"]
    assert_allclose(run_with(model, prompt, {"L0H1.k@2-4": lambda _: source}), theirs["patch L0H1.k@2-4"], atol=1e-4)
    assert_allclose(run_with(model, prompt, {"L0N7": lambda values: values.fill(0)}), theirs["zero L0N7"], atol=1e-4)


def test_a_function_leaves_the_model_as_it_was_and_edits_still_act():
    model = load("tiny")
    run_with(model, "what is dew", {"L0.stream": lambda values: values * 0})
    run = generate(Experiment(model, "what is dew", off="L0H1"))
    assert_array_equal(run_with(model, "what is dew", {}, off="L0H1"), run.steps[0].logits)


@pytest.mark.parametrize(
    ("functions", "message"),
    [({"L7.mlp": id}, "no layer 7"), ({"L0.mlp@99": id}, "past the text"), ({"L0.mlp": lambda _: [1, 2]}, "shape")],
)
def test_a_function_that_cannot_act_is_refused(functions, message):
    with pytest.raises(LabError, match=message):
        run_with(load("tiny"), "what is dew", functions)


def test_each_function_gives_its_commands_figures():
    model, asked = load("tiny"), {"after": " ", "target": "m", "off": "L0.mlp@4", "ablate": "mean"}
    words = ("tiny", "name a planet", "--after", " ", "--target", "m", "--off", "L0.mlp@4", "--ablate", "mean")
    found, printed = heads(model, "name a planet", versus="s", **asked), as_json("heads", *words, "--versus", "s")
    assert [found.change[head] for head in model.heads] == [each["change"] for each in printed["heads"].values()]
    layers, printed = lens(model, "name a planet", **asked), as_json("lens", *words)["layers"]
    assert layers.after == ("embed", "L0", "L1") and layers.p_target.tolist() == [row["p_target"] for row in printed]
    assert layers.top_ids[:, 0].tolist() == [row["top"][0]["id"] for row in printed]
    scores, printed = (
        score(model, "q: what is dew?", off="L0H0"),
        as_json("score", "tiny", "q: what is dew?", "--off", "L0H0"),
    )
    assert_allclose(np.exp(scores.log_p), [token["p"] for token in printed["tokens"][1:]])
    assert "".join(scores.tokens) == "q: what is dew?" and scores.perplexity == printed["perplexity"]


def test_score_refuses_an_unknown_ablation():
    with pytest.raises(LabError, match="zero or mean"):
        score(load("tiny"), "the dew", off="L0H0", ablate="median")
