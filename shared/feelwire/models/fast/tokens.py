"""A batch of posts as flat arrays of tokens."""

import re
import struct
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast import grammar
from feelwire.models.fast.feelings import CUES
from feelwire.text import HANDLE_WORD, LINK_WORD, MAX_WORD_LENGTH, tokenize
from feelwire.vectors import Ints

Int32s = NDArray[np.int32]

UNKNOWN = -1  # the row of a word without vectors
CACHED_PIECES = 100_000
COMMON_WORDS = 15_000  # only these may be parts of a hashtag: rare ones would fit anything

_PACK = struct.Struct("=5i").pack
_PLAIN_HANDLE = re.compile(r"@\w+")
_DOUBLED = re.compile(r"(.)\1")


def code_of(word: str) -> int:
    """A word's hash. Unlike its row, it is the same under every version of the vectors."""
    return zlib.crc32(word.encode(errors="replace")) >> 1


CUE_WORDS = {code_of(word): word for word in CUES}


class Tokens(NamedTuple):
    """Offsets count characters of `text`, which is the posts with one space between them."""

    text: str
    rows: Int32s
    codes: Int32s
    kinds: Int32s
    starts: Ints
    ends: Ints
    post_starts: list[int]  # the offset of each post, and of one past the last


class Reader:
    """Tokenises each distinct piece between spaces once, since a stream keeps repeating them."""

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str] | None = None) -> None:
        self._pieces = _Pieces(rows, stand_ins or {})

    def read(self, texts: Sequence[str]) -> Tokens:
        text = " ".join(texts)
        pieces = text.replace("\n", " \n ").split(" ")
        packed = b"".join(map(self._pieces.__getitem__, pieces))
        fields = np.frombuffer(packed, np.int32).reshape(-1, 5)
        steps = fields[:, 4]
        kept = np.flatnonzero(fields[:, 2] != grammar.BLANK)
        starts = (steps.cumsum(dtype=np.intp) - steps)[kept]
        rows, codes, kinds, lengths, _ = fields.take(kept, axis=0).T.copy()
        post_starts = [0, *accumulate(len(post) + 1 for post in texts)]
        return Tokens(text, rows, codes, kinds, starts, starts + lengths, post_starts)


class _Pieces(dict[str, bytes]):
    """A piece's tokens, each as its row, code, kind, length, and the step to the next token."""

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str]) -> None:
        self._rows, self._stand_ins = rows, stand_ins
        self._entry = lru_cache(maxsize=1 << 16)(self._look_up)

    def __missing__(self, piece: str) -> bytes:
        # Links and handles seldom come again, and are most of what is new.
        if piece.startswith(("https://", "http://")) and piece.isprintable():
            return _PACK(*self._entry(LINK_WORD), len(piece), len(piece) + 1)
        if _PLAIN_HANDLE.fullmatch(piece):
            return _PACK(*self._entry(HANDLE_WORD), len(piece), len(piece) + 1)
        packed = self._pack(piece)
        if len(piece) <= MAX_WORD_LENGTH:
            if len(self) >= CACHED_PIECES:
                self.clear()
            self[piece] = packed
        return packed

    def _pack(self, piece: str) -> bytes:
        if piece == "\n":  # the space that `read` put before it has already taken its step
            return _PACK(UNKNOWN, code_of(piece), grammar.SYMBOL | grammar.STOP, 0, 0)
        packed = []
        row, code, kind, length, at = UNKNOWN, 0, grammar.BLANK, 0, 0
        for word, start, end in tokenize(piece):
            tag = grammar.HASHTAG if piece[start] == "#" and end - start > 1 else 0
            for part in self._parts(word, bool(tag)):
                if start or kind != grammar.BLANK:
                    packed.append(_PACK(row, code, kind, length, start - at))
                row, code, kind = self._entry(part)
                kind, length, at = kind | tag, end - start, start
        packed.append(_PACK(row, code, kind, length, len(piece) + 1 - at))
        return b"".join(packed)

    def _look_up(self, word: str) -> tuple[int, int, int]:
        word = self._stand_ins.get(word, word)
        kind = grammar.kind_of(word) | (grammar.FEELING if word in CUES else 0)
        return self._rows.get(word, UNKNOWN), code_of(word), kind

    def _parts(self, word: str, is_hashtag: bool) -> Sequence[str]:
        """The known words that an unknown one stands for: "baaad", "Ann's", "#badservice"."""
        if word in self._rows or word in self._stand_ins:
            return (word,)
        unstretched = [
            word[: pair.start()] + word[pair.end() - 1 :] for pair in _DOUBLED.finditer(word)
        ]
        for simpler in (word.removesuffix("'s"), *unstretched, _DOUBLED.sub(r"\1", word)):
            if simpler in self._rows:
                return (simpler,)
        return (is_hashtag and self._split(word)) or (word,)

    def _split(self, joined: str) -> tuple[str, ...]:
        """The fewest and commonest words that spell `joined`, if any do."""
        best: dict[int, tuple[int, tuple[str, ...]]] = {0: (0, ())}
        for start in range(len(joined)):
            if start not in best:
                continue
            cost, parts = best[start]
            for end in range(start + 1, min(start + 14, len(joined)) + 1):
                part = joined[start:end]
                row = self._rows.get(part, COMMON_WORDS)
                if row < (COMMON_WORDS if len(part) > 2 else 100):
                    option = (cost + COMMON_WORDS + row, (*parts, part))
                    if end not in best or option < best[end]:
                        best[end] = option
        return best.get(len(joined), (0, ()))[1]
