"""Writes conversation-cases.json: the ids that transformers gives conversations. Run it in the peers' environment."""

import json
from pathlib import Path

from transformers import AutoTokenizer

HERE = Path(__file__).parent
TEMPLATES = {
    "default system": "{% if messages[0].role != 'system' %}<s>system\nBe kind.</s>\n{% endif %}"
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% if enable_thinking is false %}(no)\n{% endif %}{% endif %}",
    "trimmed and merged": "{{ bos_token }}{% set own = messages[0].role == 'system' %}"
    "{% for m in (messages[1:] if own else messages) %}{% if m.role == 'user' %}[ask] "
    "{% if loop.first and own %}{{ messages[0].content }}\n\n{% endif %}{{ m.content | trim }} [/ask]"
    "{% else %} {{ m.content | trim }}{{ eos_token }}{% endif %}{% endfor %}",
}
TURNS = [("user", " is the tea hot?\n\nor é?"), ("assistant", "the tea is hot "), ("user", "and the coffee?")]
CONVERSATIONS = [TURNS[:1], TURNS[:2], TURNS, [("system", "be brief"), *TURNS], [("system", "be brief"), *TURNS[:2]]]

cases = []
for folder in ("llama", "llama-grouped"):
    tokenizer = AutoTokenizer.from_pretrained(HERE / "checkpoints" / folder)
    for name, template in TEMPLATES.items():
        for turns in CONVERSATIONS:
            messages = [{"role": role, "content": content} for role, content in turns]
            goes_on = turns[-1][0] == "assistant"
            switches = {"enable_thinking": False} if name == "default system" and len(turns) == 3 else {}
            options = {"add_generation_prompt": not goes_on, "continue_final_message": goes_on, **switches}
            ids = tokenizer.apply_chat_template(messages, chat_template=template, return_dict=False, **options)
            cases.append({"model": folder, "template": name, "messages": messages, "switches": switches, "ids": ids})
(HERE / "conversation-cases.json").write_text(json.dumps({"templates": TEMPLATES, "cases": cases}) + "\n")
