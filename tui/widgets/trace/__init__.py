"""The Trace screen's panes."""
