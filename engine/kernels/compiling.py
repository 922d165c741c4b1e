"""How Numba is asked to compile."""

import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Literal

import numba
import numpy as np
from numba import extending, types
from numba.core import event

from ..transformer import quantised

Compiled = Callable[..., Any]
_FILES = [*sorted(Path(__file__).parent.glob("*.py")), Path(quantised.__file__)]
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in _FILES))


def array(item: Any, axes: int, layout: Literal["C", "A"] = "C", writable: bool = False) -> Any:
    """The type of an argument. Layout "A" takes any strides, but the kernels need a last axis with no gaps."""
    return types.Array(numba.from_dtype(np.dtype(item)), axes, layout, readonly=not writable)


BOARD = array(np.int64, 1, writable=True)  # see `sharing.py`


def kernel(function: Callable[..., Any], *arguments: Any) -> Compiled:
    """A function for Python to call, which runs without the interpreter's lock.

    It is compiled now, or loaded from the cache on disk. Its types are fixed, so that nothing is compiled later.
    """
    # Numba notices a change to the function's own file only. A name that stands for all of these files mends that.
    function.__qualname__ = f"{function.__name__}_{_SOURCES:08x}"
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        compiled.enable_caching()
    compiled.compile(arguments)
    compiled.disable_compile()
    result: Compiled = compiled
    return result


class _Listener(event.Listener):
    def __init__(self, on_start: Callable[[], object]) -> None:
        self._on_start = on_start

    def on_start(self, event: object) -> None:
        self._on_start()

    def on_end(self, event: object) -> None:
        pass


def telling(on_compile: Callable[[], object]) -> AbstractContextManager[object]:
    """Within this, `on_compile` is called whenever the cache does not have a kernel."""
    listening: AbstractContextManager[object] = event.install_listener("numba:compile", _Listener(on_compile))
    return listening


def inner(function: Callable[..., Any], **options: Any) -> Compiled:
    """A function that only kernels call. It allocates nothing, so it need not count references."""
    settings: dict[str, Any] = {
        "_nrt": False,
        "error_model": "numpy",
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    compiled: Compiled = numba.njit(**settings | options)(function)
    return compiled


def allocating(function: Callable[..., Any]) -> Compiled:
    """The same, for one that makes an array."""
    return inner(function, _nrt=True)


def intrinsic(function: Callable[..., Any]) -> Compiled:
    """A function that is given the types of a call, and writes LLVM's instructions for it."""
    compiled: Compiled = extending.intrinsic(function)
    return compiled


def inline(function: Callable[..., Any]) -> Compiled:
    return inner(function, forceinline=True)


def reduction(function: Callable[..., Any]) -> Compiled:
    """A loop whose sum the compiler may spread over vector lanes. The order then depends on its length alone."""
    return inner(function, fastmath={"reassoc", "nsz"})
