"""The terminal side: the app, and the commands that do the same work without a screen."""
