"""The experiment on disk, for --resume. Each running copy has a file of its own, readable by its owner only."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from ...engine.errors import LabError
from ...engine.files import read_json, write_atomically
from ...engine.generation.experiment import Experiment
from ...engine.models.model import Model

VERSION = 1
KEPT = 20
Fields = dict[str, Any]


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


def save(path: Path, experiment: Experiment, view: Fields) -> None:
    with suppress(OSError):  # if this fails, so does the writing, with a message
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    state = {"version": VERSION, "experiment": experiment.to_dict(), "view": view}
    write_atomically(path, json.dumps(state).encode(), mode=0o600)
    for old in session_files()[KEPT:]:
        with suppress(OSError):
            old.unlink()


def read(path: Path) -> tuple[Fields, Fields]:
    """The experiment's fields, and those of the view."""
    match read_json(path):
        case {"version": 1, "experiment": {"model": str(), "prompt": str()} as fields, "view": dict(view)}:
            return dict(fields), view
    raise LabError(f"{path} is damaged, or from a newer llmlab.")


def rebuild(model: Model, fields: Fields) -> Experiment:
    try:
        return Experiment.from_dict(model, fields)
    except LabError:
        raise
    except (TypeError, ValueError) as error:
        raise LabError(f"The saved experiment is damaged ({error}).") from error
