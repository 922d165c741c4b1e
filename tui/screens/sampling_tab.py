"""The actions that change the sampler or the seed, or take another example prompt."""

from functools import partial

from ...engine.sampling.draw import MAX_SEED
from ...engine.sampling.settings import KNOBS, PRESETS, Sampler, parse_sampler
from ..state.conversation import hidden_positions
from ..state.frontend import Option
from ..widgets.knobs import Knobs
from .tab import Tab


class SamplingTab(Tab):
    @property
    def knobs(self) -> Knobs:
        knobs = self.panes["knobs"]
        assert isinstance(knobs, Knobs)
        return knobs

    def action_turn(self, field: str, by: int) -> None:
        self.knobs.turn(field, by)

    def action_again(self) -> None:
        self.session.change(seed=(self.session.experiment.seed + 1) & MAX_SEED)

    def action_example(self, by: int) -> None:
        examples = self.session.model.examples
        prompt = self.session.experiment.prompt
        place = (examples.index(prompt) + by) % len(examples) if prompt in examples else 0
        experiment = self.session.experiment
        hide = hidden_positions(self.session) if experiment.messages else experiment.hide
        self.session.change(prompt=examples[place], forced=(), messages=(), prefill=None, hide=hide)

    def action_presets(self) -> None:
        options = [
            Option(name, partial(self.session.change, sampler=each.sampler), each.job, f"{each.sampler}. {each.reason}")
            for name, each in PRESETS.items()
        ]
        neutral = Option("neutral", partial(self.session.change, sampler=Sampler()), "seeing the model as it is")
        self.app.choose("Presets", [*options, neutral])

    def action_type_sampler(self) -> None:
        def accept(text: str) -> None:
            self.session.change(sampler=parse_sampler(text, Sampler()))

        names = ", ".join(knob.label for knob in KNOBS.values())
        advice = f"Add a setting, or delete one to make it neutral. The knobs: {names}."
        self.app.ask("Sampler settings", f"{self.session.experiment.sampler}, ", accept, advice)
