"""What the app knows: the experiment, its history, and the work under way. Nothing here draws or knows Textual."""
