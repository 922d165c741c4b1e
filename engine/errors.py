"""Mistakes that a user can mend. Their messages are shown as they are, with no traceback."""


class LabError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


class BadLogitsError(LabError):
    """Scores that describe no distribution: a NaN, a +inf, or nothing but -inf."""


def excerpt(text: str, limit: int = 40) -> str:
    """A user's text in quotes, short enough for a message."""
    return f"'{text}'" if len(text) <= limit else f"'{text[: limit - 1]}…'"
