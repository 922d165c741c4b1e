"""The model chooser."""

from collections.abc import Callable
from functools import partial

from ..engine.models.addresses import Address, resolve
from ..engine.models.catalog import catalog
from .dialogs.chooser import Chooser, Option


def model_chooser(title: str, current: Address, take: Callable[[Address], object]) -> Chooser:
    entries = catalog()
    options = [Option(e.name, partial(take, e.address), f"{e.source:8} {e.note}") for e in entries]

    def typed(name: str) -> Option:
        return Option(name, lambda: take(resolve(name)), "open this folder, text file or hub name")

    start = next((at for at, entry in enumerate(entries) if entry.address == current), 0)
    return Chooser(title, options, typed, "or type a folder, a text file or a hub name", start)
