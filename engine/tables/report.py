"""What a reader tells the user: everything that it left out, joined or had to assume."""

from collections.abc import Iterable

LISTED = 8


def listed(items: Iterable[object]) -> str:
    texts = [str(item) for item in items]
    more = f" and {len(texts) - LISTED:,} more" if len(texts) > LISTED else ""
    return ", ".join(texts[:LISTED]) + more


class Report:
    def __init__(self) -> None:
        self._lines: dict[str, dict[int, None]] = {}  # by remark; the dicts serve as ordered sets
        self._unused: dict[str, None] = {}

    def note(self, remark: str, line: int | None = None) -> None:
        lines = self._lines.setdefault(remark, {})
        if line is not None:
            lines[line] = None

    def unused(self, name: str) -> None:
        """A column or a field that holds something, and is not used."""
        self._unused[name] = None

    def sentences(self) -> tuple[str, ...]:
        sentences = []
        for remark, lines in self._lines.items():
            noun = "line" if len(lines) == 1 else "lines"
            sentences.append(f"{remark}: {noun} {listed(lines)}." if lines else remark)
        if self._unused:
            sentences.append(f"Not used: {listed(self._unused)}.")
        return tuple(sentences)
