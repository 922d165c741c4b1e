"""Record what transformers holds inside a layer, at a prompt's last position.

    python tests/reference/make_inside_references.py

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

from contextlib import ExitStack

import torch
from make_edit_references import HERE, MODELS, PROMPT, hooked
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

SITES = {  # name: layer, kind, number
    "embedding": (0, "stream", None),
    "output": (1, "head", 1),
    "attn": (1, "attn", None),
    "mlp": (1, "mlp", None),
    "neurons": (1, "neuron", None),
}


def record(name):
    folder = HERE / "checkpoints" / name
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    ids, seen = torch.tensor([AutoTokenizer.from_pretrained(folder)(PROMPT).input_ids]), {}
    with ExitStack() as stack:
        for label, site in SITES.items():
            stack.enter_context(hooked(model, *site, lambda values, label=label: seen.update({label: values[-1]})))
        result = model(ids, output_attentions=True, use_cache=True)
    keys, values = result.past_key_values.layers[1].keys[0], result.past_key_values.layers[1].values[0]
    group = len(keys) // model.config.num_attention_heads  # that of head 1
    seen |= {"keys": keys[group], "values": values[group], "weights": result.attentions[1][0, 1, -1]}
    seen["logits"] = result.logits[0, -1]
    return {f"{name}/{label}": values.contiguous().clone() for label, values in seen.items()}


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    figures = {key: values for name in MODELS for key, values in record(name).items()}
    save_file(figures, HERE / "inside.safetensors", {"prompt": PROMPT})
