"""How a worker fails. Invalid input is `feelwire.InvalidInputError`, and becomes a dead letter."""

from feelwire.errors import FeelwireError


class RetryableError(FeelwireError):
    """Something is away for now: the loop backs off and steps again, and nothing is lost."""


class FatalError(FeelwireError):
    """Trying again cannot help: the process exits non-zero with this message."""
