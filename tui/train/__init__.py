"""The Train screen: watching a model learn."""
