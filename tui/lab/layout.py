"""Where the Lab's panes go at each size of terminal."""

from ...engine.models.model import Model
from ..knobs import LINES
from ..page import is_roomy
from .view import FEW_HEADS

Stack = tuple[int, list[tuple[str, int]]]  # a width, and panes from the top down with their heights
Band = list[Stack]  # side by side


def _roomy(model: Model, width: int, height: int, lines: int) -> list[Band]:
    side, many = min(max(44, width * 3 // 10), 64), len(model.heads) > FEW_HEADS
    stream = max(9 if model.unit == "token" else 7, min(lines + 4, height // 3))
    rest = height - stream
    if not model.heads:
        left = [("stream", stream), ("strips", rest // 3), ("bars", rest - rest // 3)]
        return [[(width - side, left), (side, [("heads", 4), ("knobs", height - 4)])]]
    strips = 11 if many or rest < 38 else 15
    gaze = 0 if rest - strips < 19 else 11 if rest - strips >= 24 else 7
    left = [("stream", stream), ("strips", strips), ("gaze", gaze), ("bars", rest - strips - gaze)]
    heads = min(model.heads_per_layer + 6, height - 16) if many else len(model.heads) + 2
    knobs = max(min(12, height - heads - 9), min(len(LINES) + 2, height - heads - max(model.layers + 4, 13)))
    return [[(width - side, left), (side, [("heads", heads), ("knobs", knobs), ("lens", height - heads - knobs)])]]


def _compact(model: Model, width: int, height: int, lines: int, focus: str, spotlight: str) -> list[Band]:
    """A pane that needs more room gets it while it has the focus."""
    many = len(model.heads) > FEW_HEADS
    stream = 5 + max(0, min(lines - 2, (height - 22) // 2 + (model.unit == "token" and height >= 22)))
    if focus == "stream":
        stream = max(stream, min(lines + 3, height - 8))
    rest = height - stream
    strips = 7 if rest >= 15 or spotlight == "strips" else 0
    strips += 4 * (rest >= 25)
    strips = rest if rest - strips < 4 else strips  # no room is left for the bars
    tall = focus if focus in ("knobs", "lens") or (focus == "heads" and many) else ""
    if tall:
        side = 38
        lower = [(width - side, [("strips", strips), ("bars", rest - strips)]), (side, [(tall, rest)])]
        return [[(width, [("stream", stream)])], lower]
    side, rest = 28 if width < 100 else 36, rest - strips
    heads = 6 if rest >= 14 or (focus == "heads" and rest >= 9) else 4
    right = [("heads", heads), ("knobs", rest - heads)] if rest > 6 else [("heads", rest)]
    return [[(width, [("stream", stream), ("strips", strips)])], [(width - side, [("bars", rest)]), (side, right)]]


def arrange(model: Model, width: int, height: int, lines: int, focus: str, zoom: str, spotlight: str) -> list[Band]:
    """`lines` is how many the text would fill."""
    if zoom:
        stream = max(5, min(lines + 3, height // 4))
        return [[(width, [("stream", stream), (zoom, height - stream)])]]
    if is_roomy(width, height):
        return _roomy(model, width, height, lines)
    return _compact(model, width, height, lines, focus, spotlight)
