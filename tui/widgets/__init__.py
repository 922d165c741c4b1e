"""A widget for each pane. Each draws from the state, and can describe itself and give its figures for export."""
