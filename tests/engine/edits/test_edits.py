"""Against hooks on transformers: see tests/reference/make_edit_references.py."""

import json
import math
import subprocess
from functools import cache

import pytest
from numpy.testing import assert_allclose
from pytest import approx
from safetensors import safe_open
from safetensors.numpy import load_file

from llmlab.engine import Experiment, Head, LabError, Patch, Sampler, Steer, branches, diff, generate, load
from llmlab.engine.transformer.sites import parse_sites, site_names
from llmlab.tui.reports.commands import command_for
from tests.support.app import using
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, REFERENCE, SMOL

LOGITS = load_file(REFERENCE / "edits.safetensors")
with safe_open(REFERENCE / "edits.safetensors", "numpy") as file:
    TEXTS = file.metadata()
STEER = Steer(TEXTS["towards"].split("|"), TEXTS["against"], layer=1, strength=-1.5)
ALL_FOUR = {"off": "L0N7", "patch": Patch("L1H1.q", TEXTS["source"]), "steer": STEER, "hide": "3-4"}
MODEL, GREEDY = CHECKPOINTS / "qwen3", Sampler(temperature=0)
opened = cache(load)


def fields_of(label):
    how, _, site = label.partition(" ")
    if site:
        return {"patch": Patch(site, TEXTS["source"])} if how == "patch" else {"off": site, "ablate": how}
    return ALL_FOUR if how == "all" else {how: ALL_FOUR[how]}


def first_step(model, prompt=TEXTS["prompt"], **fields):
    return generate(Experiment(model, prompt, max_tokens=1, **fields)).steps[0]


@pytest.mark.parametrize("case", LOGITS)
def test_an_edit_does_what_a_hook_on_transformers_does(case):
    name, label = case.split("/")
    model = opened(CHECKPOINTS / name)
    assert_allclose(first_step(model, **fields_of(label)).logits, LOGITS[case], atol=3e-5, rtol=0)
    assert abs(first_step(model).logits - LOGITS[case]).max() > 3e-4  # or the case would show nothing


def test_sites_are_named_as_they_are_written():
    names = ["L0H1@2", "L0.mlp@4-7", "L3.attn", "L3H1.k", "L3N204", "L3.stream"]
    assert site_names(parse_sites(", ".join(names).lower())) == names
    assert parse_sites("L0H1, l10h7 9.9") == {(0, 1), (10, 7), (9, 9)}


def test_a_head_that_is_off_still_looks(tiny):
    intact, ablated = (first_step(tiny, "what is dew", off=off).attention for off in ("", [Head(0, 1)]))
    assert (intact[0] == ablated[0]).all() and (intact[1] != ablated[1]).any()


def test_the_attention_shown_is_that_which_was_computed(tiny):
    run = generate(Experiment(tiny, "what is dew", GREEDY, hide="question:2"))
    shares = [step.attention[..., 3:14].sum() for step in run.steps[:4]]
    assert min(shares[:2]) > 0.1 and shares[2:] == [0, 0]
    assert_allclose(run.steps[3].attention.sum(-1), 1, atol=1e-6)


def test_an_edit_at_a_written_position_leaves_the_steps_before_it_alone(tiny):
    intact = generate(Experiment(tiny, "what is dew", GREEDY))
    edited = generate(intact.experiment.having(off=f"L0.mlp@{len(intact.prompt_ids) + 2}"))
    assert [(a.logits == b.logits).all() for a, b in zip(intact.steps[:4], edited.steps, strict=False)] == [1, 1, 1, 0]


def test_patching_a_whole_stream_gives_the_other_prompts_logits(tiny):
    patched = first_step(tiny, "what is dew", patch=Patch("L1.stream", "what is fog"))
    assert (patched.logits == first_step(tiny, "what is fog").logits).all()


def test_the_question_of_a_chat_is_the_users_message():
    experiment = Experiment(opened(MODEL), "the river", chat=True, hide="question")
    (hidden,) = experiment.edits.hidden
    assert (
        experiment.model.decode(experiment.encoded.ids[hidden.positions.start : hidden.positions.stop]) == "the river"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--off head3", "'head3' is not a head"),
        ("--off L2.mlp", "no layer 2"),
        ("--off L0N64", "neurons 0 to 63"),
        ("--off L0H2.q", "no head L0H2.q"),
        ("--off L0.mlp@7-4", "not a position"),
        ("--off L0.mlp@96", "past the text"),
        ("--off L0.mlp@20 --max-tokens 3", "past the text"),
        ("--off L0.mlp@70", "past the text"),  # the answer ends by itself before that
        ("--hide 17 --max-tokens 1", "needs a later position"),
        ("--hide question:50", "needs a later position"),
        ("--hide system", "no system part"),
        ("--hide answer", "Cannot hide 'answer'"),
        ("--patch L0.mlp", "needs a --from"),
        ("--from rain", "needs a --from"),
        ("--patch L0.mlp@15 --from rain", "ends at position 10"),
        ("--patch L0.mlp --from Ω", "patch from cannot be read"),
        ("--patch L0.mlp@3 --from rain --off L0.mlp", "same values"),
        ("--steer rain", "both --steer and --against"),
        ("--strength 2", "both --steer and --against"),
        ("--steer rain --against rain", "changes nothing"),
        ("--steer rain --against sun --layer 2", "no layer 2"),
    ],
)
def test_an_edit_that_cannot_act_is_an_error(flags, cause):
    status, _, error = llmlab("generate", "tiny", "what is dew", "--temperature", 0, "--json", *flags.split())
    assert status == 2 and cause in error


@pytest.mark.parametrize("command", ["lens", "heads", "score", "compare"])
def test_every_command_refuses_a_position_past_its_text(command):
    assert "past the text" in llmlab(command, "tiny", "what is dew", "--off", "L0.mlp@75")[2]


def test_a_bigram_model_has_nothing_to_edit():
    with pytest.raises(LabError, match="no heads or layers"):
        Experiment(load("bigram"), "the", hide="0")


def test_the_edits_apply_in_every_command():
    flags = ["--off", "L0N7", "--patch", "L1H1.q", "--from", TEXTS["source"], "--hide", "3-4", "--layer", 1]
    flags += ["--steer", STEER.towards[0], "--steer", STEER.towards[1], "--against", *STEER.against, "--strength", -1.5]
    logits, words = LOGITS["qwen3/all"].astype(float), (MODEL, TEXTS["prompt"], *flags)
    (token,) = opened(MODEL).encode(" the")
    p = approx(math.exp(logits[token]) / sum(map(math.exp, logits)), rel=1e-4)
    assert as_json("generate", *words, "--force", f"0:{token}", "--max-tokens", 1)["steps"][0]["p_model"] == p
    assert as_json("lens", *words, "--target", " the")["layers"][-1]["p_target"] == p
    assert math.exp(as_json("heads", *words, "--target", " the")["baseline"]) == p
    assert as_json("score", MODEL, TEXTS["prompt"] + " the", *flags)["tokens"][-1]["p"] == p
    row = as_json("compare", *words, "--setting", "extract", "--seeds", 2, "--max-tokens", 5)["rows"][0]
    assert row["text"] == as_json("generate", *words, "--temperature", 0, "--max-tokens", 5)["text"]


def test_heads_whose_writing_is_replaced_have_no_direct_effect():
    heads = as_json("heads", "tiny", "what is dew", "--off", "L0.attn")["heads"]
    assert [figures["direct"] == 0 for figures in heads.values()] == [True, True, False, False]


def test_the_command_and_the_saved_form_hold_every_edit():
    patches = [Patch("L1H1.q", "-one\ntwo"), Patch("L0.mlp@1", "the table")]
    experiment = Experiment(opened(MODEL), TEXTS["prompt"], max_tokens=4, **ALL_FOUR | {"patch": patches})
    command = command_for(experiment).adding("--json").text()
    result = json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)
    assert Experiment.from_dict(experiment.model, result["experiment"]) == experiment
    assert result["text"] == generate(experiment).text


async def test_the_lab_replays_a_blindfolded_answer_and_0_takes_the_blindfold_off():
    async with using() as user:
        await user.press("] ] down down down enter enter")
        case = user.workbench.studies.result().cases[0][0]
        await user.press("enter")
        assert user.text == case.text and "the question hidden after 0" in user.screen
        await user.press("0")
        assert user.text != case.text and "hidden" not in user.screen


@pytest.mark.hub
@pytest.mark.parametrize(("strength", "text"), [(1, " very nice."), (-1, " like I was going to die.")])
def test_steering_gpt2(strength, text):
    steer = Steer("I feel wonderful", "I feel terrible", 6, strength)
    run = generate(Experiment(opened("gpt2"), "I went to the new cafe and it was", GREEDY, max_tokens=8, steer=steer))
    assert run.text.startswith(text)


@pytest.mark.hub
def test_the_system_message_that_a_template_brings_can_be_hidden():
    experiment = Experiment(opened(SMOL), "Who are you?", chat=True, hide="system")
    (hidden,) = experiment.edits.hidden
    text = experiment.model.decode(experiment.encoded.ids[hidden.positions.start : hidden.positions.stop])
    assert text == "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


def test_python_refuses_an_edit_that_is_never_fed_as_the_commands_do(tiny):
    for attempt in (
        lambda: diff(tiny, tiny, "what is dew", off="L0H1@50"),
        lambda: branches(tiny, "what is dew", off="L0H1@95", depth=200),
    ):
        with pytest.raises(LabError, match="past the text"):
            attempt()
