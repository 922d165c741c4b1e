import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from llmlab.engine import Experiment, LabError, Sampler, Steer, branches, generate, load
from llmlab.engine.generation import expanding
from llmlab.engine.generation.loops import find_loop
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, GPT2


def one_by_one(experiment, depth, floor, path=(), p=1.0):
    """Each node by a run of its own."""
    run = generate(experiment.having(forced=enumerate(path), max_tokens=len(path) + 1))
    found = {}
    for token, odds in enumerate(run.steps[-1].trace.p_final.tolist()):
        if p * odds >= floor:
            found[*path, token] = p * odds
            if len(path) + 1 < depth and not experiment.model.ends(token):
                found |= one_by_one(experiment, depth, floor, (*path, token), p * odds)
    return found


@pytest.mark.parametrize("kept_bytes", [10**8, 3000], ids=["kept", "computed again"])
@pytest.mark.parametrize(
    ("name", "edits"),
    [
        ("gpt2", {}),
        ("llama-grouped", {"off": "L0H1,L1.mlp@3"}),
        ("neox", {"hide": "1"}),
        ("qwen3", {"steer": Steer("a", "b")}),
    ],
)
def test_the_nodes_are_exactly_the_likely_continuations_bit_for_bit(name, edits, kept_bytes, monkeypatch):
    monkeypatch.setattr(expanding, "KEPT_BYTES", kept_bytes)
    model, asked = load(CHECKPOINTS / name), {"sampler": Sampler(top_k=3, repeat_penalty=1.3), **edits}
    tree = branches(model, "the tea is", depth=4, floor=0.01, **asked)
    assert {node.ids: node.p for node in tree.nodes} == one_by_one(Experiment(model, "the tea is", **asked), 4, 0.01)
    assert max(len(node.ids) for node in tree.nodes) == 4


@settings(max_examples=15)
@given(st.sampled_from([("tiny", "name a planet"), ("bigram", "the")]), st.floats(0.5, 2), st.integers(1, 60))
def test_a_search_that_is_cut_short_has_the_likeliest_nodes(subject, temperature, most):
    asked = {"depth": 6, "floor": 0.004, "sampler": Sampler(temperature=temperature)}
    whole, cut = (branches(load(subject[0]), subject[1], **asked, **more) for more in ({}, {"max_nodes": most}))
    assert cut.nodes == whole.nodes[:most] and cut.is_complete == (len(whole.nodes) <= most)
    assert sum(branch.path[-1].p for branch in whole.branches) == approx(whole.covered)


def test_the_chances_bound_what_seeds_really_give(tiny):
    sampler = Sampler(temperature=0.8, top_p=0.95, xtc=0.3)
    tree = branches(tiny, "name a planet", floor=0.0005, contains="RUST", sampler=sampler)
    data = as_json("compare", "tiny", "name a planet", "--setting", str(sampler), "--seeds", 100, "--contains", "rust")
    least, most = tree.chances[()]
    assert most - least < 0.1 and least - 0.12 < data["counts"][0]["share"] < most + 0.12
    assert tree.decisive.text == " m"
    assert all(tree.chances[node.ids] in ((0, 0), (1, 1)) for node in tree.nodes if node.stop == "end")


def test_deepening_goes_further_and_finer_under_one_node_only(tiny):
    asked = {"depth": 3, "floor": 0.05, "sampler": Sampler(temperature=2)}
    plain, deep = (branches(tiny, "name a planet", **asked, deepen=each) for each in ([], [tiny.encode(" m")]))
    added = set(deep.nodes) - set(plain.nodes)
    assert all(node.text.startswith(" m") for node in added)
    assert max(len(node.ids) for node in added) == 6 and 0.005 <= min(node.p for node in added) < 0.05


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--floor", "0"], "every possible text"), (["--floor", "2"], "floor"), (["--depth", "0"], "depth"),
     (["--contains", ""], "empty"), (["--off", "L0.mlp@90", "--depth", "2"], "past the text")],
)  # fmt: skip
def test_bad_limits_are_refused(flags, message):
    status, _, error = llmlab("branches", "tiny", "what is dew", *flags)
    assert status == 2 and message in error
    with pytest.raises(LabError, match="every possible text"):
        branches(load("tiny"), "what is dew", floor=0)


def test_the_command_gives_nodes_and_what_they_cover():
    data = as_json("branches", "tiny", "name a planet", "--top-k", 1)
    assert data["covered"] == 1 and [node["stop"] for node in data["nodes"]][-2:] == [None, "end"]
    assert data["nodes"][-1]["text"] == " saturn wears the brightest rings.\n" and data["model"] == "tiny"
    assert "mars is red" in llmlab("branches", "tiny", "name a planet", "--floor", "1%")[1]


@pytest.mark.hub
def test_gpt2_gives_the_reference_tree():
    tree = branches(load(GPT2), "The Eiffel Tower is in the city of", depth=4, floor=0.005)
    p = {node.text: node.p for node in tree.nodes}
    assert len(p) == 45
    assert [p[text] for text in (" Paris", " London", " New", " New York")] == approx(
        [0.07, 0.0584, 0.031, 0.0284], abs=1e-4
    )


def words(text):
    return tuple(sum(map(ord, word)) for word in text.split())


def test_a_phrase_that_comes_back_with_small_changes_is_a_loop():
    steps = " ".join(f"then you add the {food} to the bowl and stir ." for food in ("flour", "brown sugar", "eggs"))
    loop = find_loop(words(f"Here is how . {steps}"))
    assert (loop.start, loop.period, loop.is_exact) == (3, 11, False)
    prose = (
        "the cat sat on the mat , and the cat slept for an hour while it rained . then the cat woke and ate its fish"
    )
    assert find_loop(words(prose)) is None
    assert find_loop(tuple(np.random.default_rng(0).integers(0, math.isqrt(900), 4000).tolist())) is None
