"""The accurate model: polarity, emotion and cause for every target from one encoder pass."""

from feelwire.models.accurate.model import AccurateModel

__all__ = ["AccurateModel"]
