"""The Lab's cursor and choices, and the view that follows from them."""

from collections.abc import Mapping
from typing import Any

from ...engine.generation.run import Run
from ...engine.models.prediction import shared_length
from ...engine.transformer.config import Head
from .beside import Beside
from .edits import EditList
from .lab_lookups import MOST_ROWS, Lookups
from .lab_view import COLOURINGS, DIVERGENCE, FEW_HEADS, NAMED_CHOICES, Choices, View
from .session import Session


class Lab:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.choices = Choices()
        self.edits = EditList(session)
        self.beside = Beside(session)
        self.choices.suit(session.model)
        self.panes: set[str] = set()  # those in view. Only what they show is computed
        self.lesson_needs_map = False
        self.view = self._plain_view()
        self._lookups = Lookups(session.frontend, session.model)
        self._subject: object = None  # the model and the prompt that the choices were made for
        self._seeks_least_sure = self._suggests_rows = True
        self._had_other = False
        session.on_new_model.append(self._forget_model)

    def update(self) -> View:
        """Follow the session, and start whatever work the panes still need."""
        view = self.view = self._plain_view()
        self._follow_subject(view)
        self._follow_other(view)
        if view.model is self.session.model:  # else the last checkpoint's run shows for a moment longer
            self._lookups.fill(view, self.panes | {"map"} if self.lesson_needs_map else self.panes)
        return view

    def leave(self) -> None:
        self.panes = set()
        self._lookups.stop()

    def _plain_view(self) -> View:
        session = self.session
        pin = session.inquiry.pinned(session.run.experiment.model)
        return View(session.run, session.before, self.choices, session.experiment.off, session.writing, pin)

    def _follow_subject(self, view: View) -> None:
        choices, model = self.choices, view.model
        if self._subject != (subject := (model.heads, model.examples, view.run.prompt_ids)):
            self._subject = subject
            self._seeks_least_sure = True
            self._suggests_rows = True
            choices.cursor = 0
            choices.candidate = None
            choices.rows = []
            choices.head = choices.head if choices.head in model.heads else Head(0, 0)
        if self._seeks_least_sure and view.run.stop and not view.writing:
            self._seeks_least_sure = False
            choices.cursor = view.run.least_sure_step if model.writes_characters else 0
        if self._suggests_rows and (rows := self._lookups.heads_worth_seeing(view)):
            self._suggests_rows = False
            choices.rows = list(dict.fromkeys([*choices.rows, *rows]))[:MOST_ROWS]
            choices.head = choices.rows[0]

    def _follow_other(self, view: View) -> None:
        """With a second model, the text is at first coloured by their divergence."""
        view.other = self.beside.update()
        is_wanted = bool(self.session.inquiry.beside)
        if is_wanted != self._had_other and (is_wanted or self.choices.colour == DIVERGENCE):
            self.choices.colour = DIVERGENCE if is_wanted else COLOURINGS[0]
        self._had_other = is_wanted

    def _forget_model(self) -> None:
        model = self.session.model
        if type(model) is not type(self._lookups.model):
            self.choices.suit(model)
        self._lookups.stop()
        self._lookups = Lookups(self.session.frontend, model)
        self.view = self._plain_view()

    def place_cursor(self, cursor: int | None) -> None:
        """Counted from the answer's start. None means where the model was least sure, once the run is there."""
        self._follow_subject(self._plain_view())
        self._seeks_least_sure = cursor is None
        self.choices.cursor = cursor or 0
        self.choices.candidate = None

    def saved_choices(self) -> dict[str, Any]:
        plain = {name: getattr(self.choices, name) for name in ("cursor", "focus", *NAMED_CHOICES)}
        return plain | {"head": str(self.choices.head), "rows": list(map(str, self.choices.rows))}

    def restore_choices(self, saved: Mapping[str, Any]) -> None:
        """Whatever is missing, or does not fit the model, stays as usual."""
        if not isinstance(saved.get("cursor"), int):
            return
        self.place_cursor(saved["cursor"])
        for name, allowed in NAMED_CHOICES.items():
            if saved.get(name) in allowed:
                setattr(self.choices, name, saved[name])
        if type(focus := saved.get("focus")) is int and focus in range(len(self.view.foci)):
            self.choices.focus = focus
        heads = {str(head): head for head in self.session.model.heads}
        names = saved["rows"] if isinstance(saved.get("rows"), list) else []
        if rows := [heads[name] for name in map(str, names) if name in heads]:
            self.choices.rows = list(dict.fromkeys(rows))[:MOST_ROWS]
            self.choices.head = heads.get(str(saved.get("head")), rows[0])
            self._suggests_rows = False

    def go_to(self, position: int) -> None:
        self.place_cursor(max(1, min(position, len(self.view.tokens) - 1)) - self.view.start)

    def choose_head(self, head: Head) -> None:
        self.choices.head = head

    def choose_next_head(self, by: int) -> None:
        """Among those that have a strip."""
        if rows := self.choices.rows:
            place = rows.index(self.choices.head) + by if self.choices.head in rows else 0
            self.choices.head = rows[place % len(rows)]

    def show_head(self, head: Head) -> None:
        """Choose it, and give it a strip if it has none."""
        self.choices.head = head
        if head not in self.choices.rows[:FEW_HEADS]:
            self.choices.rows = list(dict.fromkeys([head, *self.choices.rows]))[:MOST_ROWS]

    def switch_head(self, head: Head) -> None:
        self.choices.head = head
        self.edits.switch_plainly(head)

    def start_long_sweep(self) -> None:
        self._lookups.allow_long_sweep(self.view)


def landmarks(run: Run, before: Run | None) -> dict[int, str]:
    """The steps that are worth a jump, each with its reason."""
    places = {run.least_sure_step: "The model was least sure here."}
    if before and (parted := shared_length(run.ids, before.ids)) < len(run.ids):
        places[parted] = "The answer parts from the one before here."
    if run.held_back_at is not None:
        places[run.held_back_at] = "The model would have ended here, but a penalty pushed that token down."
    if run.loop:
        changes = "" if run.loop.is_exact else ", with small changes"
        advice = " g can map the induction heads, which copy." if run.experiment.model.is_pretrained else ""
        places[run.loop.start + run.loop.period] = f"The text starts to repeat itself here{changes}.{advice}"
    return places
