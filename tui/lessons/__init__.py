"""Lessons: their text format, the live figures that they quote, and the tutor that plays them."""
