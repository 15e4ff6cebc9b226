"""A post as the word pieces that the encoder reads, and the way back to its characters."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, chain, compress

from feelwire.models.accurate.spelling import Speller
from feelwire.records import Span
from feelwire.text import MAX_WORD_LENGTH, cut, normal_form, normalise, words

CACHE_SIZE = 100_000

Pieces = tuple[int, int]
"""A range of word pieces, end exclusive."""


class Spellings(dict[str, tuple[int, ...]]):
    """The pieces of each token, or of its stand-in; none for what lies between tokens."""

    def __init__(self, speller: Speller, stand_ins: Mapping[str, str]) -> None:
        self._speller = speller
        self._stand_ins = stand_ins

    def __missing__(self, part: str) -> tuple[int, ...]:
        stand_in = self._stand_ins.get(normal_form(part)) if self._stand_ins else None
        pieces = self._speller.spell(stand_in or part) if len(part) > 1 or words(part) else ()
        if len(self) >= CACHE_SIZE:
            self.clear()
        if len(part) <= MAX_WORD_LENGTH:  # a stream of longer ones would fill the memory
            self[part] = pieces
        return pieces

    def keeping(self, kept: frozenset[str]) -> Callable[[str], tuple[int, ...]]:
        """Spells the kept words as they are written, and not as their stand-ins."""
        return lambda part: self._speller.spell(part) if normalise(part) in kept else self[part]


class Reading:
    """A post's tokens and their word pieces."""

    __slots__ = ("ends", "firsts", "pieces", "starts", "tokens")

    def __init__(self, text: str, spell: Callable[[str], Sequence[int]]) -> None:
        parts = cut(text)
        spelled = list(map(spell, parts))
        offsets = list(accumulate(map(len, parts), initial=0))
        self.tokens = list(compress(parts, spelled))
        self.starts = list(compress(offsets, spelled))
        self.ends = list(compress(offsets[1:], spelled))
        self.pieces = list(chain.from_iterable(spelled))
        self.firsts = list(accumulate(map(len, filter(None, spelled)), initial=0))

    def word(self, token: int) -> str:
        return normalise(self.tokens[token])

    def tokens_under(self, span: Span) -> range:
        """The tokens that a span touches, or else the one before it."""
        after = bisect_left(self.starts, span[1])
        return range(max(min(bisect_right(self.ends, span[0]), after - 1), 0), after)

    def pieces_under(self, span: Span) -> Pieces:
        tokens = self.tokens_under(span)
        return self.firsts[tokens.start], self.firsts[tokens.stop]

    def token_at(self, piece: int) -> int:
        return bisect_right(self.firsts, piece) - 1
