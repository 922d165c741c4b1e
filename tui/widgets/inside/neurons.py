"""A feed-forward part's most active neurons, and the tokens that each pushes."""

from functools import partial

from ....engine.analysis.token_path import Neuron
from ....engine.transformer.sites import Site
from ...bindings import pane_bindings
from ...drawing.inks import sign_ink
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...reports.report import Rows
from ...state.inside import Inside
from ...text import clip
from ...wording import pushed_tokens
from .pane import InsidePane


class Neurons(InsidePane):
    BINDINGS = pane_bindings("Inside", {"up down": "neuron", "space": "off/on"})

    def __init__(self, inside: Inside) -> None:
        super().__init__("neurons", inside)

    @property
    def is_ready(self) -> bool:
        return super().is_ready and bool(self.inside.neurons)

    @property
    def _layer(self) -> int:
        return self.inside.stage.layer

    def _site(self, neuron: Neuron) -> Site:
        return Site(self._layer, "neuron", neuron.number)

    @property
    def _listed(self) -> list[Neuron]:
        """Those that are off come first, or they could not be switched on again."""
        off = sorted(
            site.number or 0
            for site in self.inside.session.experiment.off
            if isinstance(site, Site) and site == Site(self._layer, "neuron", site.number)
        )
        silent = [Neuron(number, float(self.path.neurons[self._layer, number]), 0, ()) for number in off]
        return silent + [neuron for neuron in self.inside.neurons if neuron.number not in off]

    @property
    def _chosen(self) -> Neuron:
        return self._listed[min(self.inside.neuron, len(self._listed) - 1)]

    def action_down(self, by: int) -> None:
        if self.is_ready:
            self.inside.neuron = clamp(self.inside.neuron + by, 0, len(self._listed) - 1)

    def action_space(self) -> None:
        if self.is_ready:
            chosen = self._chosen
            self.inside.switch(self._site(chosen))
            self.inside.neuron = next((at for at, each in enumerate(self._listed) if each.number == chosen.number), 0)

    def picture_of(self, width: int, height: int) -> Picture:
        listed = self._listed
        bar_width = 0 if width < 70 else 24
        shown = window(len(listed), height - 2, self.inside.neuron)
        rows = [[Span(f"  neuron  active {'':{bar_width}}{clip('on ' + self.target_name, 8):>8}  pushes most", "dim")]]
        for at in shown:
            click = partial(setattr, self.inside, "neuron", at)
            rows.append(choice(self._line(listed[at], bar_width), width, listed[at] == self._chosen, click))
        part = self.path.part(f"L{self._layer}.mlp")
        together = Span(f"  all together   {'':{bar_width}}{part.push:+8.2f}  ", "mark")
        rows.append([together, Span(pushed_tokens(self.path.model, part.pushes))])
        status = more(shown, self.path.neurons.shape[1])
        return Picture(f"L{self._layer} feed-forward", rows, status, self._finding, stale=self.inside.is_stale)

    def _line(self, neuron: Neuron, bar_width: int) -> Row:
        row = [Span("▸ " if neuron == self._chosen else "  ", "mark"), Span(f"N{neuron.number}".ljust(7))]
        if self._site(neuron) in self.inside.session.experiment.off:
            return [*row, Span("    off", "bad")]
        largest = max(abs(self.inside.neurons[0].activation), 1e-9)
        row += [
            Span(f"{neuron.activation:7.2f} ", "soft"),
            Span(spaced_bar(abs(neuron.activation) / largest, bar_width), "accent"),
        ]
        row.append(Span(f"{neuron.push:+8.2f}  ", sign_ink(neuron.push)))
        return [*row, Span(pushed_tokens(self.path.model, neuron.pushes) if neuron.activation else "", "dim")]

    @property
    def _finding(self) -> str:
        if self._site(self._chosen) in self.inside.session.experiment.off:
            return f"{self._site(self._chosen)} is off. Space switches it on."
        return f"{self._site(self._chosen)} pushes {self.target_name} by {self._chosen.push:+.2f}."

    def sentences(self) -> str:
        return (
            f"This part has {self.path.neurons.shape[1]:,} neurons, and sees only this position's stream. Each neuron "
            "responds to one pattern in it: how strongly is its activation. It then writes a pattern of its own back, "
            "that many times over, which pushes some next tokens up and others down. The most active come first. "
            f"{self._finding}"
        )

    def figures(self) -> tuple[str, Rows]:
        rows = [
            {"neuron": str(self._site(neuron)), "activation": neuron.activation, "push": neuron.push}
            | {"pushes_most": self.path.model.label(neuron.pushes[0][0])}
            for neuron in self.inside.neurons
        ]
        return self._finding, rows
