"""An experiment as a command that any POSIX shell runs alike. It holds no control character for a paste to act on."""

import json
import os
import shlex

from ...engine.generation.experiment import Experiment
from ...engine.transformer.sites import site_names
from ..parsing import flag_of


def command_for(experiment: Experiment, program: str = "llmlab generate", public: bool = False) -> str:
    """A shell command that gives exactly this run. A `public` one names the model without its path."""
    model = experiment.model
    values: dict[str, object] = {**experiment.sampler.changes(), "seed": experiment.seed}
    values["off"] = ",".join(site_names(experiment.off))
    values["ablate"] = "mean" if experiment.edits.by_mean else ""
    values["hide"] = ",".join(map(str, experiment.hide))
    values["force"] = ",".join(f"{step}:{token}" for step, token in experiment.forced)
    values["max_tokens"] = experiment.max_tokens or ""
    values["date"] = experiment.date or ""
    values["fingerprint"] = "" if model.address.is_bundled else model.fingerprint
    words = [
        program,
        _word(model.name if public else str(model.address)),
        _text_words("--prompt", experiment.prompt).removeprefix("--prompt "),
    ]
    words += [f"{flag_of(field)} {_word(str(value))}" for field, value in values.items() if value != ""]
    for patch in experiment.patch:
        words += [f"--patch {patch.site}", _text_words("--from", patch.source)]
    if (steer := experiment.steer) and (steered := experiment.edits.steered):
        words += [_text_words("--steer", text) for text in steer.towards]
        words += [_text_words("--against", text) for text in steer.against]
        words.append(f"--layer {steered.layer} --strength {steer.strength}")
    if experiment.chat:
        words.append("--chat")
    if experiment.bos is not None:
        words.append("--bos" if experiment.bos else "--no-bos")
    return " ".join(words)


def _text_words(flag: str, text: str) -> str:
    if text.isprintable() and not text.startswith("-"):
        return f"{flag} {shlex.quote(text)}"
    characters = json.dumps(text, ensure_ascii=False)
    printable = "".join(
        character if character.isprintable() else json.dumps(character)[1:-1] for character in characters
    )
    return f"{flag}-json {shlex.quote(printable)}"


def _word(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(text))
    return f"\"$(printf '{octal}')\""
