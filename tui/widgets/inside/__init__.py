"""The Inside screen's panes."""
