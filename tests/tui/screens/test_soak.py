import pytest

from llmlab.tui.keys import SCREENS
from tests.support.paths import CHECKPOINTS
from tests.support.soak import MODELS, soak


@pytest.mark.parametrize(("seed", "models"), [(1, MODELS), (2, [CHECKPOINTS / "gpt2", CHECKPOINTS / "llama"])])
async def test_random_use_raises_nothing(seed, models):
    assert len(await soak(seed, 400, models)) == len(SCREENS)
