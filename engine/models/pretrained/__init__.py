"""Hugging Face models. A field of their config is honoured, or refused by name; never ignored."""
