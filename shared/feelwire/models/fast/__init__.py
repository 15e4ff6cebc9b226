"""The fast model: split-and-pool polarity and two-stage cause extraction, in numpy alone."""

from feelwire.models.fast.model import FastModel

__all__ = ["FastModel"]
