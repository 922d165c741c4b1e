"""The yardstick: the least that a Textual app with NumPy can be."""

import numpy as np
from textual.app import App
from textual.widgets import Static


class Empty(App):
    def compose(self):
        yield Static("q quit")

    def on_key(self):
        self.query_one(Static).update(f"q quit {np.random.default_rng().random()}")


Empty().run()
