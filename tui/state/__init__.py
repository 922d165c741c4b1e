"""What the app knows: the experiment, its history, and the work under way."""
