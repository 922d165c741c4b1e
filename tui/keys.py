"""Every key, once. The bindings, the footer, the help, the palette and the manual all come from here."""

from dataclasses import dataclass

ALL = ("Lab", "Sampler", "Studies", "Train")
LAB, SAMPLER, STUDIES, TRAIN = ((name,) for name in ALL)
KNOBS = (*LAB, *SAMPLER)


@dataclass(frozen=True)
class Key:
    keys: str  # alternatives, apart by spaces; "" for what only the palette offers
    action: str  # the screen's or the app's `do_` method, and its arguments
    does: str
    screens: tuple[str, ...] = ALL

    @property
    def shown(self) -> str:
        return " ".join(SIGNS.get(key, key) for key in self.keys.split())


SIGNS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}
GROUPS = {
    "Move": (
        Key("left", "across -1", "step back, or lower the knob"),
        Key("right", "across 1", "step on, or raise the knob"),
        Key("up", "down -1", "choose the line above"),
        Key("down", "down 1", "choose the line below"),
        Key("pageup", "leap -10", "ten back"),
        Key("pagedown", "leap 10", "ten on"),
        Key("home", "edge -1", "to the start"),
        Key("end", "edge 1", "to the end"),
        Key("enter", "enter", "act on the line: force it, type it"),
        Key("space", "space", "switch it on or off; pause"),
        Key("tab", "focus 1", "next pane"),
        Key("shift+tab", "focus -1", "previous pane"),
        Key("escape", "back", "go back, or stop the work"),
    ),
    "Answer": (
        Key("r", "again", "again, with a new seed", KNOBS),
        Key("e", "edit", "edit the prompt", LAB),
        Key("n", "example 1", "next example prompt", KNOBS),
        Key("N", "example -1", "previous example prompt", KNOBS),
        Key("O", "prompt_file", "read the prompt from a file", LAB),
        Key("s", "stop", "stop writing, or continue", LAB),
        Key("x", "unforce", "release the forced tokens", LAB),
        Key("b", "switch bos", "start token on or off", LAB),
        Key("C", "switch chat", "chat template on or off", LAB),
        Key("j", "jump", "jump to a loop, a parting, a doubt", LAB),
        Key("w", "walk", "walk slowly through the answer", LAB),
    ),
    "Sampler": (
        Key("t", "turn temperature -1", "lower the temperature; 0 is greedy", KNOBS),
        Key("T", "turn temperature 1", "raise the temperature", KNOBS),
        Key("k", "turn top_k -1", "lower top-k", KNOBS),
        Key("K", "turn top_k 1", "raise top-k", KNOBS),
        Key("p", "turn top_p -1", "lower top-p", KNOBS),
        Key("P", "turn top_p 1", "raise top-p", KNOBS),
        Key("o", "turn order 1", "swap the order of the stages", KNOBS),
        Key("y", "presets", "choose a preset", KNOBS),
        Key("S", "type_sampler", "type exact sampler settings", KNOBS),
    ),
    "Heads": (
        Key("1", "row 0", "switch the head in row 1", LAB),
        Key("2", "row 1", "switch the head in row 2", LAB),
        Key("3", "row 2", "switch the head in row 3", LAB),
        Key("4", "row 3", "switch the head in row 4", LAB),
        Key("0", "all_on", "all heads on, and no edits", LAB),
        Key("h", "heads", "go to the heads, or their map", LAB),
        Key("H", "type_heads", "type the heads to switch off", LAB),
        Key("X", "layer", "switch the head's whole layer", LAB),
        Key("z", "ablate", "heads off by zero or by mean", LAB),
        Key("g", "cycle map", "what colours the head map", LAB),
    ),
    "Look": (
        Key("c", "cycle colour", "what colours the text", LAB),
        Key("a", "cycle measure", "what the strips measure", LAB),
        Key("f", "focus_span", "count ?↵, or drop the first token", LAB),
        Key("v", "zoom matrix", "one head's whole matrix", LAB),
        Key("i", "zoom tokens", "the exact tokens and ids", LAB),
        Key("l", "lens", "the logit lens", LAB),
    ),
    "Bench": (
        Key("e", "edit", "type your own logits", SAMPLER),
        Key("l", "take", "take the Lab's step, or the typed logits", SAMPLER),
        Key("1", "draws 1", "draw once", SAMPLER),
        Key("2", "draws 10", "draw 10 times", SAMPLER),
        Key("3", "draws 10000", "draw 10,000 times", SAMPLER),
        Key("4", "draws 100000", "draw 100,000 times", SAMPLER),
        Key("g", "grid", "the grid of settings by seeds", SAMPLER),
        Key("a", "add_setting", "add a row to the grid", SAMPLER),
        Key("x", "drop_setting", "remove a row from the grid", SAMPLER),
    ),
    "Studies": (Key("b", "beside", "set a second model beside, or remove it", STUDIES),),
    "Training": (
        Key("f", "file", "pick a file to learn from", TRAIN),
        Key("z", "size", "the size of the model", TRAIN),
        Key("s", "stop", "stop training, and open the model", TRAIN),
    ),
    "App": (
        Key("m", "models", "choose a model"),
        Key("<", "checkpoint -1", "an earlier checkpoint of the model"),
        Key(">", "checkpoint 1", "a later checkpoint of the model"),
        Key("u", "undo", "undo"),
        Key("U", "redo", "redo"),
        Key("[", "screen -1", "previous screen"),
        Key("]", "screen 1", "next screen"),
        Key("L", "lessons", "lessons"),
        Key("E", "export", "export: picture, text, JSON, CSV, HTML"),
        Key("Y", "command", "show and copy the command for this"),
        Key("", "sessions", "reopen an earlier session"),
        Key("", "theme", "dark or light theme"),
        Key("ctrl+l", "repaint", "draw the screen afresh"),
        Key("?", "help", "help"),
        Key("ctrl+p :", "palette", "the palette of all actions"),
        Key("q ctrl+c", "quit", "quit"),
    ),
}

# What the same keys send on a Russian layout.
RUSSIAN = dict(
    zip(
        "йцукенгшщзхъфывапролдячсмитьЙЦУКЕНГШЩЗФЫВАПРОЛДЯЧСМИТЬБЮЖ,",
        "qwertyuiop[]asdfghjklzxcvbnmQWERTYUIOPASDFGHJKLZXCVBNM<>:?",
        strict=True,
    )
)


def keys_on(screen: str) -> list[Key]:
    return [key for group in GROUPS.values() for key in group if screen in key.screens]


def key_name(pressed: str) -> str:
    return "space" if pressed == " " else RUSSIAN.get(pressed, pressed)


def action_for(pressed: str, screen: str) -> str | None:
    return next((key.action for key in keys_on(screen) if key_name(pressed) in key.keys.split()), None)


def hint(screen: str, actions: str, label: str) -> tuple[str, str]:
    """A footer entry for all the keys whose action begins with one of these, apart by commas."""
    keys = [key.shown.split()[0] for key in keys_on(screen) if key.action.startswith(tuple(actions.split(",")))]
    if len(keys) > 3 and keys[0].isdigit():
        return f"{keys[0]}-{keys[-1]}", label
    return ("/" if all(map(str.isalnum, keys)) else "").join(keys), label
