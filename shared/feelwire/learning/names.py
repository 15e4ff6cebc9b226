"""The words of tracked targets' names, which must never take on a polarity."""

from collections.abc import Callable

from feelwire.targets import Matcher, Target
from feelwire.text import words


def name_words(target: Target) -> set[str]:
    """Each word of its name, aliases and tags, as the vocabulary has them."""
    terms = (target.name, *target.aliases, *target.handles, *target.hashtags, *target.cashtags)
    return {word for term in terms for word in words(term.lstrip("@#$"))}


def tracked_words(matcher: Matcher) -> Callable[[str], bool]:
    """Also true of a possessive, and of a name that is joined up as in a hashtag."""
    parts = set().union(*map(name_words, matcher.targets))
    return lambda word: word.removesuffix("'s") in parts or bool(matcher.find(f"#{word}"))
