"""Trains the accurate model from the data folder. This needs the `train` extra."""

from feelwire.training.accurate.pipeline import train

__all__ = ["train"]
