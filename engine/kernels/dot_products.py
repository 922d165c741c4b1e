"""y = x · wᵀ for a matrix stored [out, in], as most models store theirs.

An output is one vector of sums that runs along its row of w, and is folded at the end. A tile takes four rows of w
and one or several rows of x, so several tokens cost one reading of the weights.
"""

from typing import Any

import numpy as np

from .compiling import inline
from .decoders import decode_down
from .sharing import shared
from .vectors import (
    LANES,
    TILE_ROWS,
    TILE_VECTORS,
    add_products,
    load_down,
    one_row,
    prefetch,
    store_totals,
    tile_of_rows,
    zeros,
)

CACHED_FLOATS = 2**17  # of x at a time: so many stay in the second-level cache while the weights stream by
LEAST_SHARED = 2**15  # products; a smaller job is done before a helper could start
PART_ROWS = 16
CACHE_LINE = 64


@inline
def _tile(x_rows: Any, w: Any, w_rows: Any, ahead: int, pace: int) -> Any:
    """The sums for some rows of x and four of w. Meanwhile the next weights are fetched, `pace` bytes a step."""
    whole = w.shape[1] - w.shape[1] % LANES
    lines = TILE_VECTORS * LANES * w.itemsize // CACHE_LINE
    sums = zeros(x_rows)
    for k in range(0, whole, LANES):
        prefetch(ahead)
        if len(x_rows) == 1 or pace > CACHE_LINE:
            for line in range(1, lines):
                prefetch(ahead + line * CACHE_LINE)
        ahead += pace
        sums = add_products(sums, load_down(x_rows, k), decode_down(w, w_rows, k, None))
    if whole < w.shape[1]:
        sums = add_products(sums, load_down(x_rows, whole), decode_down(w, w_rows, whole, w.shape[1] - whole))
    return sums


@inline
def _row(w: Any, order: Any, n: int) -> Any:
    return one_row(w, order[min(n, len(order) - 1)], len(w))[0]


@shared
def _outputs(first: int, end: int, x: Any, w: Any, order: Any, y: Any) -> None:
    last, outputs = len(x) - 1, len(order)
    tiled = (len(x) + TILE_ROWS // 2) // TILE_ROWS * TILE_ROWS  # a tile that is half full still pays
    passes = tiled // TILE_ROWS + max(0, len(x) - tiled)
    pace = TILE_VECTORS * LANES * w.itemsize // passes
    for n in range(first * PART_ROWS, min(end * PART_ROWS, outputs), TILE_VECTORS):
        w_rows = _row(w, order, n), _row(w, order, n + 1), _row(w, order, n + 2), _row(w, order, n + 3)
        ahead, stretch = _row(w, order, n + TILE_VECTORS), pace * (w.shape[1] // LANES)
        for m in range(0, tiled, TILE_ROWS):
            tile = _tile(tile_of_rows(x, m, last), w, w_rows, ahead, pace)
            store_totals(tile_of_rows(y, m, last), n, outputs - n, tile)
            ahead += stretch
        for m in range(tiled, len(x)):
            store_totals(one_row(y, m, last), n, outputs - n, _tile(one_row(x, m, last), w, w_rows, ahead, pace))
            ahead += stretch


def multiply_rows(board: Any, x: Any, w: Any, order: Any, y: Any) -> None:
    """x is [M, K], w is [rows, K], and y[m, n] becomes x[m] · w[order[n]]."""
    width = x.shape[1]
    at_once = min(len(x), max(2 * TILE_ROWS, CACHED_FLOATS // width // TILE_ROWS * TILE_ROWS))
    # A copy of x whose rows start on cache lines, end in zeros, and do not all fall on the same cache sets.
    stride = (width + 15) // 16 * 16 + 16
    space = np.empty(at_once * stride + 16, np.float32)
    skip = -np.int64(space.ctypes.data) % CACHE_LINE // 4
    aligned = space[skip : skip + at_once * stride].reshape((at_once, stride))
    parts = (len(order) + PART_ROWS - 1) // PART_ROWS
    for start in range(0, len(x), at_once):
        count = min(at_once, len(x) - start)
        for m in range(count):
            source, target = x[start + m], aligned[m]
            for k in range(width):
                target[k] = source[k]
            for k in range(width, stride):
                target[k] = 0
        is_large = count * width * len(order) > LEAST_SHARED
        _outputs(board, parts, is_large, (aligned[:count], w, order, y[start : start + count]))
