"""llama.cpp on SmolLM2. Run as a script, in the peers' environment, it writes the model as GGUF."""

import json
import os
import subprocess
import sys

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


class LlamaCpp:
    def __init__(self, programs, python, scratch):
        self.programs, self.scratch = programs, scratch
        subprocess.run([python, __file__, scratch / "f32.gguf"], check=True, capture_output=True)
        quantise = [programs / "llama-quantize", scratch / "f32.gguf", scratch / "q8_0.gguf", "q8_0"]
        subprocess.run(quantise, check=True, capture_output=True)

    def token(self, kind):
        """Milliseconds for the forward pass alone: its benchmark neither samples nor keeps attention."""
        options = f"-p 0 -n 48 -d 14 -r 1 -t {len(os.sched_getaffinity(0))} -o json".split()
        command = [self.programs / "llama-bench", "-m", self.scratch / f"{kind}.gguf", *options]
        return 1000 / json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[0]["avg_ts"]


def write_gguf(path):
    """For timing only: it has no vocabulary, and the rotary channels keep the order of transformers."""
    import gguf
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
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
        writer.add_tensor(names.get_name(name, (".weight",)), parameter.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()


if __name__ == "__main__":
    write_gguf(sys.argv[1])
