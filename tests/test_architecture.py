import ast
import importlib.util

from tests.support.paths import ROOT

# Each may import only from those before it.
LAYERS = "tables sampling transformer kernels edits models generation analysis studies training".split()  # noqa: SIM905


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        package = ".".join(["llmlab", *path.relative_to(ROOT).parts[:-1]])
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield path, importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            elif isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)


def test_the_engine_knows_no_terminal_and_its_imports_run_one_way():
    assert not [found for found in imports("engine") if found[1].startswith(("llmlab.tui", "textual", "rich"))]
    for index, layer in enumerate(LAYERS):
        later = tuple(f"llmlab.engine.{name}" for name in LAYERS[index + 1 :])
        assert not [found for found in imports(f"engine/{layer}") if found[1].startswith(later)]


def test_only_the_kernels_know_numba():
    knowing = {path.parent.name for path, name in imports("engine") if name.startswith(("numba", "llvmlite"))}
    assert knowing == {"kernels"}


def test_the_state_the_reports_and_the_commands_know_no_textual():
    for folder in ("state", "lessons", "reports", "commands"):
        views = ("textual", "llmlab.tui.widgets", "llmlab.tui.screens", "llmlab.tui.modals")
        assert not [found for found in imports(f"tui/{folder}") if found[1].startswith(views)]


def test_only_the_terminal_folder_imports_textuals_internals():
    assert {path.parent.name for path, name in imports("tui") if name.startswith("textual") and "._" in name} == {
        "terminal"
    }
