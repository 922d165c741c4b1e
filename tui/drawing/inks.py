"""What each ink looks like: in 256 colours, dark and light, in 16, and with none.

Heat runs from blue to yellow (on white, to dark orange), which colour-blind eyes can follow. Glyphs carry
every meaning too.
"""

from functools import lru_cache

from rich.style import Style

LEVELS = 8
SERIES = 6
THEMES = ("dark", "light")


def _numbered(name: str, styles: list[str]) -> dict[str, str]:
    return {f"{name}{index}": style for index, style in enumerate(styles)}


def _indexed(
    roles: dict[str, int], heat: list[int], tint: list[int], doubt: list[int], series: list[int]
) -> dict[str, str]:
    colour = {role: f"color({number})" for role, number in roles.items()}
    return {
        **colour,
        "": f"{colour['text']} on {colour['paper']}",
        "band": f"on {colour['band']}",
        "cursor": f"bold {colour['paper']} on {colour['mark']}",
        "tab": f"bold {colour['paper']} on {colour['accent']}",
        **_numbered("heat", [f"color({number})" for number in heat]),
        **_numbered("tint", ["none", *(f"{colour['text']} on color({number})" for number in tint)]),
        **_numbered("doubt", ["none", *(f"color({number})" for number in doubt)]),
        **_numbered("series", [f"color({number})" for number in series]),
    }


_ROLES = ("paper", "text", "soft", "dim", "faint", "line", "band", "accent", "mark", "bad", "good")
_PLAIN = {"bold": "bold", "under": "underline", "cursor": "bold reverse", "tab": "bold reverse"}
PALETTES = {
    "dark": _PLAIN | _indexed(
        dict(zip(_ROLES, (234, 254, 250, 246, 243, 239, 237, 75, 221, 209, 79), strict=True)),
        heat=[61, 68, 74, 80, 115, 150, 186, 222],
        tint=[236, 237, 24, 24, 25, 26, 27],
        doubt=[230, 229, 222, 216, 215, 209, 203],
        series=[75, 215, 79, 176, 228, 147],
    ),
    "light": _PLAIN | _indexed(
        dict(zip(_ROLES, (231, 234, 238, 242, 245, 249, 254, 25, 130, 160, 29), strict=True)),
        heat=[103, 67, 32, 26, 61, 97, 131, 166],
        tint=[255, 195, 189, 153, 153, 117, 75],
        doubt=[58, 94, 94, 130, 130, 166, 160],
        series=[26, 166, 29, 127, 100, 61],
    ),
    "basic": _PLAIN | {
        # No grey: terminals with eight colours, and some themes, show it as the background.
        "band": "bold", "accent": "cyan", "mark": "yellow", "bad": "red", "good": "green",
        **_numbered("heat", ["none", "cyan", "cyan", "green", "green", "yellow", "yellow", "yellow"]),
        **_numbered("tint", ["none"] * 2 + ["underline"] * 2 + ["white on blue"] * 2 + ["black on cyan"] * 2),
        **_numbered("doubt", ["none"] * 2 + ["yellow"] * 3 + ["red"] * 3),
        **_numbered("series", ["cyan", "yellow", "green", "magenta", "red", "blue"]),
    },
    "none": _PLAIN | {
        "band": "bold", "mark": "bold", "bad": "bold",
        **_numbered("tint", ["none"] * 2 + ["underline"] * 3 + ["bold underline"] * 3),
        **_numbered("doubt", ["none"] * 3 + ["bold"] * 5),
    },
}  # fmt: skip


@lru_cache(maxsize=2048)
def style_of(ink: str, palette: str) -> Style:
    """An ink is one or more names apart by spaces, the later on top."""
    styles = PALETTES[palette]
    return Style.combine(Style.parse(styles.get(name, "none")) for name in ("", *ink.split()))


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
