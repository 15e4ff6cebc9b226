"""Finds spikes of negative posts in counts by event time. docs/models.md explains the test."""

from feelwire.spikes.search import QUIET, Evidence, Spike, counts_needed, find_spikes
from feelwire.spikes.thresholds import THRESHOLDS, Thresholds
from feelwire.spikes.windows import Counts

__all__ = [
    "QUIET",
    "THRESHOLDS",
    "Counts",
    "Evidence",
    "Spike",
    "Thresholds",
    "counts_needed",
    "find_spikes",
]
