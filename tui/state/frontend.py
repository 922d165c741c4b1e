"""What the state asks of the app."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from .compute import ComputeThread, Receiver, Steps


@dataclass(frozen=True)
class Option:
    label: str
    act: Callable[[], object]
    note: str = ""
    detail: str = ""  # shown under the list while it is selected


class Frontend(Protocol):
    compute: ComputeThread

    def say(self, text: str, is_error: bool = False) -> None:
        """Show a message until the next key."""

    def fail(self, error: Exception) -> None:
        """Show a user's mistake as a message. Any other error ends the app."""

    def post(self, action: Callable[[], object]) -> None:
        """From any thread, have this done on the app's own, and the screen brought up to date."""

    def after(self, seconds: float, action: Callable[[], object]) -> object:
        """The same, later."""

    def wait_for(self, title: str, steps: Steps, then: Receiver, on_error: Receiver | None = None) -> None:
        """Work behind a progress box, which escape cancels. Quick work shows no box."""

    def choose(self, title: str, options: Sequence[Option]) -> None:
        """Let the user pick one."""

    def show(self, screen: str, pane: str = "") -> None:
        """Go to a screen, and to one of its panes."""
