"""What the user is asking about an experiment. None of it changes the run, but undo and --resume cover it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ...engine.analysis.targets import Target
from ...engine.edits.kinds import Edit, by_kind, edit_fields, edits_in
from ...engine.errors import LabError
from ...engine.models.model import Model


@dataclass(frozen=True)
class Inquiry:
    target: str = ""  # the pinned token, spelt exactly
    versus: str = ""
    parked: tuple[Edit, ...] = ()  # edits that are listed, and switched off for now

    clean: str = ""  # of the trace, where [brackets] mark a subject. With none, it shows an example
    corrupt: str = ""
    after: str = ""
    prompts: str = ""  # a table's file, in place of the two
    position_site: str = "stream"
    head_site: str = "head"
    noising: bool = False
    path: tuple[str, ...] = ()  # the receivers of each step back along a circuit

    depth: int = 0  # of the tree. 0 stands for the usual, here and in the floor
    floor: float = 0.0
    deepened: tuple[str, ...] = ()  # nodes, each as its ids separated by commas
    contains: str = ""

    beside: str = ""  # the address of a second model

    def having(self, **changes: Any) -> "Inquiry":
        return replace(self, **changes)

    def pinned(self, model: Model) -> Target | None:
        try:
            return Target.named(model, self.target, self.versus or None) if self.target else None
        except LabError:  # it was pinned on another model
            return None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"parked": [edit_fields(**by_kind([edit])) for edit in self.parked]}

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Inquiry":
        try:
            values: dict[str, Any] = {
                name: tuple(value) if isinstance(value, list) else value for name, value in given.items()
            }
            values["parked"] = tuple(edit for each in values.get("parked", ()) for edit in edits_in(each))
            inquiry = cls(**values)
            has_types = all(type(getattr(inquiry, field.name)) is type(field.default) for field in fields(cls))
            if has_types and all(re.fullmatch(r"\d{1,9}(,\d{1,9})*", ids) for ids in inquiry.deepened):
                return inquiry
        except (AttributeError, KeyError, TypeError):
            pass
        raise LabError("The saved session is damaged.")
