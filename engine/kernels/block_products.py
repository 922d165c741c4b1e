"""y = x · wᵀ for quantised weights. Each output is summed as in `dot_products.py`, and so has the same bits.

For one token, each block is decoded in registers as it is needed. For several, a piece of w is first widened into the
first-level cache, where it serves all of them.
"""

from typing import Any

from .block_rows import dot_rows, widen_row
from .compiling import inline, inner
from .dot_products import (
    LEAST_SHARED,
    PART_ROWS,
    STRETCH,
    TILE_BYTES,
    add_stretch,
    aligned_rows,
    fill,
    four_rows,
    row_of,
)
from .sharing import shared
from .vectors import (
    LANES,
    TILE_ROWS,
    TILE_VECTORS,
    one_row,
    put_aside,
    stack_space,
    store_totals,
    take_up,
    tile_of_rows,
    zeros,
)

FEW_ROWS = 2  # of x, which are taken singly
MOST_ROWS = 48  # of x at a time
_widened_space = stack_space(PART_ROWS * STRETCH)
_sums_space = stack_space(PART_ROWS * MOST_ROWS * LANES)


@inner
def _widen(block_type: int, row: int, later_row: int, start: int, stop: int, target: int) -> None:
    widen_row(block_type, row, later_row, start, stop, target)


@inline
def _part_singly(block_type: int, x: Any, w: Any, order: Any, y: Any, first: int, width: int) -> None:
    for n in range(first, min(first + PART_ROWS, len(order)), TILE_VECTORS):
        w_rows = four_rows(w, order, n)
        later_rows = four_rows(w, order, n + TILE_VECTORS)
        for m in range(len(x)):
            sums = dot_rows(block_type, one_row(x, m, m)[0], w_rows, later_rows, width)
            store_totals(one_row(y, m, m), n, len(order) - n, sums)


@inline
def _part_in_tiles(block_type: int, x: Any, w: Any, order: Any, y: Any, first: int, width: int) -> None:
    widened = _widened_space()
    aside = _sums_space()
    row_bytes = 4 * STRETCH
    for start in range(0, width, STRETCH):
        stop = min(start + STRETCH, width)
        origin = widened - 4 * start
        place = aside
        for n in range(first, first + PART_ROWS):
            target = origin + (n - first) * row_bytes
            _widen(block_type, row_of(w, order, n), row_of(w, order, n + PART_ROWS), start, stop, target)
        for m in range(0, len(x), TILE_ROWS):
            x_rows = tile_of_rows(x, m, len(x) - 1)
            for n in range(first, min(first + PART_ROWS, len(order)), TILE_VECTORS):
                row = origin + (n - first) * row_bytes
                w_rows = row, row + row_bytes, row + 2 * row_bytes, row + 3 * row_bytes
                sums = take_up(place, x_rows) if start else zeros(x_rows)
                # The weights are at w_rows. The second x only gives their type, float32.
                sums = add_stretch(sums, x_rows, x, w_rows, start, stop, widened, 0)
                if stop < width:
                    put_aside(place, sums)
                else:
                    store_totals(tile_of_rows(y, m, len(y) - 1), n, len(order) - n, sums)
                place += TILE_BYTES


@shared
def _outputs(first: int, end: int, block_type: int, x: Any, w: Any, order: Any, y: Any, width: int) -> None:
    for n in range(first * PART_ROWS, end * PART_ROWS, PART_ROWS):
        if len(x) <= FEW_ROWS:
            _part_singly(block_type, x, w, order, y, n, width)
        else:
            _part_in_tiles(block_type, x, w, order, y, n, width)


def multiply_blocks(board: Any, block_type: int, x: Any, w: Any, order: Any, y: Any) -> None:
    """x is [M, K], w is [rows, bytes], and y[m, n] becomes x[m] · w[order[n]]."""
    width = x.shape[1]
    parts = (len(order) + PART_ROWS - 1) // PART_ROWS
    aligned = aligned_rows(x, MOST_ROWS)
    for start in range(0, len(x), len(aligned)):
        count = fill(aligned, x, start)
        is_large = count * width * len(order) > LEAST_SHARED
        _outputs(board, parts, is_large, (block_type, aligned[:count], w, order, y[start : start + count], width))


def widen_blocks(block_type: int, w: Any, y: Any) -> None:
    """w is [rows, bytes], and y becomes its weights."""
    for n in range(len(w)):
        _widen(block_type, one_row(w, n, n)[0], one_row(w, n + 1, len(w))[0], 0, y.shape[1], one_row(y, n, n)[0])
