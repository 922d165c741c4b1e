"""GPT-2 against the figures in TransformerLens's demo notebooks and picoGPT's README."""

import unicodedata

import pytest
from pytest import approx

from llmlab.engine import load
from llmlab.tui.text import token_text, visible
from tests.support.commands import as_json
from tests.support.paths import GPT2

pytestmark = pytest.mark.hub


def test_who_gets_the_milk():
    prompt = "After John and Mary went to the store, John gave a bottle of milk to"
    top = as_json("generate", GPT2, prompt, "--bos", "--max-tokens", 1, "--top", 3)["steps"][0]["top"]
    assert {c["text"]: c["p_model"] for c in top} == approx(
        {" Mary": 0.7007, " the": 0.0467, " John": 0.0454}, abs=1e-4
    )


@pytest.mark.parametrize(("giver", "taker", "difference"), [("John", "Mary", 3.337), ("Mary", "John", 3.202)])
def test_who_gets_the_bag_and_which_heads_say_so(giver, taker, difference):
    prompt = f"When John and Mary went to the shops, {giver} gave the bag to"
    result = as_json("heads", GPT2, prompt, "--bos", "--target", f" {taker}", "--versus", f" {giver}")
    direct = {head: figures["direct"] for head, figures in result["heads"].items()}
    assert result["baseline"] == approx(difference, abs=1e-3)
    assert (max(direct, key=direct.get), min(direct, key=direct.get)) == ("L9H9", "L10H7")


def test_induction_heads():
    rows = as_json("study", "induction", GPT2)["rows"]
    assert {row["head"] for row in rows if row["induction"] > 0.8} == {"L5H5", "L6H9", "L7H10", "L5H1", "L7H2"}
    assert rows[5]["induction"] == approx(0.5, abs=0.1)
    previous = max(rows, key=lambda row: row["previous"])
    assert (previous["head"], previous["previous"]) == ("L4H11", approx(0.99, abs=0.01))


def test_turing():
    prompt = "Alan Turing theorized that computers would one day become"
    text = as_json("generate", GPT2, prompt, "--temperature", 0, "--max-tokens", 8)["text"]
    assert text == " the most powerful machines on the planet."


def test_no_token_of_a_whole_vocabulary_can_act_on_a_terminal():
    model = load(GPT2)
    labels = [model.label(token) for token in range(model.vocabulary)]
    assert any("\x1b" in label for label in labels)
    assert all(map(token_text, labels))
    assert not {"Cc", "Cf", "Zl", "Zp"} & set(map(unicodedata.category, visible("".join(labels))))


def test_dry_leaves_the_colon_of_a_form_alone_as_llama_cpp_does():
    prompt = "Name: Tom\nFavourite ice cream flavour: mint\nName: Ann\nFavourite ice cream flavour"
    (leader,) = as_json("generate", "gpt2", prompt, "--dry", 0.8, "--max-tokens", 1, "--top", 1)["steps"][0]["top"]
    assert (leader["text"], leader["p_final"]) == (":", approx(0.988, abs=1e-3))
