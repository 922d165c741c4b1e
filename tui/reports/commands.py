"""A result as a command that any POSIX shell runs alike. It holds no control character for a paste to act on."""

import json
import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.analysis.targets import Target, spelling
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.generation.run import Run
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ...engine.transformer.sites import site_names
from ..parsing import flag_of

if TYPE_CHECKING:
    from ...engine.generation.growing import Limits

Word = str | Model | Path


class Command:
    def __init__(self, *words: Word) -> None:
        """The words after `llmlab`."""
        self.words = words

    def adding(self, *words: Word) -> "Command":
        return Command(*self.words, *words)

    def text(self, public: bool = False) -> str:
        """A `public` one names its models and files without their paths."""

        def spelt(word: Word) -> str:
            if isinstance(word, str):
                return word
            return word.name if public else str(word.address if isinstance(word, Model) else word)

        return " ".join(["llmlab", *(_quoted(spelt(word)) for word in self.words)])


def command_for(experiment: Experiment, name: str = "generate") -> Command:
    """Exactly this run."""
    forced = ",".join(f"{step}:{token}" for step, token in experiment.forced)
    writing = _flags({"force": forced, "max_tokens": experiment.max_tokens})
    sampling = sampler_flags(experiment.sampler, experiment.seed)
    return Command(
        name,
        *subject_words(experiment.model, experiment.prompt),
        *sampling,
        *edit_flags(experiment),
        *writing,
        *framing_flags(experiment),
    )


def attention_command(run: Run) -> Command:
    return command_for(run.experiment).adding("--attention", "--json")


def command_at(name: str, run: Run, position: int, pin: Target | None = None) -> Command:
    """`heads` or `lens`, for the token at this position. It names texts if they give the same tokens, and else ids."""
    experiment = run.experiment.within(position)
    model = run.experiment.model
    *before, token = (run.prompt_ids + run.ids)[: position + 1]
    target = pin or Target(token)
    tokens = (*before, target.token)
    versus = None if target.versus is None else spelling(model, target.versus)
    after = model.decode(tokens[len(run.prompt_ids) : -1], run.prompt_ids)
    place = ["--ids", ",".join(map(str, tokens))]
    with suppress(LabError):
        is_same_text = model.read(experiment.prompt, replace(experiment.framing, after=after)).ids == tuple(before)
        if is_same_text and not experiment.edits.out_of_reach(position):
            place = text_flags(after=after, target=spelling(model, target.token))
    place += text_flags(versus=versus)
    return Command(
        name,
        *subject_words(experiment.model, experiment.prompt),
        *place,
        *edit_flags(experiment),
        *framing_flags(experiment),
    )


def sampler_flags(sampler: Sampler, seed: int) -> list[str]:
    return _flags({**sampler.changes(), "seed": seed})


def subject_words(model: Model, prompt: str) -> list[str | Model]:
    flag, text = _text_flag("--prompt", prompt)
    return [model, text] if flag == "--prompt" else [model, flag, text]


def text_flags(**texts: str | None) -> list[str]:
    return [word for name, text in texts.items() if text for word in _text_flag(flag_of(name), text)]


def edit_flags(experiment: Experiment) -> list[str]:
    off = ",".join(site_names(experiment.off))
    hide = ",".join(map(str, experiment.hide))
    words = _flags({"off": off, "ablate": "mean" if experiment.ablate == "mean" else "", "hide": hide})
    for patch in experiment.patch:
        words += ["--patch", str(patch.site), *_text_flag("--from", patch.source)]
        if any(each.after for each in experiment.patch):
            words += _text_flag("--from-after", patch.after)
        if any(each.at is not None for each in experiment.patch):
            words += ["--from-at", str((patch.site.positions or [0])[0] if patch.at is None else patch.at)]
    if (steer := experiment.steer) and (steered := experiment.edits.steered):
        for flag, texts in (("--steer", steer.towards), ("--against", steer.against)):
            words += [word for text in texts for word in _text_flag(flag, text)]
        words += _flags({"layer": steered.layer, "strength": steer.strength})
    return words


def framing_flags(experiment: Experiment) -> list[str]:
    model = experiment.model
    words = _flags({"date": experiment.date, "fingerprint": "" if model.address.is_bundled else model.fingerprint})
    if experiment.chat:
        words.append("--chat")
    for flag, text in (("--system", experiment.system), ("--prefill", experiment.prefill)):
        if text is not None:
            words += _text_flag(flag, text)
    if experiment.messages:
        words += ["--messages-json", _printable_json([message._asdict() for message in experiment.messages])]
    for name, value in experiment.switches:
        words += ["--switch", f"{name}={_printable_json(value)}"]
    if experiment.bos is not None:
        words.append("--bos" if experiment.bos else "--no-bos")
    return words


def _flags(values: dict[str, object]) -> list[str]:
    given = {field: value for field, value in values.items() if value not in ("", None)}
    return [word for field, value in given.items() for word in (flag_of(field), str(value))]


def _text_flag(flag: str, text: str) -> tuple[str, str]:
    if text.isprintable() and not text.startswith("-"):
        return flag, text
    return f"{flag}-json", _printable_json(text)


def _printable_json(value: object) -> str:
    characters = json.dumps(value, ensure_ascii=False)
    return "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in characters)


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"\"$(printf '{octal}')\""


def diff_command(run: Run, other: Model) -> Command:
    """For the prompt and the answer, by their ids."""
    tokens = run.prompt_ids + run.ids
    experiment = run.experiment.within(len(tokens) - 1)
    ids = ",".join(map(str, tokens))
    model, *prompt = subject_words(experiment.model, experiment.prompt)
    return Command("diff", model, other, *prompt, "--ids", ids, *edit_flags(experiment), *framing_flags(experiment))


def branches_command(experiment: Experiment, limits: "Limits", contains: str | None) -> Command:
    words = _flags({"depth": limits.depth, "floor": limits.floor, **experiment.sampler.changes()})
    words += [word for ids in limits.deepen for word in ("--deepen", ",".join(map(str, ids)))]
    words += [*text_flags(contains=contains), *edit_flags(experiment), *framing_flags(experiment)]
    return Command("branches", *subject_words(experiment.model, experiment.prompt), *words)
