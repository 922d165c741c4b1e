"""Chat templates, and the special tokens that they are given."""

import json
import shlex
from datetime import date

import pytest

from llmlab.engine import Experiment, load
from llmlab.tui.reports.commands import command_for
from tests.support.app import using
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, REFERENCE, SMOL, copy_of

CASES = json.loads((REFERENCE / "token-cases.json").read_text())
MODEL = CHECKPOINTS / "llama-grouped"


@pytest.mark.parametrize("name", CASES)
def test_token_settings_are_read_as_transformers_reads_them(name):
    folder = copy_of(MODEL)
    for file, content in CASES[name]["files"].items():
        (folder / file).write_text(json.dumps(content))
    assert list(Experiment(load(folder), CASES[name]["text"], chat=True).encoded.ids) == CASES[name]["chat_ids"]


@pytest.mark.parametrize("prompt", ["<s>[hi]</s>\nreply:", "[hi]</s>\nreply:"])
async def test_a_prompt_that_is_in_the_markup_is_not_wrapped_again(prompt):
    async with using(MODEL, "--prompt", prompt) as user:
        assert user.session.model.decode(user.session.run.prompt_ids) == "<s>[hi]</s>\nreply:"
        assert "chat markup already" in user.words
    assert "chat markup already" in llmlab("generate", MODEL, prompt, "--chat")[2]


@pytest.mark.hub
def test_a_real_models_markup_is_told_from_a_question_about_it():
    model = load(SMOL)
    wrapped = Experiment(model, "Why is the sky blue?", chat=True).encoded.ids
    for text in (model.decode(wrapped), "<|im_start|>user\nhi"):
        assert Experiment(model, text, chat=True).encoded.ids == model.encode(text)
    assert not Experiment(model, "What does <|im_start|> mean?", chat=True).encoded.remark


def test_an_experiment_holds_the_date_that_its_template_prints():
    folder = copy_of(MODEL)
    (folder / "chat_template.jinja").write_text("{{ strftime_now('%d %b %Y') }}: {{ messages[0].content }}")
    model, before = load(folder), date.today().isoformat()
    assert Experiment(model, "hi", chat=True).date in (before, date.today().isoformat())
    command = command_for(Experiment(model, "hi", chat=True, date="2001-02-03")).text()
    assert model.decode(tuple(as_json(*shlex.split(command)[1:])["prompt_ids"])) == "03 Feb 2001: hi"
