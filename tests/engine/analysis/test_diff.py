import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from llmlab.engine import LabError, diff, load, run_with, score
from llmlab.engine.models.pretrained import fitting
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, CORPORA, SMOL

TEXT = "the tea is hot and the coffee is strong"


def test_the_figures_are_those_of_the_definitions():
    first, other = load(CHECKPOINTS / "gpt2"), load(CHECKPOINTS / "gpt2-unscaled")
    result = diff(first, other, TEXT)
    assert (result.perplexity, result.perplexity_other) == approx([score(m, TEXT).perplexity for m in (first, other)])
    p, q = (np.exp(run_with(m, first.decode(result.ids[:3]), {}).astype(float)) for m in (first, other))
    p, q = p / p.sum(), q / q.sum()
    assert result.kl[2] == approx(sum(a * math.log(a / b) for a, b in zip(p, q, strict=True)))
    assert (result.p[2], result.p_other[2]) == approx((p[result.ids[3]], q[result.ids[3]]))
    assert result.agrees[2] == (p.argmax() == q.argmax())
    same = diff(first, first, TEXT)
    assert (same.mean_kl, same.same_top) == (0, 1) and diff(first, first, TEXT, off="L0H0").mean_kl > 0


def test_the_command_lists_every_token_and_nothing_predicts_the_first():
    data = as_json("diff", "tiny@100", "tiny", "a violin has four strings.")
    assert data["tokens"][0] == {"id": 10, "text": "a", "p": None, "p_other": None, "kl": None}
    assert data["mean_kl"] == approx(np.mean([token["kl"] for token in data["tokens"][1:]]))
    assert data["perplexity"] > 3 * data["perplexity_other"] and (data["model"], data["other"]) == ("tiny@100", "tiny")
    assert "differ most" in llmlab("diff", "tiny@100", "tiny", "a violin")[1]
    assert as_json("diff", "bigram", "bigram", "the the")["perplexity"] is None


@pytest.mark.parametrize("bos", [True, False])
def test_a_long_text_is_read_in_pieces_and_no_token_is_left_out(bos):
    model = load(CHECKPOINTS / "gpt2")
    result = diff(model, model, TEXT * 3, bos=bos, window=8)
    assert result.window == 8 and len(result.log_p) == len(result.ids) - 1
    second = result.ids[8 : 17 - bos]
    assert result.log_p[8 : 16 - bos] == approx(score(model, model.decode(second), bos=bos).log_p[bos:], abs=1e-5)


def test_memory_does_not_grow_with_length_times_vocabulary():
    model, text = load(CHECKPOINTS / "gpt2"), (CORPORA / "story.txt").read_text() * 30
    diff(model, model, TEXT)
    tracemalloc.start()
    count = len(diff(model, model, text).ids)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < count * model.vocabulary * 4 / 3


def test_vocabularies_that_differ_are_named():
    assert "one has 36 tokens" in llmlab("diff", "tiny", CHECKPOINTS / "gpt2", "a b")[2]
    for name in ("a", "b"):
        Path(f"{name}.txt").write_text(f"the {name} the")
    with pytest.raises(LabError, match="id 0 is ' a' in one and ' b' in the other"):
        diff(load("a.txt"), load("b.txt"), "the the")


def test_two_models_that_fit_only_singly_are_refused(monkeypatch):
    model = load(CHECKPOINTS / "gpt2")
    alone = fitting.WORKING_BYTES + fitting.FIRST_TOKENS * model.net.config.cached_bytes_per_token + model.mapped_bytes
    monkeypatch.setattr(fitting, "available_memory", lambda: alone + 100)
    assert "to stand beside the first" in llmlab("diff", CHECKPOINTS / "gpt2", CHECKPOINTS / "gpt2-unscaled", "a b")[2]


@pytest.mark.hub
def test_tuning_changes_most_what_follows_the_templates_tokens():
    result = diff(load(SMOL), load(SMOL.removesuffix("-Instruct")), "What is the capital of France?", chat=True)
    own = [
        kl for token, kl in zip(result.tokens[1:], result.kl, strict=True) if token in (" capital", " France", " of")
    ]
    assert result.kl.max() > 10 > 3 > max(own)
