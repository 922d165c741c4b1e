"""What each ink looks like: in 256 colours, dark and light, in 16, and with none.

Heat runs from blue to yellow (on white, to dark orange), which colour-blind eyes can follow. Glyphs carry every
meaning too: a heat map's cell is a hatching glyph, which 256 colours draw in its own background and so make solid.
"""

from collections.abc import Iterable
from functools import lru_cache

from rich.color import Color
from rich.style import Style

LEVELS = 8
SERIES = 6
BLACK, WHITE = 16, 231  # among the 256
THEMES = ("dark", "light")  # those that a user can choose. A terminal with fewer colours gets "basic" or "none"

ROLE_INKS = {"system": "series3", "user": "accent", "assistant": "good", "tool": "series1"}  # in a conversation

_ROLES = ("paper", "text", "soft", "dim", "faint", "line", "band", "accent", "mark", "bad", "good")
ROLE_COLOURS = {
    "dark": dict(zip(_ROLES, (234, 254, 250, 246, 243, 239, 237, 75, 221, 209, 79), strict=True)),
    "light": dict(zip(_ROLES, (231, 234, 238, 242, 245, 249, 254, 25, 130, 160, 29), strict=True)),
}
_SCALES = {
    "dark": {
        "heat": (61, 68, 74, 80, 115, 150, 186, 222),
        "tint": (236, 237, 24, 24, 25, 26, 27),
        "doubt": (230, 229, 222, 216, 215, 209, 203),
        "series": (75, 215, 79, 176, 228, 147),
        "area": (25, 130, 29, 90, 100, 61),
        "cell": (235, 237, 24, 31, 37, 78, 149, 227),
        "plus": (235, 237, 24, 25, 32, 39, 81, 159),
        "minus": (235, 237, 94, 130, 166, 208, 215, 223),
    },
    "light": {
        "heat": (103, 67, 32, 26, 61, 97, 131, 166),
        "tint": (255, 195, 189, 153, 153, 117, 75),
        "doubt": (58, 94, 94, 130, 130, 166, 160),
        "series": (26, 166, 29, 127, 100, 61),
        "area": (153, 223, 158, 219, 187, 189),
        "cell": (255, 195, 153, 117, 75, 32, 25, 18),
        "plus": (255, 195, 153, 117, 75, 33, 26, 19),
        "minus": (255, 230, 223, 216, 215, 208, 166, 130),
    },
}
_PLAIN = {"bold": "bold", "under": "underline", "struck": "strike", "cursor": "bold reverse", "tab": "bold reverse"}


def _numbered(name: str, styles: Iterable[str]) -> dict[str, str]:
    return {f"{name}{index}": style for index, style in enumerate(styles)}


def _legible_on(theme: str, scale: str) -> list[str]:
    """Text on each colour of a heat map: faint on the lowest two, and then black or white."""

    def is_bright(number: int) -> bool:
        red, green, blue = Color.from_ansi(number).get_truecolor()
        return 0.3 * red + 0.6 * green + 0.1 * blue > 120

    styles = []
    for level, ground in enumerate(_SCALES[theme][scale]):
        text = BLACK if is_bright(ground) else WHITE
        if level < 2:
            text = ROLE_COLOURS[theme]["dim"]
        styles.append(f"color({text}) on color({ground})")
    return styles


def _in_256_colours(theme: str) -> dict[str, str]:
    role = {name: f"color({number})" for name, number in ROLE_COLOURS[theme].items()}
    scale = {name: [f"color({number})" for number in numbers] for name, numbers in _SCALES[theme].items()}
    return {
        **_PLAIN,
        **role,
        "": f"{role['text']} on {role['paper']}",
        "band": f"on {role['band']}",
        "cursor": f"bold {role['paper']} on {role['mark']}",
        "tab": f"bold {role['paper']} on {role['accent']}",
        "target": f"bold underline {role['text']} on {scale['tint'][-2]}",
        **_numbered("heat", scale["heat"]),
        **_numbered("tint", ["none", *(f"{role['text']} on {colour}" for colour in scale["tint"])]),
        **_numbered("doubt", ["none", *scale["doubt"]]),
        **_numbered("series", scale["series"]),
        **_numbered("area", scale["area"]),
        **_numbered("on-area", [f"on {colour}" for colour in scale["area"]]),
        **_numbered("cell", [f"{colour} on {colour}" for colour in scale["cell"]]),
        **_numbered("plus", [f"{colour} on {colour}" for colour in scale["plus"]]),
        **_numbered("minus", [f"{role['paper']} on {colour}" for colour in scale["minus"]]),
        **_numbered("figure-cell", _legible_on(theme, "cell")),
        **_numbered("figure-plus", _legible_on(theme, "plus")),
        **_numbered("figure-minus", _legible_on(theme, "minus")),
    }


_BASIC_HEAT = ["none", "cyan", "cyan", "green", "green", "yellow", "yellow", "yellow"]
_BASIC_SERIES = ["cyan", "yellow", "green", "magenta", "red", "blue"]
PALETTES = {
    **{theme: _in_256_colours(theme) for theme in THEMES},
    "basic": _PLAIN | {
        # No grey: terminals with eight colours, and some themes, show it as the background.
        "band": "bold", "accent": "cyan", "mark": "yellow", "bad": "red", "good": "green",
        "target": "bold underline white on blue",
        **_numbered("heat", _BASIC_HEAT),
        **_numbered("cell", _BASIC_HEAT),
        **_numbered("tint", ["none"] * 2 + ["underline"] * 2 + ["white on blue"] * 2 + ["black on cyan"] * 2),
        **_numbered("doubt", ["none"] * 2 + ["yellow"] * 3 + ["red"] * 3),
        **_numbered("series", _BASIC_SERIES),
        **_numbered("area", _BASIC_SERIES),
        **_numbered("plus", ["none"] + ["cyan"] * 7),
        **_numbered("minus", ["none"] + ["yellow"] * 7),
    },
    "none": _PLAIN | {
        "band": "bold", "mark": "bold", "bad": "bold", "target": "bold underline",
        **_numbered("tint", ["none"] * 2 + ["underline"] * 3 + ["bold underline"] * 3),
        **_numbered("doubt", ["none"] * 3 + ["bold"] * 5),
    },
}  # fmt: skip


@lru_cache(maxsize=2048)
def style_of(ink: str, palette: str, on_paper: bool = True) -> Style:
    """An ink is one or more names separated by spaces, the later on top."""
    names = ["" if on_paper else "nothing", *ink.split()]
    return Style.combine(Style.parse(PALETTES[palette].get(name, "none")) for name in names)


def level(fraction: float) -> int:
    return max(0, min(int(fraction * LEVELS), LEVELS - 1))


def heat(fraction: float) -> str:
    return f"heat{level(fraction)}"


def tint(fraction: float) -> str:
    return f"tint{level(fraction)}"


def doubt(fraction: float) -> str:
    return f"doubt{level(fraction)}"


def series(index: int) -> str:
    return f"series{index % SERIES}"


def sign_ink(value: float) -> str:
    return series(1 if value < 0 else 0)
