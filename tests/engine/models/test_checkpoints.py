"""What a Hugging Face folder may hold."""

import json
import re

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from llmlab.engine import Experiment, LabError, Sampler, generate, load, memory_limits
from llmlab.engine.models.pretrained import fitting
from llmlab.engine.models.pretrained.families import interpret
from llmlab.engine.transformer import passes
from llmlab.engine.transformer.linear import Linear
from tests.support.paths import CHECKPOINTS, copy_of, edit


def edited(variant, **fields):
    folder = copy_of(CHECKPOINTS / variant)
    edit(folder / "config.json", **fields)
    return folder


def with_tensors(variant, change):
    folder = copy_of(CHECKPOINTS / variant)
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")
    return folder


def logits(folder):
    return generate(Experiment(load(folder), "the river", max_tokens=1)).steps[0].trace.logits.tolist()


def forcing(model, ids, prompt="the"):
    return generate(Experiment(model, prompt, forced=dict(enumerate(ids)), max_tokens=len(ids)))


LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}


@pytest.mark.parametrize(
    ("variant", "fields"),
    [
        ("llama-linear", {"rope_theta": 500, "rope_scaling": {"type": "linear", "factor": 4}}),
        ("llama-3", {"rope_theta": 900, "rope_scaling": {"rope_type": "llama3", **LLAMA3}}),
        ("neox", {"rotary_emb_base": 300, "rotary_pct": 0.5}),
        ("qwen3-wide-heads", {"head_dim": ..., "rope_scaling": None}),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 4, "layer_types": ..., "max_window_layers": 2}),
        ("gpt2", {"tie_word_embeddings": ...}),
        (
            "gemma3",
            {
                "rope_theta": 500,
                "rope_local_base_freq": 50,
                "rope_scaling": {"rope_type": "linear", "factor": 4},
                "layer_types": ...,
            },
        ),
        ("smollm3", {"no_rope_layers": ..., "layer_types": ..., "rope_theta": 2e6}),
        ("phi3-long", {"partial_rotary_factor": 0.75, "rope_scaling": {"type": "su", "short_factor": [1.5, 2.5, 4]}}),
    ],
)
def test_the_fields_of_transformers_4_mean_the_same(variant, fields):
    assert logits(edited(variant, rope_parameters=..., **fields)) == logits(CHECKPOINTS / variant)


@pytest.mark.parametrize(
    ("variant", "fields", "named"),
    [
        ("gpt2", {"model_type": "bert"}, "model_type"),
        ("gpt2", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("gpt2", {"pruned_heads": {"0": [1]}}, "pruned_heads"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("gpt2", {"activation_function": "mish"}, "activation_function"),
        ("gpt2", {"n_head": 3}, "n_embd"),
        ("llama", {"hidden_size": None}, "hidden_size"),
        ("llama", {"rope_parameters": {"rope_type": "yarn", "factor": 2}}, "rope_type.*yarn"),
        ("llama", {"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ("gemma3", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("gemma3", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("smollm3", {"layer_types": ["linear_attention"] * 4}, "each of the 4 layers must be"),
        ("phi3-long", {"rope_parameters": {"rope_type": "longrope", "short_factor": [1]}}, "short_factor"),
        ("qwen3", {"layer_types": ["full_attention", "sliding_attention"]}, "layer_types"),
        ("gpt2-by-layer", {"tie_word_embeddings": True}, "tie_word_embeddings"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(variant, fields, named):
    with pytest.raises(LabError, match=named):
        load(edited(variant, **fields))


WTE = "transformer.wte.weight"


@pytest.mark.parametrize(
    ("variant", "change"),
    [
        ("gpt2", lambda t: {name.removeprefix("transformer."): array for name, array in t.items()}),
        ("gpt2", lambda t: t | {"transformer.h.0.attn.bias": np.ones((1, 1, 4, 4), bool)}),
        ("gpt2", lambda t: t | {"lm_head.weight": t[WTE]}),
        ("gpt2", lambda t: {name.replace(WTE, "lm_head.weight"): array for name, array in t.items()}),
        ("llama", lambda t: t | {"model.layers.1.self_attn.rotary_emb.inv_freq": np.ones(2)}),
        ("neox", lambda t: {re.sub("embed_out|lm_head", "embed_out", name): array for name, array in t.items()}),
        ("neox", lambda t: {re.sub("embed_out|lm_head", "lm_head", name): array for name, array in t.items()}),
    ],
)
def test_other_ways_of_storing_the_same_model(variant, change):
    assert logits(with_tensors(variant, change)) == logits(CHECKPOINTS / variant)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {n: a for n, a in t.items() if "1.attn.c_attn.bias" not in n}, "lacks the tensor h.1.attn.c_attn"),
        (lambda t: t | {"score.weight": np.ones(2)}, "unknown tensor score.weight"),
        (lambda t: t | {WTE: t[WTE][:5]}, r"wte.weight has the shape \[5, 16\]"),
        (lambda t: t | {WTE: t[WTE].astype(np.int8)}, "stored as I8"),
    ],
)
def test_a_wrong_tensor_is_named(change, message):
    with pytest.raises(LabError, match=message):
        load(with_tensors("gpt2", change))


def test_a_missing_shard_is_named_and_a_stray_file_is_not_read():
    folder = copy_of(CHECKPOINTS / "llama-biased")
    (folder / "other.safetensors").write_text("not read")
    assert logits(folder) == logits(CHECKPOINTS / "llama-biased")
    (shard := max(folder.glob("model-*"))).unlink()
    with pytest.raises(LabError, match=f"{shard.name} is missing"):
        load(folder)


def test_pickle_weights_are_explained_and_not_opened():
    folder = copy_of(CHECKPOINTS / "gpt2")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(LabError, match="only pickle weights"):
        load(folder)


def test_a_model_that_cannot_fit_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr(fitting, "available_memory", lambda: 10**8)
    with pytest.raises(LabError, match=r"too large.*0\.10 GB is available"):
        load(CHECKPOINTS / "gpt2")


def test_short_floats_count_as_two_bytes(monkeypatch):
    monkeypatch.setattr(fitting, "available_memory", lambda: 4 * 10**9)
    fields = json.loads((CHECKPOINTS / "llama/config.json").read_text()) | {"vocab_size": 2**24, "hidden_size": 48}
    config = interpret(fields)[1]  # 1.6 billion weights
    fitting.check_fits("it", config, fitting.announced_bytes(fields | {"dtype": "bfloat16"}, config), is_mapped=False)
    with pytest.raises(LabError, match=r"about 6\.64 GB"):
        fitting.check_fits("it", config, fitting.announced_bytes(fields, config), is_mapped=False)


def test_a_text_whose_cache_cannot_fit_is_refused(monkeypatch):
    model = load(CHECKPOINTS / "gpt2")
    monkeypatch.setattr(passes, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(memory_limits, "memory_to_spare", lambda: 1000)
    with pytest.raises(LabError, match="more memory"):
        generate(Experiment(model, "the"))


@pytest.mark.parametrize("variant", ["gpt2", "llama-grouped", "neox"])
def test_no_matrix_is_copied_out_of_its_file(variant):
    net = load(CHECKPOINTS / variant).net
    parts = [part for holder in (net, *net.layers) for part in vars(holder).values() if isinstance(part, Linear)]
    assert len(parts) > 12 and not any(part.stored.flags.writeable or "matrix" in vars(part) for part in parts)


def test_settings_in_the_tokenizer_neither_pad_nor_clip():
    folder, text = copy_of(CHECKPOINTS / "gpt2"), "the students like the table"
    padding = {"strategy": {"Fixed": 40}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 1, "pad_type_id": 0, "pad_token": "</s>"}
    clipping = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    edit(folder / "tokenizer.json", padding=padding, truncation=clipping)
    assert load(folder).read(text).ids == load(CHECKPOINTS / "gpt2").read(text).ids


@pytest.mark.parametrize(("file", "value", "token"), [("config", 0, 0), ("generation_config", [7, 90], 90)])
def test_any_end_id_ends_the_answer_and_adds_no_text(file, value, token):
    folder = copy_of(CHECKPOINTS / "gpt2")
    edit(folder / f"{file}.json", eos_token_id=value)
    run = forcing(load(folder), [70, token, 70])
    assert (run.stop, run.ids, run.steps[1].text) == ("end", (70, token), "")


@pytest.mark.parametrize("variant", ["gpt2", "llama"])
def test_a_character_of_three_byte_tokens_streams_whole(variant):
    model = load(CHECKPOINTS / variant)
    ids = model.encode("ក")[-3:]
    assert [step.text for step in forcing(model, ids).steps] == ["", "", "ក"]
    assert [model.label(token) for token in ids] == ["\\xe1", "\\x9e", "\\x80"]
    assert forcing(model, ids[:2]).text == "\ufffd"


def test_a_leading_space_survives_and_a_spare_row_has_a_label():
    model = load(CHECKPOINTS / "llama")
    assert forcing(model, model.encode("the coffee")).text == " the coffee"
    assert model.label(335) == "<id 335>"


@pytest.mark.parametrize(("variant", "starts"), [("gpt2", [0, 1, 0]), ("llama", [1, 1, 0])])
def test_the_start_token_is_a_switch(variant, starts):
    model = load(CHECKPOINTS / variant)
    assert [Experiment(model, "the", bos=bos).encoded.ids.count(0) for bos in (None, True, False)] == starts


def test_a_template_runs_in_a_sandbox():
    folder = copy_of(CHECKPOINTS / "llama")
    (folder / "chat_template.jinja").write_text("{{ messages.__class__.__mro__[1].__subclasses__() }}")
    with pytest.raises(LabError, match=r"template failed.*unsafe"):
        Experiment(load(folder), "the", chat=True)


def test_the_window_refuses_a_longer_prompt_and_stops_an_answer():
    model = load(CHECKPOINTS / "gpt2")
    with pytest.raises(LabError, match=r"65 tokens .* 64"):
        Experiment(model, "1" * 65)
    run = generate(Experiment(model, "1" * 60, Sampler(temperature=0)))
    assert (run.stop, len(run.steps)) == ("context", 4)
