"""From logits to a token: the knobs, the stages they drive, the chain of stages, and the draw."""
