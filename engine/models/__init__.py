"""What can be opened: each kind of model, its text, and its files."""
