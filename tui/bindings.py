"""The table of keys as Textual's bindings."""

from collections.abc import Mapping

from textual import events
from textual.binding import Binding, BindingType
from textual.keys import key_to_character

from .keys import RUSSIAN, SIGNS, action_for, keys_on

ALWAYS_SHOWN = {"d": "describe", "?": "help", "q": "quit"}


def pane_bindings(screen: str, hints: Mapping[str, str]) -> list[BindingType]:
    """`hints` gives keys, separated by spaces, their word in the footer. With no word they are bound, but not shown."""
    bindings: list[BindingType] = []
    for keys, word in hints.items():
        for index, key in enumerate(keys.split()):
            action = action_for(key, screen)
            is_shown = bool(word) and index == 0
            assert action, f"{key} is no key of the {screen} screen"
            bindings.append(Binding(key, action, word, is_shown, _together(keys.split())))
    return bindings


def screen_bindings(screen: str, hints: Mapping[str, str]) -> list[BindingType]:
    """All of a screen's keys. Its hints follow those of the focused pane."""
    hints = {**hints, **ALWAYS_SHOWN}
    hinted = " ".join(hints).split()
    others = [key for entry in keys_on(screen) for key in entry.keys.split() if key not in hinted]
    return pane_bindings(screen, hints | dict.fromkeys(others, ""))


def _together(keys: list[str]) -> str:
    signs = [SIGNS.get(key, key) for key in keys]
    if len(signs) > 3 and signs[0].isdigit():
        return f"{signs[0]}-{signs[-1]}"
    return ("/" if all(map(str.isalnum, signs)) else "").join(signs)


def key_event(key: str) -> events.Key:
    """Textual has names such as question_mark for what the table writes as ?."""
    (binding,) = Binding.make_bindings([Binding(key, "")])
    return events.Key(binding.key, key_to_character(binding.key))


def on_latin_layout(event: events.Key, is_typing: bool) -> events.Key:
    """The key in the same place. In a text box, letters stay as they are."""
    modifiers, plus, letter = event.key.rpartition("+")
    if plus and letter in RUSSIAN:
        return events.Key(f"{modifiers}+{RUSSIAN[letter]}", None)
    if event.character in RUSSIAN and not is_typing:
        return key_event(RUSSIAN[event.character])
    return event
