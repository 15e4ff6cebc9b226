"""Reads the store: what the report, the board and spike detection see."""

from feelwire.view.view import View

__all__ = ["View"]
