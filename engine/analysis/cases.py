"""What an analysis is asked of one prompt, and a set of those from a table."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from warnings import warn

from ..errors import LabError
from ..files import Remark
from ..generation.experiment import Experiment
from ..models.model import Framing, Model
from .targets import spelling, token_meant

MAX_CASES = 5_000
Prompts = str | Path | Iterable[Mapping[str, str | None]]  # a table's file, or its rows


@dataclass(frozen=True)
class Case:
    prompt: str
    corrupt: str | None = None
    subject: str | None = None
    target: str | None = None
    versus: str | None = None
    place: str = ""  # in its table


@contextmanager
def naming(case: Case) -> Iterator[None]:
    """A mistake in a set says where it stands."""
    try:
        yield
    except LabError as error:
        raise LabError(f"{case.place}: {error}" if case.place else str(error)) from error


def cases_in(prompts: Prompts, remark: Remark, encoding: str | None = None) -> list[Case]:
    if isinstance(prompts, str | Path):
        from .prompt_table import read_cases

        cases = read_cases(Path(prompts), remark, encoding)
    else:
        try:
            cases = [Case(**row, place=f"row {index}") for index, row in enumerate(prompts)]  # type: ignore[arg-type]
        except TypeError as error:
            raise LabError("Each row needs a prompt, and may have a corrupt, subject, target and versus.") from error
    if not 0 < len(cases) <= MAX_CASES:
        raise LabError(f"A set holds 1 to {MAX_CASES:,} prompts, and this one has {'more' if cases else 'none'}.")
    return cases


def completed(model: Model, framing: Framing, cases: Iterable[Case], usual: Case, remark: Remark) -> list[Case]:
    """With exact tokens for the table's words, and what a row leaves out taken from `usual`."""
    remarks: list[str] = []

    def exact(case: Case, typed: str | None, otherwise: str | None) -> str | None:
        if typed is None:
            return otherwise
        token, note = token_meant(model, typed, model.label(model.read(case.prompt, framing).ids[-1]))
        if note:
            remarks.append(f"{case.place}: {note}")
        return spelling(model, token)

    filled = []
    for case in cases:
        with naming(case):
            target = exact(case, case.target, usual.target)
            versus = exact(case, case.versus, usual.versus)
        other = case if case.corrupt or case.subject else usual
        filled.append(replace(case, corrupt=other.corrupt, subject=other.subject, target=target, versus=versus))
    if remarks:
        remark(remarks[0] + (f" The same goes for {len(remarks) - 1} more." if len(remarks) > 1 else ""))
    return filled


def cases_asked(
    model: Model, prompt: str | None, prompts: Prompts | None, after: str, settings: dict[str, Any], **given: Any
) -> tuple[Experiment, list[Case]]:
    """For the functions that take one prompt or a set. A remark becomes a warning."""
    if prompts is None:
        base = Experiment(model, prompt or "", **settings)
        return base, [Case(base.prompt, **given)]
    if prompt is not None:
        raise LabError("Give one prompt, or a set of them as prompts=, not both.")
    cases = cases_in(prompts, warn)
    with naming(cases[0]):
        base = Experiment(model, cases[0].prompt, **settings)
    return base, completed(model, replace(base.framing, after=after), cases, Case("", **given), warn)
