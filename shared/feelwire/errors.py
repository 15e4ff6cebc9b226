"""Errors whose message is written for the user, and shown without a traceback."""


class FeelwireError(Exception):
    """The base of every error that feelwire raises on purpose."""


class InvalidInputError(FeelwireError, ValueError):
    """A post, row, target or setting that cannot be used as it is."""


class ModelError(FeelwireError):
    """A model folder or a set of vectors that is missing, damaged or too new."""
