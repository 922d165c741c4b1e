"""The whole app as keys in and rows out. It knows nothing of Textual or of terminals."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..engine.errors import LabError, excerpt
from ..engine.generation.experiment import Experiment
from . import chrome
from .dialogs.chooser import Chooser, Option
from .dialogs.reader import Reader
from .drawing.frames import click_at
from .drawing.inks import THEMES
from .drawing.rows import Row, Span, overlay, text_of, width_of
from .export.dialogs import command_dialog, export_dialog
from .keys import GROUPS, action_for, hint, keys_on
from .lessons.format import Lesson
from .lessons.tutor import Tutor
from .models import model_chooser
from .page import Footer
from .screens import Screens
from .state import saved
from .state.desk import Desk
from .state.session import Session

LEAST = (72, 20)
SAVE_SECONDS = 1.0


@dataclass(frozen=True)
class Opening:
    experiment: Experiment
    view: dict[str, Any] = field(default_factory=dict)  # as it was saved
    notice: str = ""
    lesson: Lesson | None = None
    is_usual: bool = True  # nothing in it is the user's own, so there is nothing to save yet
    resumed: Path | None = None  # the session's file


@dataclass(frozen=True)
class Host:
    """What the workbench asks of the terminal."""

    redraw: Callable[[], object]
    repaint: Callable[[], object]
    copy: Callable[[str], object]
    quit: Callable[[], object]
    fault: Callable[[Exception], object]


class Workbench:
    def __init__(self, opening: Opening, host: Host) -> None:
        self.host, self.desk = host, Desk(host.redraw, host.fault)
        self.session = Session(self.desk, opening.experiment)
        self.screens = Screens(self.desk, self.session)
        self.tutor = Tutor(self.screens)
        self.theme, self.size = THEMES[0], (80, 24)
        self._rows: list[Row] = []
        self._file, self._unsaved, self._can_save = saved.SessionFile(opening.resumed), False, True
        self._offers_lessons = opening.is_usual and not opening.lesson and not saved.session_files()
        self.session.on_change = self._save_soon
        self._restore(opening.view)
        if not opening.is_usual:
            self._save_soon()
        if opening.notice:
            self.desk.say(opening.notice, is_error=True)
        if opening.lesson:
            self.desk.attempt(partial(self.tutor.begin, opening.lesson))

    # Input

    def key(self, name: str) -> None:
        """`name` is the character typed, or the name of a key such as "enter"."""
        self._interrupt()
        if name == "ctrl+c":
            self.do_quit()
        elif dialog := self.desk.dialog:
            self.desk.attempt(partial(dialog.key, name))
        elif action := action_for(name, self.screens.current.name):
            self.desk.attempt(partial(self.act, action))

    def paste(self, text: str) -> None:
        self._interrupt()
        if not self.desk.dialog and self.screens.current is self.screens.lab:
            self.screens.lab.do_edit(start_empty=True)
        if dialog := self.desk.dialog:
            self.desk.attempt(partial(dialog.paste, text))

    def click(self, x: int, y: int) -> None:
        self._interrupt()
        for click in click_at(self._rows[y], x) if y < len(self._rows) else ():
            self.desk.attempt(click)
        self._rows = []  # its clicks belong to a state that may be gone

    def _interrupt(self) -> None:
        self.desk.notice, self._offers_lessons = None, False
        self.screens.lab.stop_playing()
        self.desk.redraw()

    def act(self, action: str) -> None:
        name, *arguments = action.split()
        if name == "enter" and self.tutor.take_enter():
            return
        if method := getattr(self.screens.current, f"do_{name}", None) or getattr(self, f"do_{name}", None):
            method(*arguments)
        self.tutor.saw(action)

    # Output

    def draw(self, width: int, height: int) -> list[Row]:
        self.size = width, height
        if width < LEAST[0] or height < LEAST[1]:
            return chrome.too_small(LEAST, width, height)
        rows = self.screen_rows()
        if dialog := self.desk.dialog:
            box = dialog.draw(width, height - 2)
            rows = [[Span(text_of(row), "faint")] for row in rows]  # dimmed, and with no clicks
            top = 1 + (height - 2 - len(box)) // 6 * (height > 30)
            rows = overlay(rows, box, (width - width_of(box[0])) // 2, top)
            rows[-1] = chrome.footer([(keys, label, None) for keys, label in dialog.hints], [], width)
        if self.desk.notice:
            lines = chrome.message(self.desk.notice, width)
            rows[-len(lines) :] = lines
        self._rows = rows
        return rows

    def screen_rows(self) -> list[Row]:
        """The screen without dialogs and messages."""
        (width, height), page = map(max, self.size, LEAST), self.screens.current
        lesson = self.tutor.draw(width, height - 16)
        body = page.draw(width, height - 2 - len(lesson))

        def hints(entries: Footer) -> list[chrome.Hint]:
            return [(*hint(page.name, actions, label), self._click_for(actions)) for actions, label in entries.items()]

        footer = chrome.footer(hints(page.footer()), hints({"help": "help", "quit": "quit"}), width)
        offer = [Span("  L lessons", "good", self.do_lessons)] * self._offers_lessons
        return [chrome.header(self.screens, self.do_models, offer, width), *body, *lesson, footer]

    def _click_for(self, actions: str) -> Callable[[], object]:
        fitting = [key.action for key in keys_on(self.screens.current.name) if key.action.startswith(actions)]
        return partial(self.act, fitting[0]) if len(fitting) == 1 else tuple

    # Keeping the experiment

    def _save_soon(self) -> None:
        if not self._unsaved:
            self.desk.later("save", SAVE_SECONDS, self._save)
        self._unsaved = True

    def _save(self) -> None:
        self._unsaved = False
        view = {"screen": self.screens.current.name, "cursor": self.screens.lab.choices.cursor, "theme": self.theme}
        try:
            self._file.save(self.session.experiment, view)
        except LabError as error:
            if self._can_save:
                self._can_save = False
                raise LabError(f"{error} All else works, but --resume will not find this session.") from error

    def _restore(self, view: dict[str, Any]) -> None:
        self.theme = view["theme"] if view.get("theme") in THEMES else self.theme
        if isinstance(view.get("cursor"), int):
            self.screens.lab.place_cursor(view["cursor"])
        if view.get("screen") in tuple(self.screens.pages):
            self.screens.show(view["screen"])

    def shut(self) -> None:
        with suppress(LabError, OSError):
            if self._unsaved or self._file.path.exists():
                self._save()
                self._file.clear_others()
        self.screens.train.shut()
        self.desk.shut()

    # Actions that work on every screen

    def do_screen(self, direction: str) -> None:
        names = list(self.screens.pages)
        self.screens.show(names[(names.index(self.screens.current.name) + int(direction)) % len(names)])

    def do_models(self) -> None:
        self.desk.open(model_chooser("Models", self.session.model.address, self.session.open_model))

    def do_checkpoint(self, direction: str) -> None:
        self.session.open_checkpoint(self.session.checkpoint_away(int(direction)))

    def do_undo(self) -> None:
        self.session.undo()

    def do_redo(self) -> None:
        self.session.redo()

    def do_sessions(self) -> None:
        def reopen(stored: saved.Stored) -> None:
            self.session.with_model(
                stored.address, lambda model: self.screens.open_in_lab(self.session.rebuild(stored, model))
            )

        options = []
        for path in saved.session_files():
            with suppress(LabError):
                stored, _ = saved.read(path)
                options.append(
                    Option(excerpt(stored.fields["prompt"]), partial(reopen, stored), stored.fields["model"])
                )
        if not options:
            raise LabError("No session has been saved yet.")
        self.desk.open(Chooser("Earlier sessions, newest first", options))

    def do_lessons(self) -> None:
        self.desk.open(self.tutor.chooser())

    def do_export(self) -> None:
        self.desk.open(export_dialog(self.screens, self.screen_rows(), self.theme))

    def do_command(self) -> None:
        self.desk.open(command_dialog(self.screens, self.host.copy))

    def do_theme(self) -> None:
        self.theme = THEMES[1 - THEMES.index(self.theme)]

    def do_repaint(self) -> None:
        self.host.repaint()

    def do_help(self) -> None:
        name = self.screens.current.name
        self.desk.open(Reader(f"Keys of the {name} screen", partial(chrome.help_rows, name), widest=150))

    def do_palette(self) -> None:
        keys = sorted(keys_on(self.screens.current.name), key=lambda key: key in GROUPS["Move"])
        options = [Option(key.does, partial(self.act, key.action), key.shown) for key in keys]
        options += [Option(f"go to the {name} screen", partial(self.screens.show, name)) for name in self.screens.pages]
        self.desk.open(Chooser("Actions", options, advice="type a word"))

    def do_quit(self) -> None:
        self.host.quit()
