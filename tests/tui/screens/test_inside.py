import json
import shlex

import pytest

from llmlab.engine import Head, Site, generate
from tests.support.app import LARGE, using
from tests.support.commands import llmlab
from tests.support.paths import CHECKPOINTS


async def test_every_number_of_a_head_is_on_screen_and_is_what_the_command_prints():
    async with using(size=LARGE) as user:
        await user.press("I h h")
        printed = json.loads(llmlab(*shlex.split(user.app.tab.command().text())[1:], "--json")[1])
        for vector in (printed["query"], *printed["keys"], printed["output"]):
            assert " ".join(f"{value:.2f}" for value in vector) in user.words


async def test_a_product_opens_into_its_terms_at_80_by_24():
    async with using() as user:
        await user.press("I h h enter enter")
        working = user.workbench.inside.working
        for query, key in zip(working.query, working.keys[11], strict=True):
            assert f"{query:.2f} {key:.2f} {query * key:.2f}" in user.words
        assert "q·k 11.02" in user.words and "50.4%" in user.words


@pytest.mark.parametrize(
    ("keys", "site"),
    [("space", Site(0, "attn")), ("enter space", Head(0, 0)), ("end up enter space", Site(1, "neuron", 52))],
)
async def test_a_part_is_switched_off_from_here_and_the_lab_follows(keys, site):
    async with using() as user:
        intact = user.session.experiment
        await user.press(f"I {keys}")
        assert user.text == generate(intact.having(off=[site])).text != generate(intact).text
        await user.press("space")
        assert user.session.experiment == intact


async def test_a_large_model_is_summarised_truthfully():
    async with using(CHECKPOINTS / "llama-grouped", "--prompt", "the tea", "--no-chat") as user:
        await user.press("I d enter")
        assert "turned by their positions" in user.words and "heads share these keys" in user.words
        await user.press("escape home d")
        assert "positions are rotary" in user.words


async def test_a_model_with_no_layers_says_so():
    async with using("bigram") as user:
        await user.press("I down enter space v h")
        assert "no inside to show" in user.words


async def test_each_head_off_in_turn_is_what_switching_each_gives():
    async with using() as user:
        base = user.session.experiment
        await user.press("A")
        texts = [generate(base.having(off=off)).text for off in ("", "L0H0", "L0H1", "L1H0", "L1H1")]
        assert all(text.strip() in user.screen for text in texts)
        printed = llmlab(*shlex.split(user.app.tab.report().command.text())[1:], "--json")[1]
        assert [row["text"] for row in json.loads(printed)["rows"]] == texts
        await user.press("down down enter")
        assert user.session.experiment.off == {Head(0, 1)}


async def test_the_bench_shows_its_working_for_typed_percentages():
    async with using("--top-p", 0.8) as user:
        await user.press("] w")
        await user.enter("e", "tea 50%, milk 30%, ink 20%")
        assert "total 0.500 0.800 1 until 0.8" in user.words and "÷ sum 0.625 0.375 cut" in user.words
