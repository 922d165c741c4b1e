"""Bundled corpora, models and lessons."""
