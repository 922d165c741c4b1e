"""The run's page, in a real browser."""

import html
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from llmlab.engine import Sampler, generate, sample
from tests.support.app import using
from tests.support.paths import CHECKPOINTS

BROWSER = shutil.which("chromium")
MOVE_SLIDERS = """<script>for (const [id, value] of [["temperature", %s], ["top-p", %s]]) {
  const slider = document.getElementById(id);
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
}</script>"""


def after_moving_sliders(temperature, top_p):
    Path("moved.html").write_text(Path("llmlab.html").read_text("utf-8") + MOVE_SLIDERS % (temperature, top_p), "utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, *flags, "--user-data-dir=profile", "--dump-dom", Path("moved.html").absolute().as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return re.sub("(?s)<script.*?</script>", "", page)


@pytest.mark.skipif(not BROWSER, reason="needs chromium")
@pytest.mark.parametrize(
    ("model", "order"), [("tiny", "transformers"), ("tiny", "llama.cpp"), (CHECKPOINTS / "gpt2", "transformers")]
)
async def test_the_sliders_give_the_samplers_figures_and_the_intact_model_stands_beside(model, order):
    async with using(model, "--off", "L0H0", "--order", order, "--max-tokens", 12) as user:
        step, intact = user.lab.view.step, generate(user.session.experiment.unedited())
        await user.enter("E", "HTML")
        await user.press("enter")
    page = after_moving_sliders(1.7, 0.9)
    expected = sample(step.logits, Sampler(temperature=1.7, top_p=0.9, order=order)).p_final
    shown = [0 if text == "cut" else float(text[:-1]) for text in re.findall('class="yours">(.*?)<', page)]
    assert shown[:8] == pytest.approx([100 * expected[candidate.id] for candidate in step.top(8)[:8]], abs=0.08)
    assert ">intact</th>" in page and "All logits are divided by the temperature" in page
    assert model != "tiny" or intact.text.strip() in html.unescape(page)
