"""A result as a command that any POSIX shell runs alike. It holds no control character for a paste to act on."""

import json
import os
import shlex
from contextlib import suppress
from dataclasses import replace

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.generation.run import Run
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ...engine.transformer.sites import site_names
from ..parsing import flag_of


class Command:
    def __init__(self, *words: str | Model) -> None:
        """The words after `llmlab`."""
        self.words = words

    def adding(self, *words: str | Model) -> "Command":
        return Command(*self.words, *words)

    def text(self, public: bool = False) -> str:
        """A `public` one names its models without their paths."""
        words = (word if isinstance(word, str) else word.name if public else str(word.address) for word in self.words)
        return " ".join(["llmlab", *map(_quoted, words)])


def command_for(experiment: Experiment, name: str = "generate") -> Command:
    """Exactly this run."""
    forced = ",".join(f"{step}:{token}" for step, token in experiment.forced)
    writing = _flags({"force": forced, "max_tokens": experiment.max_tokens})
    sampling = sampler_flags(experiment.sampler, experiment.seed)
    return Command(name, *_subject(experiment), *sampling, *_edits(experiment), *writing, *_framing(experiment))


def command_at(name: str, run: Run, position: int) -> Command:
    """`heads` or `lens`, for the token at this position. It names texts if they give the same tokens, and else ids."""
    experiment, model = run.experiment, run.experiment.model
    *before, token = tokens = (run.prompt_ids + run.ids)[: position + 1]
    after = model.decode(tokens[len(run.prompt_ids) : -1], run.prompt_ids)
    place = ["--ids", ",".join(map(str, tokens))]
    with suppress(LabError):
        is_same_text = model.read(experiment.prompt, replace(experiment.framing, after=after)).ids == tuple(before)
        if is_same_text and model.token_spelt(target := model.label(token)) == token and _is_plain(after, target):
            place = _flags({"after": after, "target": target})
    return Command(name, *_subject(experiment), *place, *_edits(experiment), *_framing(experiment))


def sampler_flags(sampler: Sampler, seed: int) -> list[str]:
    return _flags({**sampler.changes(), "seed": seed})


def _subject(experiment: Experiment) -> list[str | Model]:
    flag, prompt = _text_flag("--prompt", experiment.prompt)
    return [experiment.model, prompt] if flag == "--prompt" else [experiment.model, flag, prompt]


def _edits(experiment: Experiment) -> list[str]:
    off, hide = ",".join(site_names(experiment.off)), ",".join(map(str, experiment.hide))
    words = _flags({"off": off, "ablate": "mean" if experiment.ablate == "mean" else "", "hide": hide})
    for patch in experiment.patch:
        words += ["--patch", str(patch.site), *_text_flag("--from", patch.source)]
    if (steer := experiment.steer) and (steered := experiment.edits.steered):
        for flag, texts in (("--steer", steer.towards), ("--against", steer.against)):
            words += [word for text in texts for word in _text_flag(flag, text)]
        words += _flags({"layer": steered.layer, "strength": steer.strength})
    return words


def _framing(experiment: Experiment) -> list[str]:
    model = experiment.model
    words = _flags({"date": experiment.date, "fingerprint": "" if model.address.is_bundled else model.fingerprint})
    if experiment.chat:
        words.append("--chat")
    if experiment.bos is not None:
        words.append("--bos" if experiment.bos else "--no-bos")
    return words


def _flags(values: dict[str, object]) -> list[str]:
    given = {field: value for field, value in values.items() if value not in ("", None)}
    return [word for field, value in given.items() for word in (flag_of(field), str(value))]


def _is_plain(*texts: str) -> bool:
    return all(text.isprintable() and not text.startswith("-") for text in texts)


def _text_flag(flag: str, text: str) -> tuple[str, str]:
    if _is_plain(text):
        return flag, text
    characters = json.dumps(text, ensure_ascii=False)
    printable = (character if character.isprintable() else json.dumps(character)[1:-1] for character in characters)
    return f"{flag}-json", "".join(printable)


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"\"$(printf '{octal}')\""
