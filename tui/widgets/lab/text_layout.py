"""Breaking a run's tokens into lines."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from rich.cells import cell_len, chop_cells

from ....engine.generation.run import Run
from ...text import reserving, visible

Line = list[tuple[int, str]]  # positions, each with its text
LONGEST_WORD = 16  # letters that are kept together


class TextLayout:
    """It keeps the last run's lines, and never keeps a run alive."""

    def __init__(self) -> None:
        self._pieces = WeakKeyDictionary[Run, list[str]]()
        self._lines = WeakKeyDictionary[Run, tuple[int, list[Line]]]()

    def pieces(self, run: Run) -> list[str]:
        """The text that each position adds."""
        if run not in self._pieces:
            model = run.experiment.model
            pieces = [*map(model.stream_decoder(()), run.prompt_ids), *(step.text for step in run.steps)]
            if run.stop == "end" and not pieces[-1]:
                pieces[-1] = model.label(run.ids[-1])
            self._pieces[run] = pieces
        return self._pieces[run]

    def lines(self, run: Run, width: int) -> list[Line]:
        width = max(width, 2)
        if run not in self._lines or self._lines[run][0] != width:
            pieces = self.pieces(run)
            self._lines[run] = width, _broken(pieces, width, markup_of(run), set(turn_starts(run, pieces)))
        return self._lines[run][1]


def markup_of(run: Run) -> set[int]:
    """The positions of the chat template's own tokens."""
    turns = run.experiment.encoded.turns
    return set(range(len(run.prompt_ids))).difference(*(turn.positions for turn in turns)) if turns else set()


def turn_starts(run: Run, pieces: list[str]) -> dict[int, str]:
    """Where each turn begins, its markup included, with its role. The one before ends with its line, or a token on."""
    turns, end = run.experiment.encoded.turns, 0
    starts: dict[int, str] = {}
    spans = [(turn.role, turn.positions) for turn in turns]
    if turns and run.experiment.prefill is None:
        spans.append(("assistant", range(len(run.prompt_ids), len(run.prompt_ids))))
    for role, positions in spans:
        closing = next((at + 1 for at in range(end, min(end + 2, positions.start)) if "\n" in pieces[at]), end + 1)
        starts[min(closing, positions.start) if starts else 0] = role
        end = positions.stop
    return starts


def _chunks(piece: str, attached: bool, width: int) -> Iterator[tuple[str, bool]]:
    """A token's visible text in parts that fit a line, each with whether a line ends after it."""
    *whole_lines, rest = piece.split("\n")
    for part in [f"{line}\n" for line in whole_lines] + [rest]:
        text = reserving(visible(part, attached))
        for chunk in chop_cells(text, width) if len(text) > width // 2 else [text]:
            yield chunk, part.endswith("\n") and chunk.endswith("↵")


def _broken(pieces: list[str], width: int, markup: set[int], starts: set[int]) -> list[Line]:
    """A turn begins a line. The markup that closes it stays on its last line, even if it is then cut off."""
    lines: list[Line] = [[]]
    closing = {at for start in starts for at in (start - 2, start - 1) if at in markup and at not in starts}
    used, has_ended = 0, False
    for position, piece in enumerate(pieces):
        if position in starts and used:
            has_ended = True
        if piece == " ":  # the next word is spelt in letters, and may not fit
            word = "".join(pieces[position + 1 : position + LONGEST_WORD]).partition(" ")[0]
            has_ended = has_ended or used + len(word) >= width
        for chunk, ends_line in _chunks(piece, used > 0 and not has_ended, width):
            # Blank lines would use up a small pane, so their signs join the line above.
            is_blank = not chunk or (chunk == "↵" and used < width)
            if (has_ended or used + cell_len(chunk) > width) and not is_blank and position not in closing:
                lines.append([])
                used, has_ended = 0, False
            lines[-1].append((position, chunk))
            used += cell_len(chunk)
            if ends_line and position not in markup:
                has_ended = True
    return [line for line in lines if any(text for _, text in line)] or [[]]
