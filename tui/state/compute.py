"""The one thread that runs models. Each kind of job has one slot, so a newer request drops the older."""

import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

FRAME_SECONDS = 1 / 15
# By urgency: small looks at the cursor go before the answer, and long sweeps after it.
SLOTS = (
    "model",  # opening one, or other work behind a progress box
    "trained",  # opening a model that has just been trained
    "other",  # opening the second model
    "step",  # the odds at a token of the prompt
    "curves",
    "rows",  # which heads get a strip
    "intact",
    "lens",
    "path",  # a token's, on the Inside screen
    "part",  # one stage of that path, or the prompts of a trace
    "attention",
    "turns",
    "answer",
    "scores",  # of the whole prompt
    "diff",
    "map",  # the Lab's head map
    "positions",  # this and the next are the maps of a trace
    "heads",
    "page",  # what fills a screen: the grid, a study, the tree
    "beside",  # the same study on a second model
)
Steps = Generator[Any, None, Any]
Receiver = Callable[[Any], object]


@dataclass(eq=False)
class Job:
    slot: str
    steps: Steps
    on_done: Receiver
    on_progress: Receiver
    on_error: Receiver
    is_awaited: bool  # whoever submitted it is still waiting, and will deliver it
    reported: float = field(default_factory=time.monotonic)
    outcome: Callable[[], object] | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class ComputeThread:
    def __init__(self, post: Callable[[Callable[[], object]], object]) -> None:
        """`post` has a function called on the interface's thread. All receivers run there."""
        self._post = post
        self._jobs: dict[str, Job] = {}
        self._dropped: list[Job] = []
        self._wake = threading.Condition()
        self._open = True
        self._thread = threading.Thread(target=self._serve, name="llmlab-compute", daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return not self._jobs

    def busy_with(self, slot: str) -> bool:
        return slot in self._jobs

    def submit(
        self, slot: str, steps: Steps, on_done: Receiver, on_progress: Receiver, on_error: Receiver, patience: float = 0
    ) -> None:
        """A job that ends within `patience` seconds is delivered at once, and shows in the same frame."""
        job = Job(slot, steps, on_done, on_progress, on_error, patience > 0)
        with self._wake:
            self.cancel(slot)
            self._jobs[slot] = job
            self._wake.notify()
        if patience:
            job.ended.wait(patience)
            job.is_awaited = False
            if job.outcome:
                self._deliver(job)

    def cancel(self, slot: str) -> None:
        with self._wake:
            if job := self._jobs.pop(slot, None):
                self._dropped.append(job)
                self._wake.notify()

    def close(self) -> None:
        with self._wake:
            for slot in SLOTS:
                self.cancel(slot)
            self._open = False
            self._wake.notify()
        self._thread.join(timeout=5)

    def _next_job(self) -> Job | None:
        return next((job for slot in SLOTS if (job := self._jobs.get(slot)) and not job.outcome), None)

    def _serve(self) -> None:
        while self._open or self._dropped:
            self._turn()

    def _turn(self) -> None:
        with self._wake:
            self._wake.wait_for(lambda: self._dropped or self._next_job() or not self._open)
            dropped = self._dropped
            self._dropped = []
            job = self._next_job()
        for stale in dropped:
            stale.steps.close()
        if job is None:
            return
        try:
            progress = next(job.steps)
        except StopIteration as done:
            job.outcome = partial(job.on_done, done.value)
        except Exception as error:
            job.outcome = partial(job.on_error, error)
        if job.outcome:
            if not job.is_awaited:
                self._post(partial(self._deliver, job))
            job.ended.set()
        elif time.monotonic() - job.reported >= FRAME_SECONDS:
            job.reported = time.monotonic()
            self._post(lambda: self._jobs.get(job.slot) is job and job.on_progress(progress))

    def _deliver(self, job: Job) -> None:
        with self._wake:
            current = self._jobs.get(job.slot) is job
            if current:
                del self._jobs[job.slot]
        if current and job.outcome:
            job.outcome()
