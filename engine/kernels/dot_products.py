"""y = x · wᵀ for a matrix stored [out, in], as most models store theirs.

An output is one vector of sums that runs along its row of w, and is folded at the end. A tile takes four rows of w
and one or several rows of x, so several tokens cost one reading of the weights.
"""

from typing import Any

import numpy as np

from .compiling import allocating, inline
from .decoders import decode_down
from .sharing import shared
from .vectors import (
    CACHE_LINE,
    LANES,
    TILE_ROWS,
    TILE_VECTORS,
    add_products,
    load_down,
    one_row,
    prefetch,
    put_aside,
    stack_space,
    store_totals,
    take_up,
    tile_of_rows,
    zeros,
)

CACHED_FLOATS = 2**17  # of x at a time: so many stay in the second-level cache while the weights stream by
LEAST_SHARED = 2**15  # products; a smaller job is done before a helper could start
PART_ROWS = 16
STRETCH = 512  # so much of a tile's rows of x stays in the first-level cache, and serves all the rows of w in a part
TILE_BYTES = TILE_ROWS * TILE_VECTORS * LANES * 4
_sums_space = stack_space(PART_ROWS * TILE_ROWS * LANES)


@inline
def add_stretch(sums: Any, x_rows: Any, w: Any, w_rows: Any, start: int, stop: int, ahead: int, pace: int) -> Any:
    """Go on summing for some rows of x and four of w. Each step also fetches `pace` bytes of later weights."""
    whole = stop - stop % LANES
    lines = TILE_VECTORS * LANES * w.itemsize // CACHE_LINE
    for k in range(start, whole, LANES):
        prefetch(ahead)
        if len(x_rows) == 1 or pace > CACHE_LINE:
            for line in range(1, lines):
                prefetch(ahead + line * CACHE_LINE)
        ahead += pace
        sums = add_products(sums, load_down(x_rows, k), decode_down(w, w_rows, k, None))
    if whole < stop:
        sums = add_products(sums, load_down(x_rows, whole), decode_down(w, w_rows, whole, stop - whole))
    return sums


@inline
def row_of(w: Any, order: Any, n: int) -> Any:
    return one_row(w, order[min(n, len(order) - 1)], len(w))[0]


@inline
def four_rows(w: Any, order: Any, n: int) -> Any:
    return row_of(w, order, n), row_of(w, order, n + 1), row_of(w, order, n + 2), row_of(w, order, n + 3)


@inline
def _part(x_rows: Any, w: Any, order: Any, y_rows: Any, first: int, stretch: int, ahead: int, pace: int) -> int:
    """The outputs of one part for some rows of x. Gives how far the fetching has come."""
    aside = _sums_space()
    width = w.shape[1]
    for start in range(0, width, stretch):
        stop = min(start + stretch, width)
        for n in range(first, min(first + PART_ROWS, len(order)), TILE_VECTORS):
            w_rows = four_rows(w, order, n)
            place = aside + (n - first) // TILE_VECTORS * TILE_BYTES
            sums = take_up(place, x_rows) if start else zeros(x_rows)
            sums = add_stretch(sums, x_rows, w, w_rows, start, stop, ahead, pace)
            ahead += pace * ((stop - start) // LANES)
            if stop < width:
                put_aside(place, sums)
            else:
                store_totals(y_rows, n, len(order) - n, sums)
    return ahead


@shared
def _outputs(first: int, end: int, x: Any, w: Any, order: Any, y: Any) -> None:
    last = len(x) - 1
    width = w.shape[1]
    tiled = (len(x) + TILE_ROWS // 2) // TILE_ROWS * TILE_ROWS  # a tile that is half full still pays
    passes = tiled // TILE_ROWS + max(0, len(x) - tiled)
    pace = TILE_VECTORS * LANES * w.itemsize // passes
    for n in range(first * PART_ROWS, end * PART_ROWS, PART_ROWS):
        ahead = row_of(w, order, n + (TILE_VECTORS if len(x) == 1 else PART_ROWS))
        for m in range(0, tiled, TILE_ROWS):
            ahead = _part(tile_of_rows(x, m, last), w, order, tile_of_rows(y, m, last), n, STRETCH, ahead, pace)
        for m in range(tiled, len(x)):
            ahead = _part(one_row(x, m, last), w, order, one_row(y, m, last), n, width, ahead, pace)


@allocating
def aligned_rows(x: Any, most: int) -> Any:
    """Room for the rows of x that are taken at once. They start on cache lines, and not all on the same cache sets."""
    count = min(len(x), most, max(2 * TILE_ROWS, CACHED_FLOATS // x.shape[1] // TILE_ROWS * TILE_ROWS))
    stride = (x.shape[1] + 15) // 16 * 16 + 16
    space = np.empty(count * stride + 16, np.float32)
    skip = -np.int64(space.ctypes.data) % CACHE_LINE // 4
    return space[skip : skip + count * stride].reshape((count, stride))


@inline
def fill(aligned: Any, x: Any, start: int) -> int:
    """Copy rows of x from `start`, with zeros after each. Gives their number."""
    count = min(len(aligned), len(x) - start)
    for m in range(count):
        source, target = x[start + m], aligned[m]
        for k in range(len(source)):
            target[k] = source[k]
        for k in range(len(source), len(target)):
            target[k] = 0
    return count


def multiply_rows(board: Any, x: Any, w: Any, order: Any, y: Any) -> None:
    """x is [M, K], w is [rows, K], and y[m, n] becomes x[m] · w[order[n]]."""
    aligned = aligned_rows(x, len(x))
    parts = (len(order) + PART_ROWS - 1) // PART_ROWS
    for start in range(0, len(x), len(aligned)):
        count = fill(aligned, x, start)
        is_large = count * x.shape[1] * len(order) > LEAST_SHARED
        _outputs(board, parts, is_large, (aligned[:count], w, order, y[start : start + count]))
