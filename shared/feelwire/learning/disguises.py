"""Nonsense words that hide known ones, to find out whether their meaning can be learned back."""

import hashlib
from collections.abc import Mapping, Sequence

from feelwire.records import Span
from feelwire.text import tokenize

PROBE_PREFIX = "probe0"  # marks the gate's own nonsense, which is never shown to users

_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"


def nonsense_for(word: str) -> str:
    digest = hashlib.sha256(word.encode()).digest()
    return "".join(_CONSONANTS[digest[i] % 14] + _VOWELS[digest[i + 4] % 5] for i in range(4))


def is_probe(word: str) -> bool:
    return word.startswith(PROBE_PREFIX)


def disguise(
    text: str, disguises: Mapping[str, str], mentions: Sequence[Span] = ()
) -> tuple[str, list[Span]]:
    """`text` with each key outside the mentions replaced, and where the mentions then are."""
    moved = list(mentions)
    for word, start, end in reversed(tokenize(text)):
        if word in disguises and not any(start < last and first < end for first, last in mentions):
            text = text[:start] + disguises[word] + text[end:]
            shift = len(disguises[word]) - (end - start)
            moved = [(a + shift, b + shift) if a >= end else (a, b) for a, b in moved]
    return text, moved
