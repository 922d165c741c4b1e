"""The Studies screen's panes."""
