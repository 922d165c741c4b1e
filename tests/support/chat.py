"""A small random model that holds conversations."""

import json

from llmlab.engine import load
from tests.support.paths import CHECKPOINTS, REFERENCE, copy_of, edit

REFERENCES = json.loads((REFERENCE / "conversation-cases.json").read_text())
TALK = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "the tea"}]


def chat_model(name="llama", template="default system"):
    folder = copy_of(CHECKPOINTS / name)
    (folder / "chat_template.jinja").write_text(REFERENCES["templates"][template])
    edit(folder / "config.json", max_position_embeddings=256)
    return load(folder)
