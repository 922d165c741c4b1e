"""All that the app knows, and the keeping of it for --resume."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from . import saved
from .frontend import Frontend
from .inquiry import Inquiry
from .lab import Lab
from .session import Session

if TYPE_CHECKING:
    from ..lessons.format import Lesson
    from ..lessons.transcript import Transcript
    from ..lessons.tutor import Tutor
    from .bench import Bench
    from .branches import Branches
    from .inside import Inside
    from .studies import Studies
    from .tracing import Tracing
    from .trainings import Trainings

SAVE_SECONDS = 1.0
KEPT_PROMPTS = 30


@dataclass(frozen=True)
class Opening:
    experiment: Experiment
    view: dict[str, Any] = field(default_factory=dict)  # as it was saved
    notice: str = ""
    lesson: "Lesson | None" = None
    is_usual: bool = True  # nothing in it is the user's own, so there is nothing to save yet
    resumed: Path | None = None  # the session's file
    inquiry: Inquiry = field(default_factory=Inquiry)


class Workbench:
    def __init__(self, opening: Opening, frontend: Frontend, theme: str) -> None:
        self.frontend = frontend
        self.session = Session(frontend, opening.experiment, opening.inquiry)
        self.lab = Lab(self.session)
        self.tutor: Tutor | None = None  # while a lesson is being taken
        self.own_lesson = opening.lesson
        self.transcript: Transcript | None = None  # of the last lesson
        self.screen, self.pane = "Lab", ""  # where --resume will return to
        self.theme = theme
        self.explains = False  # the focused pane is being described
        self.offers_lessons = opening.is_usual and not opening.lesson and not saved.session_files()
        self._prompts = [opening.experiment.prompt]  # newest first
        self._file = saved.SessionFile(opening.resumed)
        self._is_unsaved = False
        self._can_save = True
        self.session.on_change = self._follow_change
        self.lab.restore_choices(opening.view)
        if not opening.is_usual:
            self._follow_change()

    # The other screens' state is imported when it is first needed, so that the first screen comes sooner.

    @cached_property
    def bench(self) -> "Bench":
        from .bench import Bench

        return Bench(self.lab)

    @cached_property
    def branches(self) -> "Branches":
        from .branches import Branches

        return Branches(self.session)

    @cached_property
    def inside(self) -> "Inside":
        from .inside import Inside

        return Inside(self.lab)

    @cached_property
    def studies(self) -> "Studies":
        from .studies import Studies

        return Studies(self.session)

    @cached_property
    def tracing(self) -> "Tracing":
        from .tracing import Tracing

        return Tracing(self.session)

    @cached_property
    def trainings(self) -> "Trainings":
        from .trainings import Trainings

        return Trainings(self.session)

    @property
    def is_training(self) -> bool:
        return "trainings" in vars(self) and self.trainings.live is not None and self.trainings.live.running

    def open_in_lab(self, experiment: Experiment, inquiry: Inquiry | None = None) -> None:
        self.session.adopt(experiment, inquiry)
        self.frontend.show("Lab", "bars")

    # Earlier prompts

    def remember_prompt(self, prompt: str) -> None:
        self._prompts = list(dict.fromkeys([prompt, *self._prompts]))[:KEPT_PROMPTS]

    def earlier_prompts(self) -> list[str]:
        """Those of this session and of the saved ones, newest first."""
        prompts = list(self._prompts)
        for _, view in (sessions := saved.sessions()):
            if isinstance(view.get("prompts"), list):
                prompts += [prompt for prompt in view["prompts"] if isinstance(prompt, str)]
        return list(dict.fromkeys(prompts + [stored.fields["prompt"] for stored, _ in sessions]))

    # Saving

    def _follow_change(self) -> None:
        self.remember_prompt(self.session.experiment.prompt)
        if not self._is_unsaved:
            self.frontend.after(SAVE_SECONDS, self._save)
        self._is_unsaved = True

    def _save(self) -> None:
        self._is_unsaved = False
        view = {
            "screen": self.screen,
            "pane": self.pane,
            **self.lab.saved_choices(),
            "theme": self.theme,
            "prompts": self._prompts,
        }
        try:
            self._file.save(self.session.stored, view)
        except LabError as error:
            if self._can_save:
                self._can_save = False
                raise LabError(f"{error} All else works, but --resume will not find this session.") from error

    def shut(self) -> None:
        with suppress(LabError, OSError):
            if self._is_unsaved or self._file.path.exists():
                self._save()
                self._file.clear_others()
        if self.is_training and self.trainings.live:
            self.trainings.live.pause(wait=10)
