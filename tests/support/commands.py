"""Running `llmlab` in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from llmlab.tui.commands.main import main


def llmlab(*words):
    """The status, standard output and standard error."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as exit:
            status = exit.code
    out.flush()
    return status, out.buffer.getvalue().decode(), err.getvalue()


def as_json(*words):
    status, out, err = llmlab(words[0], "--json", *words[1:])
    assert status == 0, err
    return json.loads(out)
