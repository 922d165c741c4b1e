"""The Sampler screen's panes."""
