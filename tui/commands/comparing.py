"""`llmlab compare`."""

from argparse import Namespace
from itertools import groupby
from statistics import stdev
from typing import Any

from ...engine.analysis.cases import naming
from ...engine.errors import LabError
from ...engine.generation.batch import Answer, answer_together
from ...engine.generation.experiment import Experiment
from ...engine.generation.loops import find_loop
from ...engine.models.transformer_model import needs_transformer
from ...engine.sampling.settings import parse_sampler
from ...engine.studies.each_head import each_head_off
from ...engine.studies.grid import USUAL_SETTINGS, grid
from ...engine.transformer.sites import parse_heads, site_names
from ..text import visible
from .experiments import cases_from, recorded
from .output import print_json, print_table, wait_for

Line = dict[str, Any]


def _rows_to_compare(args: Namespace, base: Experiment) -> list[list[Experiment]]:
    """A row of seeds for each setting, or for each head that is off."""
    if args.each_off is None:
        settings = tuple(parse_sampler(text, base.sampler) for text in args.setting or ())
        usual = tuple(base.sampler.having(**setting.changes()) for setting in USUAL_SETTINGS)
        return grid(base, settings or usual, args.seeds or 3)
    if args.setting:
        raise LabError("Choose --each-off or --setting, not both.")
    model = needs_transformer(base.model, "heads")
    heads = model.heads if args.each_off.lower() == "all" else parse_heads(args.each_off)
    return [grid(each, (base.sampler,), args.seeds or 1)[0] for each in each_head_off(base, heads)]


def _line(answer: Answer, sought: str | None, args: Namespace) -> Line:
    experiment = answer.experiment
    line = {"setting": str(experiment.sampler), "seed": experiment.seed, "text": answer.text, "stop": answer.stop}
    line["looped"] = find_loop(answer.ids) is not None
    if args.each_off is not None:
        line["off"] = ",".join(site_names(experiment.off))
    if args.prompts:
        line["prompt"] = experiment.prompt
    if sought is not None:
        line["contains"] = sought.casefold() in answer.text.casefold()
    return line


def _heading(line: Line) -> str:
    if "off" not in line:
        return str(line["setting"])
    return f"{line['off']} off" if line["off"] else "all on"


def _counts(lines: list[Line]) -> list[Line]:
    """For each setting: how many answers hold the text, and how the share varies from prompt to prompt."""
    found: dict[str, dict[str, list[bool]]] = {}
    for line in lines:
        if "contains" in line:
            found.setdefault(_heading(line), {}).setdefault(line.get("prompt", ""), []).append(line["contains"])
    counts = []
    for heading, by_prompt in found.items():
        answers = [each for own in by_prompt.values() for each in own]
        shares = [sum(own) / len(own) for own in by_prompt.values()]
        figures = {"contains": sum(answers), "answers": len(answers), "share": sum(answers) / len(answers)}
        counts.append({"setting": heading, **figures, "spread": stdev(shares) if len(shares) > 1 else None})
    return counts


def _print(lines: list[Line], counts: list[Line]) -> None:
    for prompt, of_prompt in groupby(lines, lambda line: line.get("prompt")):
        if prompt is not None:
            print(f"\n# {visible(prompt)}")
        for heading, of_setting in groupby(of_prompt, _heading):
            print(heading)
            for line in of_setting:
                found = {True: "yes  ", False: "no   ", None: ""}[line.get("contains")]
                loops = "loops" if line["looped"] else ""
                print(f"  seed {line['seed']}  {found}{loops:5}  {visible(line['text'].strip())}")
    if counts:
        rows = [
            [
                each["setting"],
                f"{each['contains']} of {each['answers']}",
                f"{each['share']:.0%}",
                "" if each["spread"] is None else f"± {each['spread']:.0%}",
            ]
            for each in counts
        ]
        print()
        print_table(["setting", "hold the text", "share", ""], rows, "lrrl")


def compare(args: Namespace) -> None:
    if args.contains == "":
        raise LabError("--contains needs a text to look for.")
    base, cases = cases_from(args, has_targets=False)
    experiments, sought = [], []
    for case in cases:
        with naming(case):
            own = base.having(prompt=case.prompt)
            own.check_edits_can_act()
        table = [experiment for row in _rows_to_compare(args, own) for experiment in row]
        experiments += table
        sought += [args.contains or case.target] * len(table)
    answers = wait_for(answer_together(experiments), "writing")
    longest = max(len(answer.experiment.encoded.ids) + len(answer.ids) for answer in answers)
    base.edits.check_reach(longest - 1, wholly=False)
    lines = [_line(answer, text, args) for answer, text in zip(answers, sought, strict=True)]
    if args.json:
        print_json(recorded(args, base, contains=args.contains) | {"rows": lines, "counts": _counts(lines)})
    else:
        _print(lines, _counts(lines))
