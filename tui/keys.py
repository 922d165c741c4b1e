"""Every key, once. The bindings, the footer, the help, the palette and the manual all come from here."""

from dataclasses import dataclass

PURPOSES = {
    "Lab": "why this token was chosen",
    "Sampler": "how scores become a draw",
    "Studies": "questions about the whole model",
    "Inside": "one token, number by number",
    "Trace": "where an answer is decided",
    "Branches": "what else it could have said",
    "Train": "teach a small model your own text",
}
SCREENS = tuple(PURPOSES)
LAB = ("Lab",)
SAMPLER = ("Sampler",)
STUDIES = ("Studies",)
INSIDE = ("Inside",)
TRACE, BRANCHES, TRAIN = ("Trace",), ("Branches",), ("Train",)
KNOBS = (*LAB, *SAMPLER, *BRANCHES)
RUN = (*LAB, *INSIDE)
SIGNS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc", "pageup": "pgup", "pagedown": "pgdn"}


@dataclass(frozen=True)
class Key:
    keys: str  # alternatives, separated by spaces; "" for what only the palette offers
    action: str  # Textual's: of the focused pane if it has the action, and otherwise of the screen
    does: str
    screens: tuple[str, ...] = SCREENS

    @property
    def shown(self) -> str:
        return " ".join(SIGNS.get(key, key) for key in self.keys.split())


GROUPS = {
    "Answer": (
        Key("r", "again", "Run again with a new seed.", (*LAB, *SAMPLER)),
        Key("e", "edit", "Edit the prompt.", (*RUN, *BRANCHES)),
        Key("n", "example(1)", "Take the next example prompt.", (*RUN, *SAMPLER, *BRANCHES)),
        Key("N", "example(-1)", "Take the example before.", (*RUN, *SAMPLER, *BRANCHES)),
        Key("O", "prompt_file", "Read the prompt, or a conversation, from a file.", LAB),
        Key("s", "stop", "Stop writing, or write more.", LAB),
        Key("x", "unforce", "Release the forced tokens.", LAB),
        Key("b", "start_token", "Add or remove the start token.", (*LAB, *TRACE)),
        Key("C", "chat", "Turn the chat template on or off.", (*LAB, *TRACE)),
        Key("R", "reply", "Reply, and so go on with the conversation.", LAB),
        Key("V", "toggle_pane('turns')", "List the turns, to edit or hide one or to add a system prompt.", LAB),
        Key("", "switches", "Set the chat template's own switches.", LAB),
        Key("j", "jump", "Jump to where the model was least sure, the answer changed, or two models differ most.", LAB),
        Key("w", "walk", "Walk slowly through the answer.", LAB),
    ),
    "Sampler": (
        Key("t", "turn('temperature', -1)", "Lower the temperature. At 0 the likeliest token always wins.", KNOBS),
        Key("T", "turn('temperature', 1)", "Raise the temperature: add heat.", KNOBS),
        Key("k", "turn('top_k', -1)", "Lower top-k.", KNOBS),
        Key("K", "turn('top_k', 1)", "Raise top-k.", KNOBS),
        Key("p", "turn('top_p', -1)", "Lower top-p.", KNOBS),
        Key("P", "turn('top_p', 1)", "Raise top-p.", KNOBS),
        Key("o", "turn('order', 1)", "Apply the temperature before the cuts, or after them.", KNOBS),
        Key("y", "presets", "Choose a preset for a job.", KNOBS),
        Key("S", "type_sampler", "Type exact sampler settings.", KNOBS),
    ),
    "Heads": (
        Key("1", "row(0)", "Switch the first head off or on.", LAB),
        Key("2", "row(1)", "Switch the second head.", LAB),
        Key("3", "row(2)", "Switch the third head.", LAB),
        Key("4", "row(3)", "Switch the fourth head.", LAB),
        Key("0", "all_on", "Switch all heads on, and remove all other edits.", RUN),
        Key("h", "heads", "Go to the heads, or their map.", LAB),
        Key("H", "type_heads", "Type which heads to switch off.", LAB),
        Key("X", "layer", "Switch all heads of the chosen head's layer.", LAB),
        Key("z", "ablate", "Choose whether a head that is off gives zeros or its mean.", LAB),
        Key("A", "toggle_pane('each')", "Answer with each head off in turn.", LAB),
        Key("g", "cycle('map')", "Change what the head map shows.", LAB),
    ),
    "Edits": (
        Key("D", "toggle_pane('edits')", "List the edits, and add one: switch off, hide, steer or patch.", LAB),
        Key("backspace delete", "remove", "Remove the chosen edit or turn.", LAB),
        Key("", "add_edit('off')", "Switch off a sublayer, a neuron or a position.", LAB),
        Key("", "add_edit('hide')", "Hide a stretch of the text.", LAB),
        Key("", "add_edit('steer')", "Steer the text.", LAB),
        Key("", "add_edit('patch')", "Patch in values from another prompt.", LAB),
    ),
    "Look": (
        Key("F", "pin", "Pin a target to follow: the chosen token, or one that you type.", (*LAB, *TRACE)),
        Key("M", "beside", "Set a second model beside this one, or remove it.", LAB),
        Key("c", "cycle('colour')", "Change what colours the text.", LAB),
        Key("a", "cycle('measure')", "Change what the strips measure.", LAB),
        Key("f", "focus_span", "Change which tokens or turn the strips measure the share on.", LAB),
        Key("v", "toggle_pane('matrix')", "Show the chosen head's whole attention matrix.", LAB),
        Key("i", "toggle_pane('tokens')", "Show the exact tokens and ids.", LAB),
        Key("l", "toggle_pane('lens')", "Show the logit lens: what each layer would say.", LAB),
        Key("I", "app.show('Inside')", "See inside: how this token was computed.", LAB),
    ),
    "Bench": (
        Key("e", "edit", "Type your own logits or probabilities.", SAMPLER),
        Key("l", "take", "Use the logits of the Lab's step, or your own again.", SAMPLER),
        Key("w", "working", "Show each stage's arithmetic.", SAMPLER),
        Key("1", "draws(1)", "Draw once.", SAMPLER),
        Key("2", "draws(10)", "Draw 10 times.", SAMPLER),
        Key("3", "draws(10000)", "Draw 10,000 times.", SAMPLER),
        Key("4", "draws(100000)", "Draw 100,000 times.", SAMPLER),
        Key("g", "grid", "Show the grid of answers for several settings and seeds.", SAMPLER),
        Key("a", "add_setting", "Add a row to the grid.", SAMPLER),
        Key("x", "drop_setting", "Remove a row from the grid.", SAMPLER),
    ),
    "Studies": (Key("b", "beside", "Set a second model beside the first, or remove it.", STUDIES),),
    "Inside": (
        Key("h", "next_head(1)", "Go to the next head.", INSIDE),
        Key("H", "next_head(-1)", "Go to the head before.", INSIDE),
        Key("v", "values", "Show the values in place of the keys.", INSIDE),
        Key("I", "app.show('Lab')", "Go back to the Lab.", INSIDE),
    ),
    "Trace": (
        Key("e", "edit", "Type the pair of prompts.", TRACE),
        Key("l", "take", "Start a pair from the Lab's text, up to its cursor.", TRACE),
        Key("n", "example", "Go back to the model's example.", TRACE),
        Key("O", "prompt_file", "Read a set of prompts from a table.", TRACE),
        Key("h", "heads", "Go to the map of heads, or back to that of positions.", TRACE),
        Key("g", "site", "Change the site that is patched.", TRACE),
        Key("r", "reverse", "Reverse the direction: put corrupt values into the clean run.", TRACE),
        Key("p", "feeds", "Ask what feeds the chosen head (path patching).", TRACE),
        Key("", "type_path", "Type the inputs that a path ends at.", TRACE),
        Key("s", "stop", "Stop the work, or go on.", TRACE),
    ),
    "Branches": (
        Key("/", "look_for", "Look for a text, and show each branch's chance of holding it.", BRANCHES),
        Key("j", "jump", "Jump to the token that decides that.", BRANCHES),
        Key("+", "floor(-1)", "Show more branches: lower the floor.", BRANCHES),
        Key("-", "floor(1)", "Show fewer branches: raise the floor.", BRANCHES),
        Key("f", "limits", "Type the depth and the floor.", BRANCHES),
        Key("s", "stop", "Stop growing the tree, or go on.", BRANCHES),
    ),
    "Training": (
        Key("f", "file", "Pick a file to learn from.", TRAIN),
        Key("z", "size", "Change the size of the model to be trained.", TRAIN),
        Key("s", "stop", "Stop training, and open the model as it is.", TRAIN),
    ),
    "Move": (
        Key("left", "across(-1)", "Go left, or lower the knob."),
        Key("right", "across(1)", "Go right, or raise the knob."),
        Key("up", "down(-1)", "Choose the line above."),
        Key("down", "down(1)", "Choose the line below."),
        Key("pageup", "leap(-10)", "Go a long step back."),
        Key("pagedown", "leap(10)", "Go a long step on."),
        Key("home", "edge(-1)", "Go to the start."),
        Key("end", "edge(1)", "Go to the end."),
        Key("enter", "enter", "Force the chosen token, or type the chosen knob's value.", LAB),
        Key("enter", "enter", "Type the chosen knob's value, or open a cell in the Lab.", SAMPLER),
        Key("enter", "enter", "Open what lies behind the line.", STUDIES),
        Key("enter", "enter", "Open the stage, or a product's terms.", INSIDE),
        Key("enter", "enter", "Try the chosen patch in the Lab.", TRACE),
        Key("enter", "enter", "Open the chosen branch in the Lab.", BRANCHES),
        Key("enter", "enter", "Start training on the file.", TRAIN),
        Key("space", "space", "Switch the chosen head or edit, or reset the chosen knob.", LAB),
        Key("space", "space", "Reset the chosen knob.", SAMPLER),
        Key("space", "space", "Switch the chosen part, head or neuron off or on.", INSIDE),
        Key("space", "space", "Deepen the tree under the chosen token.", BRANCHES),
        Key("space", "space", "Pause training, or go on.", TRAIN),
        Key("tab", "next_pane(1)", "Go to the next pane."),
        Key("shift+tab", "next_pane(-1)", "Go to the pane before."),
        Key("escape", "back", "Go back, or stop the work."),
    ),
    "App": (
        Key("d", "explain", "Describe the focused pane and its figures in plain words."),
        Key("m", "app.models", "Choose a model."),
        Key("<", "app.checkpoint(-1)", "Open an earlier checkpoint."),
        Key(">", "app.checkpoint(1)", "Open a later checkpoint."),
        Key("u", "app.undo", "Undo the last change."),
        Key("U", "app.redo", "Redo it."),
        Key("[", "app.next_screen(-1)", "Go to the screen before."),
        Key("]", "app.next_screen(1)", "Go to the next screen."),
        Key("L", "app.lessons", "Take a lesson."),
        Key("E", "app.export", "Export what is on screen."),
        Key("Y", "app.command", "Show and copy the command that gives this result."),
        Key("", "app.sessions", "Reopen an earlier session."),
        Key("", "app.glossary", "Read the glossary."),
        Key("", "app.other_theme", "Change to the dark or the light theme."),
        Key("ctrl+l", "app.repaint", "Draw the screen afresh."),
        Key("?", "app.help", "Show this screen's keys."),
        Key("ctrl+p :", "app.command_palette", "Search the actions and the glossary."),
        Key("q", "app.quit", "Quit."),
        Key("ctrl+c", "app.copy_or_quit", "Copy the text that the mouse has selected, or else quit."),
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


def action_for(pressed: str, screen: str) -> str | None:
    """`pressed` is a character, or a name such as "enter"."""
    pressed = RUSSIAN.get(pressed, pressed)
    return next((key.action for key in keys_on(screen) if pressed in key.keys.split()), None)
