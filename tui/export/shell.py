"""An experiment as a shell command."""

import os
import shlex

from ...engine.generation.experiment import Experiment
from ...engine.models.catalog import lasting_name
from ...engine.transformer.config import head_names
from ..flags import flag_of


def command_for(experiment: Experiment, program: str = "llmlab generate", name: str | None = None) -> str:
    """A shell command that gives exactly this run. `name` stands in for the model's, which may be a private path."""
    values: dict[str, object] = {**experiment.sampler.changes(), "seed": experiment.seed}
    values["off"] = ",".join(head_names(experiment.off))
    values["ablate"] = "mean" if experiment.ablation.by_mean else ""
    values["force"] = ",".join(f"{step}:{token}" for step, token in experiment.forced)
    values["max_tokens"] = experiment.max_tokens or ""
    words = [f"{flag_of(field)} {value}" for field, value in values.items() if value != ""]
    words += ["--chat"] * experiment.chat + {None: [], True: ["--bos"], False: ["--no-bos"]}[experiment.bos]
    model, prompt = _shell_word(name or lasting_name(experiment.model.name)), _shell_word(experiment.prompt)
    if experiment.prompt == "-":  # alone, it would mean standard input
        return " ".join(["echo - |", program, model, "-", *words])
    if experiment.prompt.startswith("-"):
        return " ".join([program, *words, "--", model, prompt])
    return " ".join([program, model, prompt, *words])


def _shell_word(text: str) -> str:
    """Quoted so that it holds no raw control character, which a paste into a terminal would act on."""
    if text.isprintable():
        return shlex.quote(text)
    spelt = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", "'": "\\'"}
    pieces = (spelt.get(c) or (c if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c))) for c in text)
    return f"$'{''.join(pieces)}'"
