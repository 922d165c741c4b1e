"""GGUF files, as llama.cpp's converter writes them: see tests/reference/make_gguf_references.py."""

import itertools
import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

from llmlab.engine import Experiment, LabError, Sampler, branches, diff, generate, heads, inside, lens, load, trace
from llmlab.engine.transformer.quantised import BLOCK_TYPES
from tests.support.app import using
from tests.support.commands import llmlab
from tests.support.gguf import GGUF, changed, contents, random_llama, write
from tests.support.paths import CHECKPOINTS, REFERENCE

PROMPT = "The students like ក and tea,\n by the river"
TEXTS = st.text(st.sampled_from("the students tea é\n\t.,'12ក"), max_size=30)


def logits(path, prompt=PROMPT):
    return generate(Experiment(load(path), prompt, max_tokens=1)).steps[0].logits


@pytest.mark.parametrize("name", BLOCK_TYPES)
def test_each_block_type_decodes_as_the_gguf_package_does(name):
    arrays = load_file(REFERENCE / "blocks.safetensors")
    assert BLOCK_TYPES[name].decode(arrays[name]).tobytes() == arrays[f"{name} decoded"].tobytes()


@pytest.mark.parametrize("path", sorted(GGUF.iterdir()), ids=lambda path: path.stem)
def test_a_converted_checkpoint_gives_the_values_of_transformers(path):
    values, model = load_file(REFERENCE / "values" / f"{path.stem}.safetensors"), load(path)
    experiment = Experiment(model, PROMPT, Sampler(temperature=0), max_tokens=12)
    run = generate(experiment)
    assert run.prompt_ids == tuple(values["ids"])
    assert_allclose(run.steps[0].logits, values["logits"][: model.vocabulary], atol=3e-5)
    assert_allclose(run.steps[0].attention, values["attention"], atol=3e-5)
    ablated = generate(experiment.having(off="L0H1,L1H0", max_tokens=1))
    assert_allclose(ablated.steps[0].logits, values["zero_ablated"][: model.vocabulary], atol=3e-5)
    if "chat_ids" in values:
        assert experiment.having(chat=True).encoded.ids == tuple(values["chat_ids"])


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_the_tokenizer_cuts_and_joins_any_text_as_the_original_does(name):
    ours, original = load(GGUF / f"{name}.gguf"), load(CHECKPOINTS / name)

    @given(st.lists(st.one_of(TEXTS, st.just("</s>")), max_size=3).map("".join))
    def check(text):
        assert ours.encode(text) == original.encode(text)
        assert ours.decode(ours.encode(text)) == original.decode(original.encode(text))

    check()
    assert diff(ours, original, PROMPT).mean_kl < 1e-9


def test_every_analysis_has_the_same_bits_as_on_the_dequantised_weights():
    kinds = itertools.cycle(BLOCK_TYPES)
    metadata, tensors = random_llama(cache(lambda name: next(kinds)))
    assert {kind for kind, _, _ in tensors.values()} == {*BLOCK_TYPES, "F32"}

    def widened(kind, shape, data):
        return "F32", shape, data if kind == "F32" else BLOCK_TYPES[kind].decode(np.array(data)).tobytes()

    def results(path):
        model, prompt = load(path), "the tea is hot by the river"
        within = inside(model, prompt)
        return [
            generate(Experiment(model, prompt, off="L0H1,L1N3", ablate="mean", max_tokens=4)).steps[-1].logits,
            heads(model, prompt).direct,
            heads(model, prompt, target="a", versus="b").ablated,
            lens(model, prompt).top_p,
            within.pushes,
            within.keys,
            trace(model, prompt, subject="tea", target="a", versus="b").effect,
            np.array([node.p for node in branches(model, prompt, depth=2, floor=0.001).nodes]),
        ]

    narrow = results(write("narrow.gguf", metadata, tensors))
    wide = results(write("wide.gguf", metadata, {name: widened(*each) for name, each in tensors.items()}))
    assert all(np.isfinite(each).all() and each.any() for each in narrow)
    assert [each.tobytes() for each in narrow] == [each.tobytes() for each in wide]


async def test_every_screen_works_on_a_quantised_file():
    write("model.gguf", *random_llama(lambda name: "Q6_K" if "down" in name else "Q4_K"))
    async with using("model.gguf", "--max-tokens", 3, "--no-chat") as user:
        for keys, text in (
            ("h", "Heads · direct"),
            ("I down", "pushes most"),
            ("@Trace h", "% restored"),
            ("@Branches", "floor"),
        ):
            await user.press(keys)
            assert text in user.screen


def split_in_two():
    metadata, tensors = contents("qwen3")
    names = list(tensors)
    write("m-00001-of-00002.gguf", metadata | {"split.count": 2}, {name: tensors[name] for name in names[:9]})
    return write("m-00002-of-00002.gguf", {"split.count": 2}, {name: tensors[name] for name in names[9:]})


def test_a_split_model_opens_by_any_part_or_by_its_folder():
    second, whole = split_in_two(), logits(GGUF / "qwen3.gguf")
    assert (logits(second) == whole).all() and (logits(Path()) == whole).all()
    second.unlink()
    with pytest.raises(LabError, match=r"00002-of-00002\.gguf is missing"):
        load("m-00001-of-00002.gguf")
    with pytest.raises(LabError, match="is one of 2 parts"):
        load(Path("m-00001-of-00002.gguf").rename("first.gguf"))


def test_ollamas_gemma_has_other_names_spare_tokens_and_a_vision_part():
    metadata, _ = contents("gemma3")
    own = {
        "gemma3.rope.freq_base": ...,
        "gemma3.rope.freq_base_swa": ...,
        "gemma3.attention.layer_norm_rms_epsilon": ...,
    }
    own |= {"gemma3.rope.global.freq_base": 500.0, "gemma3.rope.local.freq_base": 50.0}
    own |= {
        f"tokenizer.ggml.{key}": metadata[f"tokenizer.ggml.{key}"] + [more]
        for key, more in (("tokens", "<image>"), ("token_type", 3))
    }
    vision = {
        "v.blk.0.attn_q.weight": (10, (1, 256), bytes(84)),
        "mm.mm_input_projection.weight": ("F32", (1,), bytes(4)),
    }
    assert (logits(changed("gemma3", own, vision)) == logits(GGUF / "gemma3.gguf")).all()


def test_the_end_of_a_turn_ends_an_answer_though_the_file_names_only_the_end_of_a_text():
    tokens = contents("llama-3")[0]["tokenizer.ggml.tokens"]
    own = {"tokenizer.ggml.tokens": [*tokens[:-1], "<|eot_id|>"], "tokenizer.chat_template": "{{ '<|eot_id|>' }}"}
    model = load(changed("llama-3", own | {"tokenizer.ggml.pre": ...}))
    assert model.ends(len(tokens) - 1) and model.ends(1) and not model.ends(5)


@pytest.mark.parametrize(
    ("metadata", "tensors", "message"),
    [
        ({"general.architecture": "mamba"}, {}, "architecture 'mamba'"),
        ({"general.architecture": "clip"}, {}, "only the vision part"),
        ({"general.type": "adapter"}, {}, "is an adapter"),
        ({"llama.expert_count": 8}, {}, "mixture of experts"),
        ({"llama.rope.scaling.type": "yarn", "llama.rope.scaling.factor": 2.0}, {}, "yarn"),
        ({"llama.block_count": 3}, {}, "lacks the tensor blk.2"),
        ({"llama.attention.head_count": [4, 4]}, {}, "one whole number"),
        ({"tokenizer.ggml.model": "bert"}, {}, "tokenizer of the kind 'bert'"),
        ({"tokenizer.ggml.pre": "falcon"}, {}, "splits text as 'falcon'"),
        ({"tokenizer.ggml.merges": ["no such"]}, {}, "damaged tokenizer"),
        ({}, {"blk.0.ffn_up.weight": (11, (24, 256), bytes(2640))}, "the type Q3_K"),
        ({}, {"blk.0.ssm_a": ("F32", (1,), bytes(4))}, "unknown tensor blk.0.ssm_a"),
        ({}, {"token_embd.weight": ...}, "holds no weights"),
    ],
)
def test_what_cannot_be_opened_is_refused_with_the_cause(metadata, tensors, message):
    status, _, error = llmlab("info", changed("llama-biased", metadata, tensors))
    assert status == 2 and message in error


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda data: data[:-40], "is cut short: "), (lambda data: data[:3000], "cut short or damaged"),
     (lambda data: b"", "is empty"), (lambda data: b"<html>", "no GGUF file"),
     (lambda data: b"version https://git-lfs", "LFS pointer"),
     (lambda data: b"GGUF" + struct.pack(">I", 3) + data[8:], "big-endian"),
     (lambda data: data[:8] + struct.pack("<Q", 2**60) + data[16:], "claims 1,152")],
)  # fmt: skip
def test_a_damaged_file_is_refused_with_the_cause(change, message):
    Path("model.gguf").write_bytes(change((GGUF / "llama.gguf").read_bytes()))
    with pytest.raises(LabError, match=message):
        load("model.gguf")


ODD_BYTES = st.sampled_from([b"\0", b"\1", b"\x08", b"\x09", b"\xff", b"\xff" * 8, b"\0\0\xc0\x7f"]) | st.binary(
    min_size=1, max_size=8
)
NAMES = st.sampled_from(["llama", "gemma3", "phi3-long", "smollm3", "gpt2", "neox-serial"])


def opens_or_is_refused(path):
    try:
        logits(path, "the tea")
    except LabError as error:
        assert len(str(error)) < 600


@settings(max_examples=150)
@given(NAMES, st.lists(st.tuples(st.integers(0, 1500) | st.integers(0, 16_000), ODD_BYTES), min_size=1, max_size=3))
def test_any_damage_to_the_header_gives_a_model_or_a_message(name, damage):
    data = bytearray((GGUF / f"{name}.gguf").read_bytes())
    for at, new in damage:
        data[at : at + len(new)] = new
    Path("model.gguf").unlink(missing_ok=True)  # the last one may still be mapped
    Path("model.gguf").write_bytes(data)
    opens_or_is_refused("model.gguf")


@settings(max_examples=150)
@given(
    NAMES,
    st.integers(0, 99),
    st.sampled_from([..., 0, -1, 3, 2**31 - 1, 0.5, 1e30, float("nan"), True, "", "x", [0], [1.5], ["a"]]),
)
def test_any_value_in_the_metadata_gives_a_model_or_a_message(name, place, value):
    keys = list(contents(name)[0])
    Path("model.gguf").unlink(missing_ok=True)
    opens_or_is_refused(changed(name, {keys[place % len(keys)]: value}))
