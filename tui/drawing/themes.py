"""The inks as Textual themes, so that its own widgets and `app.tcss` match the panes."""

from rich.color import Color
from textual.theme import Theme

from .inks import ROLE_COLOURS

_BASIC_ROLES = {"accent": "ansi_cyan", "mark": "ansi_yellow", "bad": "ansi_red", "good": "ansi_green"}


def theme_for(palette: str) -> Theme:
    if palette in ROLE_COLOURS:
        roles = {role: Color.from_ansi(number).get_truecolor().hex for role, number in ROLE_COLOURS[palette].items()}
        marking = {"chosen-style": "bold", "caret-style": "none", "key-style": "none"}
        marking |= {"caret": roles["mark"], "on-caret": roles["paper"], "selection": f"{roles['accent']} 40%"}
    else:  # the terminal's own colours, so whatever must stand out needs a style
        roles = dict.fromkeys(ROLE_COLOURS["dark"], "ansi_default") | (_BASIC_ROLES if palette == "basic" else {})
        marking = {"chosen-style": "bold underline", "caret-style": "reverse", "key-style": "bold"}
        marking |= dict.fromkeys(("caret", "on-caret", "selection"), "ansi_default")
    variables = {role: roles[role] for role in ("soft", "dim", "faint", "line", "band")} | marking
    variables |= {"ansi-background": roles["paper"], "ansi-foreground": roles["text"]}
    return Theme(
        palette,
        primary=roles["accent"],
        accent=roles["accent"],
        warning=roles["mark"],
        error=roles["bad"],
        success=roles["good"],
        foreground=roles["text"],
        background=roles["paper"],
        surface=roles["paper"],
        panel=roles["paper"],
        dark=palette != "light",
        variables=variables,
        ansi=palette not in ROLE_COLOURS,
    )
