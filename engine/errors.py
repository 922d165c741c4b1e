"""Mistakes that a user can mend. Their messages are shown as they are, with no traceback."""


class LabError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


class BadLogitsError(LabError):
    """Scores that describe no distribution: a NaN, a +inf, or nothing but -inf."""


def excerpt(text: str, limit: int = 40) -> str:
    """A user's text in quotes, short enough for a message."""
    return f"'{text}'" if len(text) <= limit else f"'{text[: limit - 1]}…'"


def explain(error: BaseException) -> str | None:
    """One line for whatever a user or their machine can cause. None for a fault of this program."""
    out_of_memory = "The memory ran out. Try a shorter prompt or a smaller model, or raise the limit if one is set."
    if isinstance(error, LabError):
        return str(error)
    if isinstance(error, MemoryError):
        return out_of_memory
    # Under a ulimit, the first thing to fail may be a library's code or a thread's stack.
    if any(
        sign in str(error) for sign in ("failed to map segment", "Cannot allocate memory", "can't start new thread")
    ):
        return out_of_memory
    if isinstance(error, OSError):
        subject = f"Cannot use {error.filename}" if error.filename else "The system refused to read or write"
        return f"{subject}: {error.strerror or error}."
    return None
