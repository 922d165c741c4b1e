"""The Sampler screen: a bench for the last step of a model."""
