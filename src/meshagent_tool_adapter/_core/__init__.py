"""The way from a result to the model. Start at `pipeline`."""
