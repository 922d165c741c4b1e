"""Make the small random checkpoints, and record what transformers computes for them and for real models.

    python tests/reference/make_references.py [NAME ...]

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

HERE = Path(__file__).parent
STORY = (HERE.parents[1] / "assets/corpora/story.txt").read_text()
PROMPT = "The students like ក and tea,\n by the river"
TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}\n  {% if message.role == 'user' %}\n"
    "[{{ message.content | trim }}]{{ eos_token }}\n  {% endif %}\n{% endfor %}\n"
    "{% if add_generation_prompt %}reply:{% endif %}"
)
SHARED = {"vocab_size": 336, "bos_token_id": 0, "eos_token_id": 1}  # more rows than the tokenizers have tokens
GPT2 = {"n_embd": 16, "n_head": 4, "n_layer": 2, "n_positions": 64}
REST = {"hidden_size": 16, "num_attention_heads": 4, "num_hidden_layers": 2, "intermediate_size": 24}
REST |= {"max_position_embeddings": 64}
GROUPED = REST | {"num_key_value_heads": 2}
LLAMA3 = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
LLAMA3 |= {"rope_type": "llama3", "rope_theta": 900.0}
LINEAR = {"rope_type": "linear", "factor": 4.0, "rope_theta": 500.0}
HALF_ROTATED = {"num_attention_heads": 2, "rotary_pct": 0.5, "rotary_emb_base": 300}
LONG_ROPE = {
    "rope_type": "longrope",
    "short_factor": [1.5, 2.5, 4.0],
    "long_factor": [9.0] * 3,
    "partial_rotary_factor": 0.75,
}
PHI = GROUPED | {"hidden_size": 32, "pad_token_id": None}
STRETCHED = {"rope_parameters": LONG_ROPE, "max_position_embeddings": 512, "original_max_position_embeddings": 64}
SLIDING = {"head_dim": 8, "use_sliding_window": True, "sliding_window": 4, "max_window_layers": 1}
BY_KIND = {"full_attention": LINEAR, "sliding_attention": {"rope_type": "default", "rope_theta": 50.0}}
GEMMA = GROUPED | {"head_dim": 8, "num_hidden_layers": 6, "sliding_window": 5, "rope_parameters": BY_KIND}
VISION = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 28}
WITH_VISION = {
    "text_config": SHARED | GEMMA | {"query_pre_attn_scalar": 20},
    "vision_config": VISION,
    "mm_tokens_per_image": 1,
}
VARIANTS = {  # name: family, config, how it is saved
    "gpt2": ("gpt2", GPT2, {}),
    "gpt2-unscaled": ("gpt2", GPT2 | {"scale_attn_weights": False, "n_inner": 20, "activation_function": "relu"}, {}),
    "gpt2-by-layer": ("gpt2", GPT2 | {"scale_attn_by_inverse_layer_idx": True, "tie_word_embeddings": False}, {}),
    "llama": ("llama", REST, {"pieces": True}),
    "llama-grouped": ("llama", GROUPED | {"head_dim": 6, "tie_word_embeddings": True}, {"dtype": torch.bfloat16}),
    "llama-biased": ("llama", GROUPED | {"attention_bias": True, "mlp_bias": True}, {"shards": "20KB"}),
    "llama-linear": ("llama", REST | {"rope_parameters": LINEAR}, {}),
    "llama-3": ("llama", REST | {"head_dim": 16, "rope_parameters": LLAMA3}, {}),
    "qwen2": ("qwen2", GROUPED | {"sliding_window": 4, "use_sliding_window": False}, {}),
    "qwen3": ("qwen3", GROUPED | {"head_dim": 8}, {}),
    "qwen3-wide-heads": ("qwen3", REST | {"num_key_value_heads": 1, "attention_bias": True}, {"dtype": torch.bfloat16}),
    "neox": ("gpt_neox", REST | HALF_ROTATED, {"dtype": torch.float16}),
    "neox-serial": ("gpt_neox", REST | {"use_parallel_residual": False, "attention_bias": False, "rotary_pct": 1}, {}),
    "qwen3-sliding": ("qwen3", GROUPED | SLIDING, {}),
    "mistral": ("mistral", GROUPED | {"sliding_window": 5}, {"pieces": True}),
    "mistral-whole": ("mistral", GROUPED | {"sliding_window": None, "head_dim": 6}, {}),
    "phi3": ("phi3", PHI | {"sliding_window": 7}, {}),
    "phi3-long": ("phi3", PHI | STRETCHED, {}),
    "smollm3": ("smollm3", GROUPED | {"num_hidden_layers": 4, "pad_token_id": None}, {}),
    "gemma3": ("gemma3_text", GEMMA | {"query_pre_attn_scalar": 8}, {}),
    "gemma3-vision": ("gemma3", WITH_VISION, {}),
}  # fmt: skip
REAL = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-70m")


def byte_level_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=330, special_tokens=["<s>", "</s>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator([STORY], trainer)
    return tokenizer


def sentence_piece_tokenizer():
    """As Llama 2 has it: a mark for the space, bytes as a fallback, and a start token of its own accord."""
    tokenizer = Tokenizer(models.BPE(byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    specials = ["<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    tokenizer.train_from_iterator(STORY.split(), trainers.BpeTrainer(vocab_size=330, special_tokens=specials))
    stored = json.loads(tokenizer.to_str())
    stored["added_tokens"] = stored["added_tokens"][:2]
    tokenizer = Tokenizer.from_str(json.dumps(stored))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    tokenizer.decoder = decoders.Sequence(steps)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return tokenizer


def output_projection(model, layer):
    names = ("attn.c_proj", "self_attn.o_proj", "attention.dense")
    return next(m for name, m in model.named_modules() if name.endswith(tuple(f".{layer}.{end}" for end in names)))


def ablated_logits(model, ids, heads, by_mean_over=None):
    """Replace the heads' slices of the input to the output projection."""
    hooks, inputs = [], {}
    if by_mean_over is not None:
        for layer, _ in heads:
            record = lambda _, args, layer=layer: inputs.update({layer: args[0][0].mean(0)})  # noqa: E731
            hooks.append(output_projection(model, layer).register_forward_pre_hook(record))
        model(by_mean_over)
        while hooks:
            hooks.pop().remove()
    for layer, number in heads:

        def replace(_, args, layer=layer, number=number):
            x = args[0].clone()
            size = x.shape[-1] // model.config.get_text_config().num_attention_heads
            own = slice(number * size, (number + 1) * size)
            x[..., own] = inputs[layer][own] if inputs else 0
            return (x,)

        hooks.append(output_projection(model, layer).register_forward_pre_hook(replace))
    logits = model(ids).logits[0, -1]
    for hook in hooks:
        hook.remove()
    return logits


def record(source, tokenizer, target, every=1):
    """`every` thins the vocabulary of a real model, to keep the file small."""
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32, attn_implementation="eager")
    ids = torch.tensor([tokenizer(PROMPT).input_ids])
    output = model(ids, output_attentions=True, output_hidden_states=True)
    greedy = ids
    for _ in range(12):
        greedy = torch.cat([greedy, model(greedy).logits[:, -1:].argmax(-1)], 1)
    config = model.config.get_text_config()
    window = getattr(config, "original_max_position_embeddings", 2**20)  # past it, LongRoPE changes its frequencies
    window = min(window, config.max_position_embeddings)
    story = tokenizer(STORY, add_special_tokens=False).input_ids[: min(256, window)]
    final_norm = [m for name, m in model.named_modules() if name.endswith((".ln_f", ".norm", ".final_layer_norm"))][-1]
    heads = [(0, 1), (1, 0)]
    values = {
        "ids": ids[0],
        "logits": output.logits[0, -1, ::every],
        "log_p": output.logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])[:, 0],
        "attention": torch.stack(output.attentions)[:, 0, :, -1],
        "lens": model.get_output_embeddings()(final_norm(output.hidden_states[1][0, -1])).softmax(-1).topk(3).values,
        "zero_ablated": ablated_logits(model, ids, heads)[::every],
        "mean_ablated": ablated_logits(model, ids, heads, torch.tensor([story]))[::every],
        "greedy": greedy[0, ids.shape[1] :],
    }
    if tokenizer.chat_template:
        message = [{"role": "user", "content": PROMPT}]
        values["chat_ids"] = torch.tensor(
            tokenizer.apply_chat_template(message, add_generation_prompt=True)["input_ids"]
        )
    notes = {"prompt": PROMPT, "text": tokenizer.decode(greedy[0]), "transformers": transformers.__version__}
    save_file({name: value.contiguous().clone() for name, value in values.items()}, target, notes)


def make_checkpoint(folder, family, config, saving):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **SHARED, **config))
    for name, parameter in model.named_parameters():  # the usual zeros and ones would hide mistakes
        is_gain = parameter.ndim == 1 and name.endswith("weight") and "gemma" not in family  # Gemma adds the 1 itself
        parameter.normal_(float(is_gain), 0.3)
    model.to(saving.get("dtype", torch.float32)).save_pretrained(folder, max_shard_size=saving.get("shards", "1GB"))
    inner = sentence_piece_tokenizer() if saving.get("pieces") else byte_level_tokenizer()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=inner, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = TEMPLATE if family in ("llama", "qwen2", "qwen3") else None
    tokenizer.save_pretrained(folder)
    stored = folder / "tokenizer.json"
    stored.write_text(json.dumps(json.loads(stored.read_text()), ensure_ascii=False, separators=(",", ":")))
    return tokenizer


def main():
    torch.set_grad_enabled(False)
    for name in sys.argv[1:] or [*VARIANTS, *REAL]:
        if name in VARIANTS:
            folder = HERE / "checkpoints" / name
            shutil.rmtree(folder, ignore_errors=True)
            record(folder, make_checkpoint(folder, *VARIANTS[name]), HERE / "values" / f"{name}.safetensors")
        else:
            target = HERE / "values" / f"hub-{Path(name).name}.safetensors"
            record(name, AutoTokenizer.from_pretrained(name), target, every=50)


if __name__ == "__main__":
    main()
