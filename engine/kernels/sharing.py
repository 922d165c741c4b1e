"""Sharing a kernel's work among threads, through a small array that all of them watch: the board.

The caller posts a job and starts on it at once. Any helper that is awake claims parts of it too. So the caller
waits only for parts that are under way, and never for a helper that is asleep or has no core. Numba's own thread
pools wait for every thread in each call, which on a busy machine is several times slower than one thread.
"""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .compiling import Compiled, inline, inner, intrinsic
from .vectors import INT32, INT64, call

# Places on the board. What changes often lies in a cache line of its own.
IN_USE, THREADS, TASK, ARGUMENTS, PARTS = range(5)
UNCLAIMED, DONE, BOARD_SIZE = 16, 32, 48
IDLE_TURNS = 30_000  # about a millisecond, which bridges the gaps between the kernels of a pass
_TASK_TYPE = ir.FunctionType(ir.VoidType(), [INT64] * 3)  # the address of the arguments, the first part, the end
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def _read(_: Any, board: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_place(context, builder, signature, arguments), "acquire", 8)

    return types.int64(board, types.intp), build


@intrinsic
def _add(_: Any, board: Any, place: Any, amount: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", _place(context, builder, signature, arguments), arguments[2], "acq_rel")

    return types.int64(board, types.intp, types.int64), build


@intrinsic
def _replace(_: Any, board: Any, place: Any, old: Any, new: Any) -> Any:
    """True if it still held `old`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = _place(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(at, *arguments[2:], "acq_rel", "acquire"), 1)

    return types.boolean(board, types.intp, types.int64, types.int64), build


@intrinsic
def _pause(_: Any) -> Any:
    def build(_: Any, builder: Any, *__: Any) -> None:
        if _IS_X86:
            call(builder, "llvm.x86.sse2.pause", ir.VoidType(), [])
        else:
            call(builder, "llvm.aarch64.isb", ir.VoidType(), [INT32(15)])

    return types.none(), build


@intrinsic
def _perform(_: Any, task: Any, arguments: Any, first: Any, end: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, values: Any) -> None:
        builder.call(builder.inttoptr(values[0], _TASK_TYPE.as_pointer()), values[1:])

    return types.none(*[types.int64] * 4), build


@inline
def _take_parts(board: Any) -> bool:
    """False if none is left. Shares shrink towards the end, so that all threads finish together."""
    left = _read(board, UNCLAIMED)
    if left == 0:
        return False
    count = max(1, left // board[THREADS])
    if _replace(board, UNCLAIMED, left, left - count):  # the job cannot end now, so its description holds
        first = board[PARTS] - left
        _perform(board[TASK], board[ARGUMENTS], first, first + count)
        _add(board, DONE, count)
    return True


@inner
def _run(board: Any, task: int, arguments: int, parts: int, is_large: bool) -> None:
    if not (is_large and parts > 1 and board[THREADS] > 1 and _replace(board, IN_USE, 0, 1)):
        _perform(task, arguments, 0, parts)
        return
    board[TASK] = task
    board[ARGUMENTS] = arguments
    board[PARTS] = parts
    board[DONE] = 0
    _add(board, UNCLAIMED, parts)
    while _take_parts(board):
        pass
    while _read(board, DONE) < parts:
        _pause()
    _add(board, IN_USE, -1)


def help_out(board: Any, number: int) -> None:
    """A helper's life while it is awake: until no work has come for a while, or there are too many threads."""
    idle = 0
    while idle < IDLE_TURNS and number < _read(board, THREADS):
        if _take_parts(board):
            idle = 0
        else:
            idle += 1
            _pause()


def shared(function: Callable[..., None]) -> Compiled:
    """Turn `function(first, end, *arguments)`, which does some parts of a job, into one that has all of them done.

    A kernel calls the result as `(board, parts, is_large, arguments)`. A job that is not large is done alone.
    """
    task = inner(function)

    @intrinsic
    def run(typing: Any, board: Any, parts: Any, is_large: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> None:
            stored = builder.ptrtoint(cgutils.alloca_once_value(builder, values[3]), INT64)
            entry = builder.ptrtoint(_entry_point(context, builder.module, task, arguments), INT64)
            kinds = (board, types.int64, types.int64, types.int64, types.boolean)
            _call(context, builder, _run, kinds, [values[0], entry, stored, values[1], values[2]])

        return types.none(board, types.int64, types.boolean, arguments), build

    compiled: Compiled = run
    return compiled


def _entry_point(context: Any, module: Any, task: Any, arguments: Any) -> Any:
    """A plain function that unpacks the arguments and calls the task, so that a helper needs only its address."""
    entry = ir.Function(module, _TASK_TYPE, module.get_unique_name("task"))
    entry.linkage = "internal"
    builder = ir.IRBuilder(entry.append_basic_block())
    stored = builder.load(builder.inttoptr(entry.args[0], context.get_value_type(arguments).as_pointer()))
    values = [*entry.args[1:], *cgutils.unpack_tuple(builder, stored)]
    _call(context, builder, task, (types.int64, types.int64, *arguments), values)
    builder.ret_void()
    return entry


def _call(context: Any, builder: Any, function: Any, kinds: tuple[Any, ...], values: list[Any]) -> None:
    result = function.get_compile_result(types.none(*kinds))
    context.add_linking_libs([result.library])
    context.call_internal_no_propagate(builder, result.fndesc, result.signature, values)
