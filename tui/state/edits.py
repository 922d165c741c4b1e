"""The list of edits: those in force, and those that are switched off for now."""

from ...engine.edits.kinds import Edit, Hide, Patch, Steer
from ...engine.transformer.config import Head
from ...engine.transformer.sites import site_of
from .session import Session


def _order(edit: Edit) -> tuple[int, int, int, str]:
    """It does not depend on a strength, so a line stays put while its knob turns."""
    if isinstance(edit, Steer):
        return 0, 0, 0, repr((edit.towards, edit.against))
    if isinstance(edit, Hide):
        return 2, 0, 0, str(edit)
    site = edit.site if isinstance(edit, Patch) else site_of(edit)
    return 1 if isinstance(edit, Patch) else 3, site.layer, site.number or 0, repr(edit)


class EditList:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def in_force(self) -> list[Edit]:
        return self._session.experiment.edit_list

    @property
    def listed(self) -> list[Edit]:
        return sorted({*self.in_force, *self._session.inquiry.parked}, key=_order)

    @property
    def has_more_than_heads(self) -> bool:
        return bool(self._session.inquiry.parked) or not all(isinstance(edit, Head) for edit in self.in_force)

    def _set(self, in_force: list[Edit], listed: list[Edit]) -> None:
        experiment = self._session.experiment.with_edits(in_force)
        parked = tuple(edit for edit in dict.fromkeys(listed) if edit not in experiment.edit_list)
        self._session.adopt(experiment, self._session.inquiry.having(parked=parked))

    def _without(self, edit: Edit | None) -> list[Edit]:
        return [other for other in self.in_force if other != edit]

    def add(self, *edits: Edit, replacing: Edit | None = None) -> None:
        """A steering that was in force is switched off, since only one can be."""
        self._set([*self._without(replacing), *edits], [edit for edit in self.listed if edit != replacing])

    def switch(self, edit: Edit) -> None:
        self._set(self._without(edit) if edit in self.in_force else [*self.in_force, edit], self.listed)

    def switch_plainly(self, edit: Edit) -> None:
        """As a head's own switch does: it leaves no line behind."""
        if edit in self.in_force:
            self.remove(edit)
        else:
            self.add(edit)

    def remove(self, edit: Edit) -> None:
        self._set(self._without(edit), [other for other in self.listed if other != edit])

    def clear(self) -> None:
        self._set([], [])
