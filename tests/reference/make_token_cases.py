"""Record how transformers reads the token settings that folders hold outside tokenizer.json.

    python tests/reference/make_token_cases.py

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

import json
import shutil
import tempfile
from pathlib import Path

from transformers import AutoTokenizer

HERE = Path(__file__).parent
TEXT = "the <tool> river <pad>"
TOOL = {"content": "<tool>", "special": False, "normalized": False}
NAMED = {"tokenizer_class": "TokenizersBackend", "bos_token": "<s>", "eos_token": "</s>"}
CASES = {  # name: tokenizer_config.json, special_tokens_map.json
    "a null start token": (NAMED | {"bos_token": None}, {}),
    "no start token": ({"tokenizer_class": "TokenizersBackend"}, {}),
    "a token that only the settings list": (NAMED | {"added_tokens_decoder": {"330": TOOL}}, {}),
    "such a token that strips spaces": (NAMED | {"added_tokens_decoder": {"330": TOOL | {"lstrip": True}}}, {}),
    "a token that is only named": (NAMED | {"pad_token": "<pad>"}, {}),
    "additional special tokens": (NAMED | {"additional_special_tokens": ["<tool>"]}, {}),
    "the old map wins over old settings": (NAMED, {"bos_token": "</s>"}),
    "new settings win over the old map": (NAMED | {"added_tokens_decoder": {}}, {"bos_token": "</s>"}),
}


def main():
    results = {}
    for name, (settings, specials) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(HERE / "checkpoints" / "llama-grouped", f"{scratch}/model"))
            files = {"tokenizer_config.json": settings, "special_tokens_map.json": specials}
            for file, content in files.items():
                (folder / file).write_text(json.dumps(content))
            message = [{"role": "user", "content": TEXT}]
            ids = AutoTokenizer.from_pretrained(folder).apply_chat_template(message, add_generation_prompt=True)
            results[name] = {"files": files, "text": TEXT, "chat_ids": ids["input_ids"]}
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
    (HERE / "token-cases.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
