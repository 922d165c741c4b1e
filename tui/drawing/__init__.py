"""Rows of styled text, and what is built from them: frames, charts, colours."""
