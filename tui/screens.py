"""The four screens, and the way from one to another."""

from ..engine.generation.experiment import Experiment
from .lab.page import LabPage
from .page import Page
from .sampler.page import SamplerPage
from .state.desk import Desk
from .state.session import Session
from .studies.page import StudiesPage
from .train.page import TrainPage


class Screens:
    def __init__(self, desk: Desk, session: Session) -> None:
        self.desk, self.session = desk, session
        self.lab = LabPage(desk, session)
        self.sampler = SamplerPage(desk, session, self.lab.step, self.open_in_lab)
        self.studies = StudiesPage(desk, session, self.open_in_lab)
        self.train = TrainPage(desk, session, lambda: self.lab.strips(self.lab.view()))
        self.pages: dict[str, Page] = {page.name: page for page in (self.lab, self.sampler, self.studies, self.train)}
        self.current: Page = self.lab
        session.on_new_model = self._forget_model

    def _forget_model(self) -> None:
        for page in self.pages.values():
            page.forget_model()

    def show(self, name: str) -> None:
        if self.pages[name] is not self.current:
            self.current.leave()
            self.current = self.pages[name]

    def open_in_lab(self, experiment: Experiment) -> None:
        self.session.adopt(experiment)
        self.lab.focus, self.lab.choices.zoom = "bars", ""
        self.show(self.lab.name)
