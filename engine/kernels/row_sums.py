"""y = x · w for matrices stored [in, out]: GPT-2's weights, and attention's keys and values.

Row k of w, times x[k], is added to the outputs, for one k after another. Zeros at the end of x change no bit, so
positions that attention masks out might as well not be there.
"""

from typing import Any

from .compiling import inline, inner
from .decoders import decode_across
from .dot_products import CACHE_LINE, LEAST_SHARED
from .sharing import THREADS, shared
from .vectors import (
    LANES,
    TILE_ROWS,
    TILE_VECTORS,
    add_products,
    broadcast_down,
    load_tile,
    one_row,
    prefetch,
    stack_space,
    store_tile,
    tile_of_rows,
)

COLUMNS = TILE_VECTORS * LANES  # of a panel
DEPTH = 128  # rows of a panel, which then fills most of the first-level cache
SHALLOW = 16  # with few rows of x nothing is used twice, and it is faster to read w nearly in its own order
CACHED_ROWS = 264  # of x at a time
_panel_space = stack_space(DEPTH * COLUMNS)


@inline
def _pack(w: Any, top: int, depth: int, left: int, panel: int, fetch_below: int) -> None:
    """Widen a piece of w into a panel with no gaps."""
    count = w.shape[1] - left
    for k in range(depth):
        (row,) = one_row(w, top + k, len(w))
        for offset in range(0, COLUMNS * w.itemsize, CACHE_LINE):
            prefetch(row + fetch_below + left * w.itemsize + offset)
        if count >= COLUMNS:
            store_tile((panel,), k * COLUMNS, COLUMNS, decode_across(w, row, left, None))
        else:
            store_tile((panel,), k * COLUMNS, COLUMNS, decode_across(w, row, left, count))


@inline
def _tile(x_rows: Any, y_rows: Any, top: int, depth: int, left: int, count: int, panel: int) -> None:
    sums = load_tile(y_rows, left, count if top else 0)
    for k in range(depth):
        sums = add_products(sums, broadcast_down(x_rows, top + k), load_tile((panel,), k * COLUMNS, COLUMNS))
    store_tile(y_rows, left, count, sums)


@inner
def _multiply(x: Any, w: Any, y: Any, first_column: int, end_column: int) -> None:
    panel, last = _panel_space(), len(x) - 1
    tiled = (len(x) + TILE_ROWS // 2) // TILE_ROWS * TILE_ROWS
    is_streaming = len(x) <= 3 * TILE_ROWS and w.shape[1] > COLUMNS
    step = SHALLOW if is_streaming else DEPTH
    fetch_below = step * w.strides[0] if is_streaming else COLUMNS * w.itemsize
    for top in range(0, len(w), step):
        depth = min(step, len(w) - top)
        for left in range(first_column, end_column, COLUMNS):
            count = min(COLUMNS, end_column - left)
            _pack(w, top, depth, left, panel, fetch_below)
            for m in range(0, tiled, TILE_ROWS):
                _tile(tile_of_rows(x, m, last), tile_of_rows(y, m, last), top, depth, left, count, panel)
            for m in range(tiled, len(x)):
                _tile(one_row(x, m, last), one_row(y, m, last), top, depth, left, count, panel)


@shared
def _strips(first: int, end: int, x: Any, w: Any, y: Any, strips: int, width: int) -> None:
    """A part is a strip of columns of one of the matrices."""
    for part in range(first, end):
        matrix, strip = divmod(part, strips)
        i, j = divmod(matrix, x.shape[1])
        for start in range(0, x.shape[2], CACHED_ROWS):
            rows = slice(start, start + CACHED_ROWS)
            _multiply(x[i, j, rows], w[i, j], y[i, j, rows], strip * width, min((strip + 1) * width, w.shape[3]))


def multiply_columns(board: Any, x: Any, w: Any, y: Any) -> None:
    """Stacks of matrices: x [I, J, M, K] times w [I, J, K, N] gives y [I, J, M, N]."""
    matrices, panels = x.shape[0] * x.shape[1], (w.shape[3] + COLUMNS - 1) // COLUMNS
    wanted = board[THREADS] * (1 if x.shape[2] <= 3 * TILE_ROWS else 6)  # wide strips stream best
    strips = min(panels, (wanted + matrices - 1) // matrices)
    width = (panels + strips - 1) // strips * COLUMNS
    strips = (w.shape[3] + width - 1) // width
    _strips(board, matrices * strips, x.size * w.shape[3] > LEAST_SHARED, (x, w, y, strips, width))
