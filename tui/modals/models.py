"""Choosing a model, or an earlier session."""

from collections.abc import Callable, Sequence
from functools import partial

from ...engine.errors import LabError, excerpt
from ...engine.models.addresses import Address, public_name, resolve
from ...engine.models.catalog import catalog
from ..state import saved
from ..state.frontend import Option
from ..state.workbench import Workbench
from .chooser import Chooser


def model_chooser(
    title: str, current: Address, take: Callable[[Address], object], checkpoints: Sequence[int] = ()
) -> Chooser:
    """`checkpoints` are steps of the current model, to be listed too."""
    entries = catalog()
    options = [
        Option(
            each.name,
            partial(take, each.address),
            f"{each.source:8} {each.note}",
            (each.found and each.found.refusal) or "",
        )
        for each in entries
    ]

    for address in map(current.at, checkpoints):
        options.append(
            Option(public_name(str(address)), partial(take, address), f"earlier  after {address.step} steps")
        )

    def typed(name: str) -> Option:
        return Option(name, lambda: take(resolve(name)), "open this folder, file or hub name")

    start = next((index for index, entry in enumerate(entries) if entry.address == current), 0)
    return Chooser(title, options, typed, "search, or type a folder, a file or a hub name", start)


def session_chooser(workbench: Workbench) -> Chooser:
    session = workbench.session

    def reopen(stored: saved.Stored) -> None:
        session.with_model(
            stored.address, lambda model: workbench.open_in_lab(session.rebuild(stored, model), stored.inquiry)
        )

    options = [
        Option(excerpt(stored.fields["prompt"]), partial(reopen, stored), public_name(stored.fields["model"]))
        for stored, _ in saved.sessions()
    ]
    if not options:
        raise LabError("No session has been saved yet.")
    return Chooser("Earlier sessions, newest first", options)
