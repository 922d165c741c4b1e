"""From the terminal's bytes to Textual's events, so that nothing but a key is ever taken for one.

Textual's parser types out any sequence that it does not know, ends a paste at an escape sequence inside it, and waits
for ever for a paste's end. So the bytes are cut up here, and it is given one whole sequence at a time.
"""

import re

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

ESCAPE = b"\x1b"
PASTE_START = b"\x1b[200~"
PASTE_END = b"\x1b[201~"
ESCAPE_SECONDS = 0.05  # after so long, an ESC with nothing behind it is the key
PATIENCE_SECONDS = 1.5  # for the rest of a sequence or of a paste
PASTE_PROGRESS = 160  # bytes that show that a paste is still coming. Nobody types so many in that time

UNFINISHED = re.compile(
    rb"""\x1b (\[M.{0,2} | \[[0-?]*[ -/]* | O)?
       | [\xc2-\xdf] | [\xe0-\xef][\x80-\xbf]? | [\xf0-\xf4][\x80-\xbf]{0,2}""",
    re.VERBOSE | re.DOTALL,
)
PIECE = re.compile(
    rb"""\x1b (\[M... | \[[0-?]*[ -/]*[@-~]? | O[@-~] | [^\x1b])?
       | [\xc2-\xf4][\x80-\xbf]{0,3} | .""",
    re.VERBOSE | re.DOTALL,
)
MODIFIER_KEY = re.compile(r"(left|right)_(shift|control|alt|super|hyper|meta)|iso_level\d_shift|(caps|num|scroll)_lock")


class InputReader:
    def __init__(self) -> None:
        self._unread = b""
        self._pasted: bytearray | None = None  # while a paste is under way
        self._progress = 0  # the paste's length when the deadline was last put off
        self._deadline = 0.0

    def feed(self, data: bytes, now: float) -> list[Message]:
        """The events that are complete. Call it without data too, so that it can give up waiting."""
        messages = self._give_up() if now >= self._deadline else []
        self._unread += data
        while data and self._unread:
            if self._pasted is not None:
                messages += self._read_paste(self._pasted, now)
            elif (end := self._unread.find(PASTE_END)) > 0 and PASTE_START not in self._unread[:end]:
                self._pasted = bytearray()  # the late rest of a paste that was given up on
            elif UNFINISHED.fullmatch(self._unread):
                self._deadline = now + (ESCAPE_SECONDS if self._unread == ESCAPE else PATIENCE_SECONDS)
                break
            else:
                messages += self._read_piece(now)
        return messages

    def _read_piece(self, now: float) -> list[Message]:
        match = PIECE.match(self._unread)
        assert match
        self._unread = self._unread[match.end() :]
        if match[0] == PASTE_START:
            self._pasted = bytearray()
            self._progress = 0
            self._deadline = now + PATIENCE_SECONDS
            return []
        return _events_of(match[0])

    def _read_paste(self, pasted: bytearray, now: float) -> list[Message]:
        searched = max(len(pasted) - len(PASTE_END), 0)
        pasted += self._unread
        self._unread = b""
        if (end := pasted.find(PASTE_END, searched)) >= 0:
            self._pasted = None
            self._unread = bytes(pasted[end + len(PASTE_END) :])
            return [_paste(pasted[:end])]
        if len(pasted) - self._progress >= PASTE_PROGRESS:
            self._progress = len(pasted)
            self._deadline = now + PATIENCE_SECONDS
        return []

    def _give_up(self) -> list[Message]:
        pasted, unread = self._pasted, self._unread
        self._pasted, self._unread = None, b""
        if pasted is None:
            return _events_of(unread) if unread == ESCAPE else []
        begun = next((PASTE_END[:size] for size in range(5, 0, -1) if pasted.endswith(PASTE_END[:size])), b"")
        self._unread = begun  # the rest of the end marker may yet come
        self._deadline += PATIENCE_SECONDS
        return [_paste(pasted.removesuffix(begun))]


def _paste(data: bytearray) -> Message:
    return events.Paste(data.decode(errors="replace"))


def _events_of(piece: bytes) -> list[Message]:
    if piece == ESCAPE:
        return [events.Key("escape", "\x1b")]
    text = _from_x10(piece) if piece.startswith(b"\x1b[M") else piece.decode(errors="ignore")
    messages = XTermParser().feed(text) if text else ()
    # Under kitty's protocol, a press of Shift alone is reported too.
    return [each for each in messages if not (isinstance(each, events.Key) and MODIFIER_KEY.search(each.key))]


def _from_x10(piece: bytes) -> str:
    """A mouse report in the oldest form, as tmux sends after a reattach, in the form that Textual reads."""
    button, x, y = (byte - 32 for byte in piece[3:].ljust(3))
    is_release = button & 0b1100011 == 3
    return f"\x1b[<0;{x};{y}m" if is_release else f"\x1b[<{button};{x};{y}M"
