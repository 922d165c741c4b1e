import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from llmlab.tui.drawing.chart import Chart
from llmlab.tui.drawing.marks import COLUMNS


def eighths_of_lowest(chart):
    """Of the first column, as a terminal would fill it."""
    total = 0
    for _, _, first, *_ in chart.rows("", {}, [], {})[1:-2]:
        inks, height = first.ink.split(), COLUMNS.index(first.text[0])
        total += height if "area0" in inks else 0
        total += 8 - height if "on-area0" in inks else 0
    return total


@given(st.integers(0, 48), st.integers(0, 48))
def test_an_area_that_shares_a_cell_with_two_others_is_off_by_at_most_the_thinnest(one, other):
    low, high = sorted((one, other))
    chart = Chart(20, 9, 1, 48, solid=True)  # six rows of eight steps
    chart.fill({area: np.full(chart.columns, size) for area, size in enumerate((low, high - low, 48 - high))})
    assert abs(eighths_of_lowest(chart) - low) <= 2
