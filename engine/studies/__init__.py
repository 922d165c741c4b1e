"""Questions about all of a model's answers. Each study returns a table that the app and the command both show."""
