"""The Lab screen: one answer, and a cursor that every pane follows."""
