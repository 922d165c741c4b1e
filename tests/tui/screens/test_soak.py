import pytest

from llmlab.tui.keys import SCREENS
from tests.support.chat import chat_model
from tests.support.gguf import GGUF
from tests.support.soak import MODELS, soak


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "models"), [(1, MODELS), (2, ["./model", "./model", GGUF / "gemma3.gguf"])])
async def test_random_use_raises_nothing_and_each_screen_equals_its_command(seed, models):
    chat_model()
    screens, compared = await soak(seed, 400, models)
    assert screens == set(SCREENS) and len(compared.keys() - {None}) >= 3
