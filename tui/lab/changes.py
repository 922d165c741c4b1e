"""The Lab's actions that change the prompt, the heads or the length of the answer."""

from pathlib import Path

from ...engine.errors import LabError
from ...engine.generation.experiment import MAX_TOKENS
from ...engine.models.characters import CharacterModel
from ...engine.models.transformer_model import needs_transformer
from ...engine.transformer.config import Head
from ...engine.transformer.sites import parse_sites, site_names
from ..dialogs.editor import Editor, PathEditor
from ..flags import prompt_in
from ..knobs import KnobPage
from ..wording import how_it_stopped
from .view import Choices


class ChangingPage(KnobPage):
    choices: Choices

    def do_unforce(self) -> None:
        if not self.session.experiment.forced:
            self.desk.say("No token is forced. Choose a candidate with ↑ ↓, and enter forces it.")
        self.session.change(forced=())

    def do_stop(self) -> None:
        session, run = self.session, self.session.run
        if session.writing and run.experiment is session.experiment and run.steps:
            session.stop_at(len(run.steps))
        elif session.writing:
            session.abandon()
        elif run.stop == "limit":
            session.change(max_tokens=min(len(run.steps) + session.model.usual_tokens, int(MAX_TOKENS.high)))
        elif run.stop is None:
            session.restart()
        else:
            self.desk.say(f"There is no more to write: {how_it_stopped(run)}.")

    def _set_prompt(self, text: str) -> None:
        if text != self.session.experiment.prompt:
            self.session.change(prompt=text, forced=())

    def do_edit(self, start_empty: bool = False) -> None:
        model = self.session.model
        advice = {
            "character": f"It knows only what it was trained on, such as: {'; '.join(model.examples[1:4])}",
            "word": "One or more words of its text. Only the last one matters.",
        }.get(model.unit, "")
        multiline = model.unit == "token" or (isinstance(model, CharacterModel) and not model.corpus.pairs)
        text = "" if start_empty else self.session.experiment.prompt
        self.desk.open(Editor("Prompt", text, self._set_prompt, advice, multiline))

    def do_prompt_file(self) -> None:
        def read(path: Path) -> None:
            self._set_prompt(prompt_in(path, self.desk.say))

        self.desk.open(PathEditor("Read the prompt from", "", read))

    def do_switch(self, field: str) -> None:
        experiment = self.session.experiment
        if field == "chat":
            self.session.change(chat=not experiment.chat, forced=())
        elif experiment.chat:
            raise LabError("The chat template brings its own start. Press C to switch it off first.")
        else:
            self.session.change(bos=experiment.encoded.ids[0] != experiment.model.start_token, forced=())

    def _switch(self, head: Head) -> None:
        self.choices.head = head
        self.session.change(off=self.session.experiment.off ^ {head})

    def do_all_on(self) -> None:
        self.session.adopt(self.session.experiment.unedited())

    def do_layer(self) -> None:
        model, off = needs_transformer(self.session.model, "heads"), self.session.experiment.off
        layer = {head for head in model.heads if head.layer == self.choices.head.layer}
        self.session.change(off=off - layer if layer <= off else off | layer)

    def do_ablate(self) -> None:
        model, by_mean = needs_transformer(self.session.model, "heads"), self.session.experiment.ablate == "zero"
        self.session.change(ablate="mean" if by_mean else "zero")
        self.desk.say(
            f"A head that is off gives {f'its mean output over {model.reference_name}' if by_mean else 'zeros'}."
        )

    def do_type_heads(self) -> None:
        def accept(text: str) -> None:
            self.session.change(off=parse_sites(text))

        text = ", ".join(site_names(self.session.experiment.off))
        self.desk.open(Editor("Heads to switch off", text, accept, "Such as L0H1, 9.9 or L1.mlp@4. None turns all on."))
