"""Changing what a model computes. There are four edits: off, patch, steer and hide."""
