"""Fetching, against a small stand-in for the hub on this machine."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from tests.support.paths import CHECKPOINTS


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        _, owner, name, _, _, file = self.path.split("/", 5)
        path = CHECKPOINTS / name / file
        self.server.requests.append((self.command, file))
        errors = {"gated": (403, "GatedRepo"), "nobody": (404, "RepoNotFound")}
        missing = not path.exists() or (owner == "pickled" and file.endswith(".safetensors"))
        status, code = errors.get(owner, (404, "" if owner == "mirror" else "EntryNotFound") if missing else (200, ""))
        body = path.read_bytes() if status == 200 else b""
        if owner == "odd":
            body = body.replace(b'"gpt2"', b'"mamba"')
        self.endless = owner == "slow" and file.endswith(".safetensors")
        self.send_response(status)
        headers = {"X-Repo-Commit": "a" * 40, "ETag": f'"{hashlib.sha1(body).hexdigest()}"', "X-Error-Code": code}
        for header, value in (headers | {"Content-Length": 2**30 if self.endless else len(body)}).items():
            self.send_header(header, str(value))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())
        if self.endless:
            with suppress(OSError):
                for _ in range(500):
                    self.wfile.write(bytes(2**20))
                    self.server.dropped.wait(0.01)
                return
            self.server.dropped.set()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.dropped = [], Event()
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    yield server
    server.shutdown()
    server.server_close()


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
