"""The models that Ollama, LM Studio and the hub's cache hold."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from llmlab.engine import LabError, load
from tests.support.app import using
from tests.support.commands import as_json, llmlab
from tests.support.gguf import GGUF, changed, put_in_ollama

LIBRARY = "registry.ollama.ai/library"


@pytest.fixture
def ollama():
    store = Path.home() / ".ollama" / "models"
    put_in_ollama(store, f"{LIBRARY}/llama3.2/1b", GGUF / "llama-3.gguf")
    put_in_ollama(store, f"{LIBRARY}/qwen3/latest", GGUF / "qwen3.gguf")
    put_in_ollama(store, "registry.ollama.ai/me/own/v1", GGUF / "phi3.gguf")
    put_in_ollama(store, f"{LIBRARY}/mamba/1b", changed("gpt2", {"general.architecture": "mamba"}))
    return store


def state_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_name_and_a_tag_open_ollamas_model_and_its_store_is_only_read(ollama):
    before = state_of(ollama)
    names = ("llama3.2:1b", "Llama3.2:1B", f"{LIBRARY}/llama3.2:1b", "qwen3", "me/own:v1")
    assert [load(name).kind for name in names] == ["llama", "llama", "llama", "qwen3", "phi3"]
    assert "There is no model 'llama3.2:3b'" in llmlab("info", "llama3.2:3b")[2]
    listed = {each["name"]: each for each in as_json("models")["models"] if each["source"] == "ollama"}
    assert {name: each["opens"] for name, each in listed.items()} == {
        "llama3.2:1b": True, "qwen3:latest": True, "me/own:v1": True, "mamba:1b": False,
    }  # fmt: skip
    assert (listed["qwen3:latest"]["size"], listed["qwen3:latest"]["type"]) == (
        (GGUF / "qwen3.gguf").stat().st_size,
        "F32",
    )
    assert "cannot be opened. It has the architecture 'mamba'" in listed["mamba:1b"]["note"]
    assert state_of(ollama) == before


def test_the_list_says_which_models_chat():
    store = Path.home() / ".ollama" / "models"
    put_in_ollama(store, f"{LIBRARY}/plain/1b", GGUF / "gpt2.gguf")
    put_in_ollama(store, f"{LIBRARY}/tuned/1b", changed("gpt2", {"tokenizer.chat_template": "{{ messages }}"}))
    notes = {each["name"]: each["note"] for each in as_json("models")["models"]}
    assert "chats" in notes["tuned:1b"] and "chats" not in notes["plain:1b"]


async def test_the_chooser_lists_them_and_a_session_returns_to_one(ollama):
    async with using() as user:
        await user.press("m")
        await user.type("ollama")
        assert "llama3.2:1b" in user.screen and "cannot be opened" in user.screen
        await user.type(" 3.2")
        await user.press("enter")
        text = user.text
        assert user.app.tab.command().text().startswith("llmlab generate llama3.2:1b ")
    async with using("--resume") as user:
        assert (user.session.model.name, user.text) == ("llama3.2:1b", text)


def test_a_manifest_that_leads_nowhere_is_named(monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", str(store := Path("store").absolute()))
    put_in_ollama(store, f"{LIBRARY}/gone/1b", GGUF / "gpt2.gguf").unlink()
    put_in_ollama(store, f"{LIBRARY}/odd/1b", GGUF / "qwen2.gguf", digest="sha256:../../x")
    put_in_ollama(store, f"{LIBRARY}/cloud/1b", GGUF / "qwen2.gguf", mediaType="text")
    for name, message in (("gone:1b", "ollama pull gone:1b"), ("odd:1b", "no checksum"), ("cloud:1b", "no weights")):
        with pytest.raises(LabError, match=message):
            load(name)
    assert llmlab("models")[1].count("cannot be opened") == 3


@pytest.mark.parametrize("how", ["usual", "variable", "pointer", "setting"])
def test_lm_studios_models_are_found_wherever_it_keeps_them(how, monkeypatch):
    home = Path.home() / (".lmstudio" if how in ("usual", "setting") else "elsewhere")
    models = Path("downloads").absolute() if how == "setting" else home / "models"
    (models / "maker" / "repo").mkdir(parents=True), home.mkdir(exist_ok=True)
    for name in ("small-F32.gguf", "mmproj-small.gguf"):
        shutil.copy(GGUF / "smollm3.gguf", models / "maker" / "repo" / name)
    if how == "variable":
        monkeypatch.setenv("LMSTUDIO_HOME", str(home))
    if how == "pointer":
        (Path.home() / ".lmstudio-home-pointer").write_text(f"{home}\n")
    if how == "setting":
        (home / "settings.json").write_text(json.dumps({"downloadsFolder": str(models)}))
    [name] = [each["name"] for each in as_json("models")["models"] if each["source"] == "lmstudio"]
    assert name == "maker/repo/small-F32.gguf" and load(name).kind == "smollm3"


def online(*words):
    """The hub's library reads its settings when it is imported, so this needs a process of its own."""
    result = subprocess.run(["llmlab", *words], capture_output=True, text=True)
    return result.stdout + result.stderr


def test_a_type_fetches_one_file_from_the_hub_and_then_needs_no_request(hub):
    assert "qwen3" in online("info", "test/many-GGUF:q8_0")
    assert [file for method, file in hub.requests if method == "GET" and file] == ["many-Q8_0.gguf"]
    hub.requests.clear()
    assert "qwen3" in online("info", "test/many-GGUF:Q8_0") and not hub.requests
    assert "test/many-GGUF:Q8_0" in llmlab("models")[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [("test/many-GGUF:Q5_K_M", "It has Q4_K, Q4_K_M, Q8_0"), ("test/many-GGUF:IQ2_XS", "not supported"),
     ("nobody/many-GGUF:Q8_0", "no public"), ("huge/many-GGUF:Q8_0", "too large"), ("test/many-GGUF", "add its type")],
)  # fmt: skip
def test_what_the_hub_cannot_give_is_refused_before_any_download(name, message, hub):
    assert message in online("info", name)
    assert not [file for method, file in hub.requests if method == "GET" and file]
