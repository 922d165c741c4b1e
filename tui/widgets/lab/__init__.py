"""The Lab's panes. They all follow one cursor."""
