"""Reads the store: what the report, the board and spike detection see."""

from feelwire.view.view import REASON_SAMPLE, View

__all__ = ["REASON_SAMPLE", "View"]
