"""The Train screen's panes."""
