"""How the author of a post feels about each target in it, and why."""

from feelwire.analyzer import Analyzer
from feelwire.errors import FeelwireError, InvalidInputError, ModelError
from feelwire.records import Opinion, Phrase, Post
from feelwire.targets import Target

__all__ = [
    "Analyzer",
    "FeelwireError",
    "InvalidInputError",
    "ModelError",
    "Opinion",
    "Phrase",
    "Post",
    "Target",
]
