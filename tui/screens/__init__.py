"""A Textual screen for each tab. Each composes its panes, and owns the actions that no one pane does."""
