"""A value that is computed in the background whenever it is wanted for a new key."""

from collections.abc import Callable, Generator, Hashable
from typing import Any, Generic, TypeVar

from ...engine.errors import LabError, explain
from .frontend import Frontend

Value = TypeVar("Value")


class Lookup(Generic[Value]):
    def __init__(self, frontend: Frontend, slot: str) -> None:
        self._frontend, self._slot = frontend, slot
        self._key: Hashable = None
        self.value: Value | None = None  # for an earlier key until `fresh`
        self.fresh = False
        self.progress: Any = None
        self.error: str | None = None

    @property
    def is_working(self) -> bool:
        return self._key is not None and not self.fresh and self.error is None

    def want(
        self, key: Hashable, start: Callable[[], Generator[Any, None, Value]], patience: float = 0
    ) -> Value | None:
        """The value for this key, if it is there yet."""
        if key != self._key:
            self._key = key
            self.fresh = False
            self.progress = None
            self.error = None
            self._frontend.compute.submit(self._slot, start(), self._done, self._progressed, self._failed, patience)
        return self.value if self.fresh else None

    def stop(self) -> None:
        """Drop unfinished work. It starts again when it is next wanted."""
        if self.is_working:
            self._frontend.compute.cancel(self._slot)
            self._key = None

    def clear(self) -> None:
        """Let go of the value and its key, and so of the model behind them."""
        self.stop()
        self._key = self.value = self.progress = None
        self.fresh = False

    def _done(self, value: Value) -> None:
        self.value, self.fresh = value, True

    def _progressed(self, progress: Any) -> None:
        self.progress = progress

    def _failed(self, error: Exception) -> None:
        self.value = None
        self.error = explain(error) or str(error)
        if not isinstance(error, LabError):
            self._frontend.fail(error)
