"""The actions that change the prompt, the heads or the length of the answer, for every screen that shows a run."""

import json
from functools import partial
from pathlib import Path

from textual import events

from ...engine.errors import LabError
from ...engine.generation.experiment import MAX_TOKENS
from ...engine.generation.resolving import NO_CONVERSATION
from ...engine.models.characters import CharacterModel
from ...engine.models.conversation import read_messages
from ...engine.models.transformer_model import needs_transformer
from ...engine.transformer.sites import parse_sites, site_names
from ..flags import prompt_in
from ..state import conversation
from ..wording import how_it_stopped
from .sampling_tab import SamplingTab


class ExperimentTab(SamplingTab):
    def action_unforce(self) -> None:
        if not self.session.experiment.forced:
            self.app.say("No token is forced. Choose a candidate with ↑ ↓, and enter forces it.")
        self.session.change(forced=())

    def action_stop(self) -> None:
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
            self.app.say(f"There is no more to write: {how_it_stopped(run)}.")

    # The prompt

    def _set_prompt(self, text: str) -> None:
        if not text and self.session.experiment.framing.earlier:
            raise self.session.model.empty_prompt()
        if text != self.session.experiment.prompt:
            self.session.change(prompt=text, forced=())

    def _open_editor(self, text: str) -> None:
        from ..modals.editor import PromptEditor

        model, workbench = self.session.model, self.workbench
        advice = "" if model.heads else "One or more words of its text. Only the last one matters."
        if model.writes_characters:
            advice = f"It knows only what it was trained on, such as: {'; '.join(model.examples[1:4])}"
        multiline = model.is_pretrained or (isinstance(model, CharacterModel) and not model.corpus.pairs)
        earlier = workbench.earlier_prompts()
        self.app.push_screen(
            PromptEditor(text, self._set_prompt, advice, multiline, earlier, workbench.remember_prompt)
        )

    def action_edit(self) -> None:
        self._open_editor(self.session.experiment.prompt)

    def on_paste(self, event: events.Paste) -> None:
        self._open_editor("")
        self.app.press_next(events.Paste(event.text))

    def action_prompt_file(self) -> None:
        from ..modals.file_picker import FilePicker

        def read(path: Path) -> None:
            if path.suffix.lower() in (".json", ".jsonl") and self.session.model.has_chat_template:
                conversation.take(self.session, read_messages(path, self.app.say), keeps_names=False)
            else:
                self._set_prompt(prompt_in(path, self.app.say))

        self.app.push_screen(FilePicker("Read the prompt from", "", read))

    def action_chat(self) -> None:
        experiment = self.session.experiment
        hide = conversation.hidden_positions(self.session)
        self.session.change(**NO_CONVERSATION, chat=not experiment.chat, forced=(), hide=hide)
        if experiment.framing.earlier:
            self.app.say("Without the template only the last prompt is left. u brings the conversation back.")

    def action_reply(self) -> None:
        from ..modals.editor import Editor

        conversation.needs_template(self.session)
        if self.session.writing or not self.session.run.stop:
            raise LabError("The answer is not finished. Wait for it, or stop it with s.")
        advice = "The answer was cut, and goes into the conversation so." if self.session.run.stop != "end" else ""
        self.app.push_screen(Editor("Your reply", "", partial(conversation.reply, self.session), advice, True))

    def action_switches(self) -> None:
        def accept(text: str) -> None:
            self.session.change(switches=text, forced=())

        conversation.needs_template(self.session)
        text = ", ".join(f"{name}={json.dumps(value)}" for name, value in self.session.experiment.switches)
        self.app.ask("The chat template's switches", text, accept, "Such as enable_thinking=false, if it has that.")

    def action_start_token(self) -> None:
        experiment = self.session.experiment
        if experiment.chat:
            raise LabError("The chat template brings its own start. Press C to switch it off first.")
        self.session.change(bos=experiment.encoded.ids[0] != experiment.model.start_token, forced=())

    # The heads

    def action_row(self, index: int) -> None:
        needs_transformer(self.session.model, "heads")
        lab = self.workbench.lab
        if index < len(lab.choices.rows):
            lab.switch_head(lab.choices.rows[index])

    def action_all_on(self) -> None:
        self.workbench.lab.edits.clear()

    def action_layer(self) -> None:
        model = needs_transformer(self.session.model, "heads")
        off = self.session.experiment.off
        layer = {head for head in model.heads if head.layer == self.workbench.lab.choices.head.layer}
        self.session.change(off=off - layer if layer <= off else off | layer)

    def action_ablate(self) -> None:
        model = needs_transformer(self.session.model, "heads")
        by_mean = self.session.experiment.ablate == "zero"
        self.session.change(ablate="mean" if by_mean else "zero")
        gives = f"its mean output over {model.reference_name}" if by_mean else "zeros"
        self.app.say(f"A head that is off gives {gives}.")

    def action_type_heads(self) -> None:
        def accept(text: str) -> None:
            self.session.change(off=parse_sites(text))

        text = ", ".join(site_names(self.session.experiment.off))
        self.app.ask("Heads to switch off", text, accept, "Such as L0H1, 9.9 or L1.mlp@4. An empty box turns all on.")
