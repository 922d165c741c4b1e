"""Fetching, against a small stand-in for the hub on this machine."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.paths import CHECKPOINTS, copy_of


def llmlab(*words, **env):
    return subprocess.run(["llmlab", *words], capture_output=True, text=True, env=os.environ | env)


@pytest.mark.parametrize("name", ["gpt2", "llama-biased"])
def test_a_model_is_fetched_once_and_then_opens_with_no_request(hub, name):
    assert llmlab("info", f"test/{name}").returncode == 0
    assert {file for method, file in hub.requests if method == "GET"} == set(os.listdir(CHECKPOINTS / name))  # noqa: PTH208
    hub.requests.clear()
    assert llmlab("generate", f"test/{name}", "the").returncode == 0
    assert not hub.requests
    assert [f"test/{name}", "cached"] in [line.split()[:2] for line in llmlab("models").stdout.splitlines()]


@pytest.mark.parametrize(
    ("owner", "message"), [("gated", "gated"), ("nobody", "no public model"), ("pickled", "pickle"), ("odd", "mamba")]
)
def test_a_refusal_names_its_cause_and_fetches_no_weights(hub, owner, message):
    result = llmlab("info", f"{owner}/gpt2")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and message in result.stderr
    assert ("GET", "model.safetensors") not in hub.requests


def test_a_mirror_may_answer_a_bare_404_for_an_optional_file(hub):
    assert llmlab("info", "mirror/gpt2").returncode == 0
    hub.requests.clear()
    assert llmlab("info", "mirror/gpt2").returncode == 0 and not hub.requests


def test_an_unreachable_hub_is_named():
    assert "Cannot reach the hub" in llmlab("info", "test/gpt2", HF_HUB_OFFLINE="1").stderr


def test_a_download_reports_progress_and_ends_when_cancelled(hub):
    script = (
        "from llmlab.engine.models.catalog import loading; import sys\n"
        "work = loading('slow/gpt2')\n"
        "print(next(fraction for fraction in work if fraction > 0), flush=True); work.close(); sys.stdin.read()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert 0 < float(process.stdout.readline()) < 1
        assert hub.dropped.wait(30) and process.poll() is None


def cached(repository, variant, without=()):
    """A cache as another program may have filled it."""
    folder = Path(os.environ["HF_HUB_CACHE"]) / f"models--{repository}"
    snapshot = copy_of(CHECKPOINTS / variant, folder / "snapshots" / ("a" * 40))
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(snapshot.name)
    for file in without:
        (snapshot / file).unlink()


@pytest.mark.parametrize("repository", ["gpt2", "openai-community--gpt2"])
@pytest.mark.parametrize("name", ["gpt2", "openai-community/gpt2"])
def test_a_short_name_and_its_full_one_share_one_download(hub, repository, name):
    cached(repository, "gpt2")
    assert llmlab("info", name).returncode == 0
    assert "GET" not in dict(hub.requests)


def test_a_mistyped_name_is_not_sent_to_the_hub(hub):
    assert "There is no model 'tinny'" in llmlab("info", "tinny").stderr and not hub.requests


def test_a_template_that_the_cache_lacks_is_fetched(hub):
    cached("test--llama", "llama", without=["chat_template.jinja"])
    assert "could not be asked" in llmlab("generate", "test/llama", "hi", "--chat", HF_HUB_OFFLINE="1").stderr
    assert llmlab("generate", "test/llama", "hi", "--chat").returncode == 0
    assert [file for method, file in hub.requests if method == "GET"] == ["chat_template.jinja"]


def test_offline_a_model_opens_without_its_optional_files_and_a_needed_one_is_named():
    cached("test--gpt2", "gpt2", without=["tokenizer_config.json"])
    cached("test--llama", "llama", without=["model.safetensors"])
    assert llmlab("info", "test/gpt2").returncode == 0
    assert "model.safetensors of test/llama is not cached" in llmlab("info", "test/llama").stderr


def test_a_rejected_token_is_named(hub):
    assert "rejected your access token" in llmlab("info", "test/gpt2", HF_TOKEN="expired").stderr


def test_a_hub_that_is_silent_is_asked_once(hub):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = llmlab("info", "test/gpt2", HF_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert "Cannot reach the hub" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_download_leaves_no_partial_file(hub, number):
    cache = Path(os.environ["HF_HUB_CACHE"])
    with subprocess.Popen(
        ["llmlab", "info", "slow/gpt2"], preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while ("GET", "model.safetensors") not in hub.requests and process.poll() is None:
            time.sleep(0.01)
        assert list(cache.rglob("*.incomplete"))
        process.send_signal(number)
    assert process.returncode == 128 + number and not list(cache.rglob("*.incomplete"))
