"""Against values that transformers computed: see tests/reference/make_references.py."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors import safe_open
from safetensors.numpy import load_file

from llmlab.engine import Experiment, Sampler, generate, load
from llmlab.engine.analysis.closeups import context_at, lens_at
from llmlab.engine.analysis.scoring import scoring
from llmlab.engine.analysis.targets import Target
from llmlab.engine.models.prediction import Context
from llmlab.engine.work import finish
from tests.support.paths import CHECKPOINTS, GPT2, PYTHIA, REFERENCE, SMOL

SMALL = [str(path) for path in sorted(CHECKPOINTS.iterdir())]
# Pythia's logits are near 1,000 and its attention scores near 100,000, so float32 itself is coarse there.
TOLERANCES = {GPT2: 5e-4, SMOL: 5e-4, PYTHIA: 2e-2}
opened = cache(load)


class Case:
    def __init__(self, name):
        real = name in TOLERANCES
        path = REFERENCE / "values" / f"{'hub-' * real}{Path(name).name}.safetensors"
        with safe_open(path, "numpy") as file:
            self.notes = file.metadata()
        self.values, self.tolerance, self.every = load_file(path), TOLERANCES.get(name, 3e-5), 50 if real else 1
        self.model = opened(name)
        self.experiment = Experiment(self.model, self.notes["prompt"], Sampler(temperature=0), max_tokens=12)

    def check(self, found, name):
        assert_allclose(found, self.values[name], atol=self.tolerance, rtol=0)


@pytest.fixture(
    params=[*SMALL, *(pytest.param(name, marks=pytest.mark.hub) for name in TOLERANCES)], ids=lambda n: Path(n).name
)
def case(request):
    return Case(request.param)


def test_tokens_logits_attention_and_greedy_text(case):
    run = generate(case.experiment)
    assert run.prompt_ids == tuple(case.values["ids"])
    case.check(run.steps[0].trace.logits[:: case.every], "logits")
    case.check(run.steps[0].attention, "attention")
    assert run.ids == tuple(case.values["greedy"][: len(run.ids) if run.stop == "end" else None])
    if (
        "\ufffd" not in case.notes["text"] and run.stop != "end"
    ):  # decoders differ in how much of a broken character they keep
        assert case.model.decode(run.prompt_ids) + run.text == case.notes["text"]


@pytest.mark.parametrize("ablate", ["zero", "mean"])
def test_ablated_logits(case, ablate):
    run = generate(case.experiment.having(off="L0H1,L1H0", ablate=ablate, max_tokens=1))
    case.check(run.steps[0].trace.logits[:: case.every], f"{ablate}_ablated")


def test_scores_and_the_lens(case):
    run = generate(case.experiment.having(max_tokens=1))
    case.check(finish(scoring(case.model, Context(run.prompt_ids))).log_p, "log_p")
    lens = finish(lens_at(case.model, context_at(run, len(run.prompt_ids)), Target(0)))
    case.check([p for _, p in lens[1].top[:3]], "lens")
    assert_allclose(lens[-1].top[0][1], run.steps[0].odds.p_model, atol=case.tolerance)


def test_a_chat_template_brings_the_only_start_token(case):
    assert case.model.has_chat_template == ("chat_ids" in case.values)
    for bos in (None, True) if case.model.has_chat_template else ():
        assert case.experiment.having(chat=True, bos=bos).encoded.ids == tuple(case.values["chat_ids"])


def test_streamed_pieces_join_to_the_whole_text(case):
    ids = tuple(np.random.default_rng(0).integers(2, case.model.vocabulary, 30).tolist())
    run = generate(case.experiment.having(forced=dict(enumerate(ids)), max_tokens=30))
    assert run.text == case.model.decode(run.ids, run.prompt_ids)
    assert case.model.decode(run.prompt_ids).endswith(case.notes["prompt"])
