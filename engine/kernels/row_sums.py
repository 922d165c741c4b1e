"""y = x · w for matrices stored [in, out]: GPT-2's weights, and attention's keys and values.

Row k of w, times x[k], is added to the outputs, for one k after another. That is done for each band of 128 rows,
and then the bands' sums are added in turn. Zeros at the end of x change no bit, so positions that attention masks out
might as well not be there.
"""

from typing import Any

import numpy as np

from .compiling import inline, inner
from .decoders import decode_across
from .dot_products import LEAST_SHARED
from .sharing import THREADS, shared
from .vectors import (
    CACHE_LINE,
    LANES,
    TILE_ROWS,
    TILE_VECTORS,
    add,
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
BAND = 128  # rows. So many of a panel fill most of the first-level cache
FEW_ROWS = 3 * TILE_ROWS  # of x. With so few, the time goes into reading w, which is fastest in its own order
STREAMED_ROWS = 4  # of w at a time, then
CACHED_ROWS = 264  # of x at a time
_panel_space = stack_space(BAND * COLUMNS)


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
    sums = load_tile(y_rows, left, count if top % BAND else 0)  # go on with a band, or begin one
    for k in range(depth):
        sums = add_products(sums, broadcast_down(x_rows, top + k), load_tile((panel,), k * COLUMNS, COLUMNS))
    store_tile(y_rows, left, count, add(load_tile(y_rows, left, count), sums) if top >= BAND else sums)


@inner
def _multiply(x: Any, w: Any, y: Any, first_column: int, end_column: int) -> None:
    panel = _panel_space()
    last = len(x) - 1
    tiled = (len(x) + TILE_ROWS // 2) // TILE_ROWS * TILE_ROWS
    is_streaming = len(x) <= FEW_ROWS and len(w) <= BAND and w.shape[1] > COLUMNS
    if not is_streaming:
        step = BAND
    elif len(x) == 1:
        step = STREAMED_ROWS
    else:
        step = STREAMED_ROWS * (2 if len(x) <= TILE_ROWS else 4)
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


@shared
def _bands(first: int, end: int, x: Any, w: Any, sums: Any) -> None:
    for band in range(first, end):
        rows = slice(band * BAND, (band + 1) * BAND)
        _multiply(x[:, rows], w[rows], sums[band], np.intp(0), w.shape[1])


def multiply_columns(board: Any, x: Any, w: Any, y: Any) -> None:
    """Stacks of matrices: x [I, J, M, K] times w [I, J, K, N] gives y [I, J, M, N]."""
    matrices = x.shape[0] * x.shape[1]
    rows, columns = y.shape[2:]
    bands = (w.shape[2] + BAND - 1) // BAND
    is_large = x.size * columns > LEAST_SHARED
    if matrices == 1 and rows <= FEW_ROWS and bands > 1:
        sums = np.empty((bands, rows, columns), np.float32)
        _bands(board, bands, is_large, (x[0, 0], w[0, 0], sums))
        for band in range(bands):
            source = sums[band].reshape(y.size)
            target = y.reshape(y.size)
            for index in range(y.size):
                target[index] = target[index] + source[index] if band else source[index]
        return
    panels = (columns + COLUMNS - 1) // COLUMNS
    strips = min(panels, (6 * board[THREADS] + matrices - 1) // matrices)
    width = (panels + strips - 1) // strips * COLUMNS
    strips = (columns + width - 1) // width
    _strips(board, matrices * strips, is_large, (x, w, y, strips, width))
