"""The second model, which reads the Lab's text beside the first."""

from functools import partial

from ...engine.models.addresses import Address, public_name, resolve
from ...engine.models.catalog import loading
from ...engine.models.model import Model
from ...engine.work import Work
from .lookup import Lookup
from .session import Session


class Beside:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._open: Model | None = None
        self._checked = Lookup[Model](session.frontend, "other")
        self._told = ""

    def _opening(self, address: Address, first: Model) -> Work[Model]:
        from ...engine.analysis.diffing import check_same_vocabulary

        other = self._open if self._open and self._open.address == address else None
        other = other or (yield from loading(address, beside=first))
        check_same_vocabulary(first, other)
        return other

    def choose(self, address: Address) -> None:
        """If it cannot be opened or compared, nothing changes."""

        def take(other: Model) -> None:
            self._open = other
            self._session.inquire(beside=str(other.address))

        title = f"Opening {public_name(str(address))}"
        self._session.frontend.wait_for(title, self._opening(address, self._session.model), take)

    def update(self) -> Model | None:
        """After an undo or on --resume, it is opened in the background."""
        name, first = self._session.inquiry.beside, self._session.model
        if not name:
            self._open = None
            self._checked.clear()
            return None
        other = self._checked.want((name, first), partial(self._reopening, name, first), 0.02)
        self._open = other or self._open
        if (error := self._checked.error or "") not in ("", self._told):
            self._session.frontend.say(f"{error} M removes the second model.", is_error=True)
        self._told = error
        return other

    def _reopening(self, name: str, first: Model) -> Work[Model]:
        return (yield from self._opening(resolve(name, in_working_folder=False), first))
