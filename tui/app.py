"""The Textual app: a mode for each screen, and the actions that work on all of them."""

from functools import partial
from importlib import import_module
from typing import ClassVar

from rich.color import ColorSystem
from textual import events

from .bindings import key_event, on_latin_layout
from .drawing.inks import THEMES
from .drawing.themes import theme_for
from .keys import SCREENS, Key, action_for
from .screens.tab import Tab
from .shell import Shell
from .state.workbench import Opening, Workbench
from .terminal.ordered_input import is_text_box

MOUSE_EVENTS = (events.MouseDown, events.MouseScrollUp, events.MouseScrollDown)


class LabApp(Shell):
    CSS_PATH = "app.tcss"
    DEFAULT_MODE: ClassVar[str] = "Lab"
    ENABLE_COMMAND_PALETTE = False  # or it would bind its key in dialogs too

    def __init__(self, opening: Opening, theme: str | None = None, ascii_only: bool = False) -> None:
        super().__init__(ascii_only)
        self._opening: Opening | None = opening
        saved_theme = opening.view.get("theme")
        self._first_theme = theme or (saved_theme if saved_theme in THEMES else THEMES[0])
        self.start_in_theme(self._palette_for(self._first_theme))
        self._is_acting = False  # on a key that a lesson has not seen yet
        for name in SCREENS:
            self.add_mode(name, partial(self._make_screen, name))

    def _make_screen(self, name: str) -> Tab:
        module = import_module(f".screens.{name.lower()}", __package__)
        screen: Tab = getattr(module, f"{name}Screen")(self.workbench)
        return screen

    @property
    def tab(self) -> Tab:
        """The screen, under any dialogs."""
        tab = self.screen_stack[0]
        assert isinstance(tab, Tab)
        return tab

    # Beginning and end

    def on_load(self) -> None:
        assert self._opening
        self.workbench = Workbench(self._opening, self, self._first_theme)

    def on_mount(self) -> None:
        opening, self._opening = self._opening, None  # or its model would stay in memory for good
        assert opening
        if opening.view.get("screen") in SCREENS:
            self.show(opening.view["screen"], str(opening.view.get("pane", "")))
        if opening.notice:
            self.say(opening.notice, is_error=True)
        if opening.lesson:
            from .lessons.tutor import begin

            self.attempt(partial(begin, self.workbench, opening.lesson))

    def on_unmount(self) -> None:
        self.workbench.shut()
        self.compute.close()

    def _palette_for(self, theme: str) -> str:
        """The name of the Textual theme that this terminal can show."""
        palette = {ColorSystem.EIGHT_BIT: theme, ColorSystem.STANDARD: "basic", None: "none"}[self.colours]
        self.register_theme(theme_for(palette))
        return palette

    # Input and updates

    async def take_input(self, event: events.Event) -> None:
        pressed, tutor = "", self.workbench.tutor
        if isinstance(event, (events.Key, events.Paste, *MOUSE_EVENTS)):
            self._interrupt()
        if isinstance(event, events.Key):
            event = on_latin_layout(event, is_text_box(self.focused))
            if self.screen is self.tab:
                pressed = (event.character or "") if event.is_printable and event.key != "space" else event.key
        if self._is_taken_by_a_note(pressed):
            self.changed()
            await self.come_to_rest()
        elif tutor and (action := action_for(pressed, self.workbench.screen)):
            self._is_acting = True
            await super().take_input(event)
            self._is_acting = False
            self.attempt(partial(tutor.saw, action))
            await self.come_to_rest()
        else:
            await super().take_input(event)

    def _is_taken_by_a_note(self, key: str) -> bool:
        """The description and the lesson have no focus, and yet a few keys are theirs."""
        workbench = self.workbench
        if workbench.explains:
            workbench.explains = not (key == "escape" and self.tab.chosen == self.tab.main)
            return not workbench.explains
        if not (tutor := workbench.tutor):
            return False
        try:
            if key:  # it may change the screen, or end the step
                tutor.record(self.tab.frame_of_panes)
            return tutor.take(key)
        except Exception as error:
            self.fail(error)
            return True

    def _interrupt(self) -> None:
        self.clear_message()
        self.tab.interrupt()

    def update(self) -> None:
        if not self.screen_stack:
            return
        self.tab.update_panes()
        if self.workbench.tutor and self.screen is self.tab and not self._is_acting:
            self.workbench.tutor.observe()
            self.tab.update_panes()

    def show(self, screen: str, pane: str = "") -> None:
        if screen != self.workbench.screen:
            self.tab.leave()
            self.workbench.screen = screen
            self.switch_mode(screen)
        if pane:
            self.tab.choose(pane)
        self.changed()

    async def perform(self, key: Key) -> None:
        """An entry of the palette acts as its key does, so that a lesson sees it too."""
        if key.keys:
            self.press_next(key_event(key.keys.split()[0]))
        else:
            await self.run_action(key.action, self.tab)

    # Actions that work on every screen

    def action_show(self, screen: str) -> None:
        self.show(screen)

    def action_next_screen(self, by: int) -> None:
        self.show(SCREENS[(SCREENS.index(self.workbench.screen) + by) % len(SCREENS)])

    def action_models(self) -> None:
        from .modals.models import model_chooser

        session = self.workbench.session
        self.push_screen(model_chooser("Models", session.model.address, session.open_model))

    def action_checkpoint(self, by: int) -> None:
        self.workbench.session.step_checkpoint(by)

    def action_undo(self) -> None:
        self.workbench.session.undo()

    def action_redo(self) -> None:
        self.workbench.session.redo()

    def action_sessions(self) -> None:
        from .modals.models import session_chooser

        self.push_screen(session_chooser(self.workbench))

    def action_lessons(self) -> None:
        from .modals.lessons import lesson_chooser

        self.workbench.offers_lessons = False
        self.push_screen(lesson_chooser(self.workbench))

    def action_export(self) -> None:
        from .modals.export import export_dialog

        self.push_screen(export_dialog(self, self.tab.report(), self.finished_frame()))

    def action_command(self) -> None:
        from .modals.export import CommandReader

        self.copy_to_clipboard(command := " && ".join(each.text() for each in self.tab.commands()))
        self.push_screen(CommandReader(command, self.tab.command_of_pane()))

    def action_other_theme(self) -> None:
        self.workbench.theme = THEMES[1 - THEMES.index(self.workbench.theme)]
        self.theme = self._palette_for(self.workbench.theme)

    def action_help(self) -> None:
        from .modals.help import help_dialog

        self.push_screen(help_dialog(self.workbench.screen, self.tab.ABOUT))

    def action_glossary(self, terms: list[str] | None = None) -> None:
        from .modals.help import glossary_dialog

        self.push_screen(glossary_dialog(terms))

    def action_command_palette(self) -> None:
        from .modals.palette import Palette

        self.push_screen(Palette())

    async def action_copy_or_quit(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard(text)
            self.screen.clear_selection()
            self.say("Sent to the clipboard, if your terminal allows that.")
        else:
            await self.action_quit()
