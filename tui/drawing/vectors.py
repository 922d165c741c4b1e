"""A vector as its numbers where they fit, and otherwise as a heat map of them."""

from ...engine.arrays import Floats
from .inks import sign_ink
from .marks import cell, spaced_bar
from .rows import Row, Span

NUMBER_WIDTH = 6


def numbers(vector: Floats) -> Row:
    def text(value: float) -> str:
        if abs(value) < 9.995:
            return f"{value:.2f}"
        return f"{value:.1f}" if abs(value) < 99.95 else f"{value:.0f}"

    return [Span(text(value).rjust(NUMBER_WIDTH), sign_ink(value)) for value in vector.tolist()]


def vector_row(vector: Floats, width: int, scale: float) -> Row:
    """Exactly so wide. A vector that is longer than that ends in an ellipsis."""
    if len(vector) * NUMBER_WIDTH <= width:
        row = numbers(vector)
    else:
        size = min(max(width // len(vector), 1), 2)
        shown = vector if len(vector) <= width else vector[: width - 1]
        fractions = (shown / max(scale, 1e-9)).clip(-1, 1)  # squared below: a cell's steps are made for small weights
        row = [cell(fraction * abs(fraction), size, signed=True) for fraction in fractions.tolist()]
        if len(shown) < len(vector):
            row.append(Span("…", "dim"))
    return [*row, Span(" " * (width - sum(span.width for span in row)))]


def signed_bar(value: float, scale: float, width: int) -> Row:
    """To the left of an axis if it is negative, and otherwise to the right."""
    half = max((width - 1) // 2, 0)
    cells = round(min(abs(value) / max(scale, 1e-9), 1) * half)
    before = "▇" * cells if value < 0 else ""
    after = spaced_bar(value / max(scale, 1e-9), half) if value > 0 else " " * half
    return [Span(before.rjust(half), "series1"), Span("│", "line"), Span(after, "series0")]
