"""The experiment on disk, for --resume. Each session is a file of its own, readable by its owner only."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from ...engine.errors import LabError
from ...engine.files import OWNER_ONLY, read_json, write_atomically
from ...engine.generation.experiment import Experiment
from ...engine.models.addresses import Address, resolve
from ...engine.models.model import Model
from .inquiry import Inquiry

VERSION = 2  # version 1 has fewer fields, and is read as it is
KEPT = 20
Fields = dict[str, Any]


@dataclass(frozen=True)
class Stored:
    """An experiment as plain fields, which keep no model in memory."""

    fields: Fields
    fingerprint: str | None
    inquiry: Inquiry

    @classmethod
    def of(cls, experiment: Experiment, inquiry: Inquiry) -> "Stored":
        model = experiment.model
        return cls(experiment.to_dict() | {"model": str(model.address)}, model.fingerprint, inquiry)

    @property
    def address(self) -> Address:
        return resolve(self.fields["model"], in_working_folder=False)

    def rebuild(self, model: Model) -> Experiment:
        try:
            return Experiment.from_dict(model, self.fields)
        except LabError:
            raise
        except (TypeError, ValueError, KeyError) as error:
            raise LabError(f"The saved experiment is damaged ({error}).") from error


def sessions_home() -> Path:
    return user_state_path("llmlab") / "sessions"


def new_session_file() -> Path:
    return sessions_home() / f"{time.time_ns()}-{os.getpid()}.json"


def session_files() -> list[Path]:
    """Newest first."""
    dated = []
    with suppress(OSError):
        for path in sessions_home().glob("*.json"):
            with suppress(OSError):  # another copy may be clearing up
                dated.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(dated, reverse=True)]


def read(path: Path) -> tuple[Stored, Fields]:
    """The experiment, and the fields of the view."""
    match state := read_json(path):
        case {"version": 1 | 2, "experiment": {"model": str(), "prompt": str()} as fields, "view": dict(view)}:
            return Stored(dict(fields), state.get("fingerprint"), Inquiry.from_dict(state.get("inquiry", {}))), view
    raise LabError(f"{path} is damaged, or from a newer llmlab.")


def sessions() -> list[tuple[Stored, Fields]]:
    """All that can be read, newest first."""
    readable = []
    for path in session_files():
        with suppress(LabError):
            readable.append(read(path))
    return readable


def _stored_in(path: Path) -> Stored | None:
    with suppress(LabError):
        return read(path)[0]
    return None


class SessionFile:
    """Where one running copy saves: a new file, or that of the session which it resumed."""

    def __init__(self, resumed: Path | None = None) -> None:
        self.path = resumed or new_session_file()
        self._holds = _stored_in(self.path)

    def save(self, stored: Stored, view: Fields) -> None:
        if _stored_in(self.path) != self._holds:  # another copy resumed the same session, and has changed it
            self.path = new_session_file()
        with suppress(OSError):  # if this fails, so does the writing, with a message
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        state = {"version": VERSION, "experiment": stored.fields, "fingerprint": stored.fingerprint}
        state |= {"inquiry": stored.inquiry.to_dict(), "view": view}
        write_atomically(self.path, json.dumps(state).encode(), OWNER_ONLY)
        self._holds = _stored_in(self.path)

    def clear_others(self) -> None:
        """Remove copies of this session, so that they push no other out, and then the oldest."""
        others = [path for path in session_files() if path != self.path]
        copies = [path for path in others if self._holds and _stored_in(path) == self._holds]
        oldest = [path for path in others if path not in copies][KEPT - 1 :]
        for path in copies + oldest:
            with suppress(OSError):
                path.unlink()
