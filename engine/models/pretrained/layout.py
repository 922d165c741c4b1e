"""The files of a Hugging Face model folder."""

from pathlib import Path
from typing import Any

from ...errors import LabError
from ...files import read_json
from ..folder import CONFIG

TOKENIZER = "tokenizer.json"
SETTINGS = "tokenizer_config.json"
TEMPLATE = "chat_template.jinja"
SPECIALS = "special_tokens_map.json"
GENERATION = "generation_config.json"
SINGLE = "model.safetensors"
INDEX = "model.safetensors.index.json"
OPTIONAL = (SETTINGS, SPECIALS, GENERATION, TEMPLATE)
PICKLE_ONLY = "has only pickle weights, which can run code when opened. Convert them to safetensors first."


def optional_json(path: Path) -> dict[str, Any]:
    return read_json(path) if path.exists() else {}


def weight_files(folder: Path) -> list[str]:
    if (folder / SINGLE).exists() or not (folder / INDEX).exists():
        return [SINGLE]
    shards = read_json(folder / INDEX).get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(n, str) and Path(n).name == n for n in shards.values()):
        raise LabError(f"{folder / INDEX} is damaged: its weight_map must name files in the same folder.")
    return sorted(set(shards.values()))


def needed_files(folder: Path) -> list[str]:
    return [CONFIG, TOKENIZER, *weight_files(folder)]
