"""Boxes that open over a screen, and take the keys until they close."""
