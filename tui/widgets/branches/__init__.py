"""The Branches screen's panes."""
