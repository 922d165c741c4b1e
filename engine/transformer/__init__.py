"""The one transformer behind every model here. Start reading at `forward.py`."""
