from textual import events

from tests.support.app import using


async def test_the_wheel_moves_the_pane_under_the_pointer_and_leaves_the_focus():
    async with using() as user:
        await user.mouse(events.MouseScrollDown, *user.place_of("L1H0  "))
        assert "L0H1 looks here" in user.screen and user.focus == "bars" and user.lab.choices.candidate is None


async def test_a_slider_can_be_dragged():
    async with using() as user:
        x, y = user.place_of("━●───")
        await user.drag((x + 1, y), (x + 2, y), (79, y))
        assert user.session.experiment.sampler.temperature == 10
        await user.press("u")
        assert user.session.experiment.sampler.temperature == 0.8


async def test_text_can_be_selected_and_copied():
    async with using() as user:
        x, y = user.place_of("wears the")
        await user.drag((x, y), (x + 4, y), (x + 8, y))
        await user.press("ctrl+c")
        assert user.app.clipboard == "wears the" and user.app.is_running
