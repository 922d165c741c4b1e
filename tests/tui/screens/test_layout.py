from itertools import product
from types import SimpleNamespace

import pytest

from llmlab.tui.drawing.rows import width_of
from llmlab.tui.lab.layout import arrange
from tests.support.app import using

LOWEST = 13  # the least terminal, less its header, its footer and a lesson


@pytest.mark.parametrize(
    ("layers", "heads", "unit"), [(0, 0, "word"), (2, 2, "character"), (6, 8, "token"), (36, 32, "token")]
)
def test_the_labs_panes_fill_any_room_and_each_has_a_line_inside(layers, heads, unit):
    model = SimpleNamespace(layers=layers, heads_per_layer=heads, heads=range(layers * heads), unit=unit)
    foci = ("bars", "heads", "knobs", "lens", "stream")
    for case in product((72, 120), range(LOWEST, 70), (1, 5, 99), foci, ("", "matrix"), ("", "strips")):
        bands = arrange(model, *case)
        heights = [{sum(tall for _, tall in panes) for _, panes in band} for band in bands]
        assert all(len(each) == 1 for each in heights) and sum(map(min, heights)) == case[1], case
        assert all(tall == 0 or tall >= 3 for band in bands for _, panes in band for _, tall in panes), case


@pytest.mark.parametrize("keys", ["", "]", "] g", "] ] b enter", "] ] enter enter", "[", "[ f enter"])
async def test_every_screen_fills_any_room(keys):
    async with using("--preset", "llama.cpp", "--dry", 1, "--xtc", 1, "--repeat-penalty", 2) as user:
        await user.press(keys)
        for width, height in product((72, 120), range(LOWEST, 42)):
            assert [width_of(row) for row in user.screens.current.draw(width, height)] == [width] * height
