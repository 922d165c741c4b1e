import pytest

from tests.support.app import using
from tests.support.paths import CHECKPOINTS

SIZES = [(72, 20), (80, 24), (119, 33), (120, 34), (120, 41), (200, 60)]


@pytest.mark.parametrize(
    ("model", "keys"),
    [("tiny", ""), ("tiny", "d"), ("bigram", ""), (CHECKPOINTS / "gpt2", ""), ("tiny", "] d"), ("tiny", "] ] b enter"),
     ("tiny", "[ d"), ("tiny", "I d"), (CHECKPOINTS / "gpt2", "I home"), ("tiny", "] w"),
     ("tiny", "@Trace d"), ("tiny", "D"), ("tiny", "@Branches d"), ("tiny", "M t i n y @ 1 0 0 enter")],
)  # fmt: skip
@pytest.mark.slow
async def test_at_any_size_the_focused_pane_is_in_view_with_room_inside_and_no_pane_is_cut_off(model, keys):
    async with using(model, "--preset", "llama.cpp", "--dry", 1, "--xtc", 1) as user:
        await user.press(keys)
        for size in SIZES:
            await user.resize(size)
            for _ in user.app.tab.stops():
                await user.press("tab")
                tab = user.app.tab
                assert tab.panes[tab.chosen].size.height >= 1 and "┏━" in user.screen, user.screen
                assert sum(map(user.screen.count, "╭┏")) == sum(map(user.screen.count, "╯┛")), user.screen
