from hypothesis import strategies as st

from llmlab.engine import Sampler
from llmlab.engine.sampling.settings import KNOBS, ORDERS

seeds = st.integers(0, 2**32 - 1)
_settings = st.sampled_from([(field, notch) for field, knob in KNOBS.items() for notch in knob.notches])
samplers = st.builds(
    lambda settings, order: Sampler(**dict(settings), order=order),
    st.lists(_settings, max_size=3),
    st.sampled_from(list(ORDERS)),
)
