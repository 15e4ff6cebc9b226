"""Trains the accurate model from the data folder. This needs the `train` extra."""
