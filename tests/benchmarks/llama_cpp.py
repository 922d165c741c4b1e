"""llama.cpp on SmolLM2. Run as a script, in the peers' environment, it writes a model as GGUF, in bfloat16."""

import ctypes
import json
import os
import subprocess
import sys


class LlamaCpp:
    """Its benchmarks time the forward pass alone: they neither sample nor keep attention."""

    def __init__(self, programs, python, scratch):
        self.programs, self.python, self.scratch = programs, python, scratch
        library = ctypes.CDLL(str(next(programs.glob("libggml-cpu.*"))))
        assert library.ggml_cpu_has_avx2() or library.ggml_cpu_has_neon(), "this build has no vector instructions"

    def __call__(self, task, whole_process):
        from tests.benchmarks.tasks import MODELS

        work, name = task.split()
        file = self.scratch / f"{name}.gguf"
        if not file.exists():
            subprocess.run([self.python, __file__, MODELS[name], file], check=True, capture_output=True)
        program, options = {
            "token": ("llama-bench", "-p 0 -n 48 -d 14 -r 1 -o json"),
            "prompt": ("llama-bench", "-p 512 -n 0 -r 1 -o json"),
            "six": ("llama-batched-bench", "-c 1024 -npp 14 -ntg 24 -npl 6 -pps -kvu --output-format jsonl"),
        }[work]
        command = [self.programs / program, "-m", file, "-t", str(len(os.sched_getaffinity(0))), *options.split()]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
        if work == "six":
            return 1000 * json.loads(next(line for line in result.stdout.splitlines() if "t_tg" in line))["t_tg"] / 24
        return 1000 * (512 if work == "prompt" else 1) / json.loads(result.stdout)[0]["avg_ts"]


def write_gguf(model_name, path):
    """For timing only: it has no vocabulary, and the rotary channels keep the order of transformers."""
    import gguf
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.bfloat16)
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        values, kind = parameter.detach().float().numpy(), None
        if parameter.ndim == 2:
            values, kind = parameter.detach().view(torch.uint8).numpy(), gguf.GGMLQuantizationType.BF16
        writer.add_tensor(names.get_name(name, (".weight",)), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()


if __name__ == "__main__":
    write_gguf(*sys.argv[1:])
