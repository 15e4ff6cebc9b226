"""A batch of posts as flat arrays of tokens."""

import re
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast import grammar
from feelwire.models.fast.feelings import CUES
from feelwire.models.fast.spelling import Speller
from feelwire.models.fast.word_index import ABSENT, WordIndex
from feelwire.text import HANDLE_WORD, LINK_WORD, MAX_WORD_LENGTH, cut, normal_form, words
from feelwire.vectors import Ints

Int32s = NDArray[np.int32]

UNKNOWN = -1  # the row of a word without vectors
CACHE_SIZE = 60_000

_TOKEN = struct.Struct("=4i")  # its row, code, kind and length
_LENGTH = struct.Struct("=i")
_SKIPPED = _TOKEN.pack(UNKNOWN, 0, grammar.BLANK, 1)
_LINE_BREAK = np.array([UNKNOWN, 1, grammar.SYMBOL | grammar.STOP, 0], np.int32)
_MARKS = ".,!:"  # not "?", which takes the place of every character beyond ASCII
_LINK_OR_HANDLE = re.compile(r"@\w+|https?://\S*")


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
    """Gives the tokens of `feelwire.text.tokenize`, and an empty one after each line break.

    Most pieces between spaces are a known word, perhaps with a mark after it, and a whole batch of
    those is found at once. Any other piece is tokenised when it first comes, and remembered.
    """

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str] | None = None) -> None:
        tokens = _Tokens(rows, stand_ins or {})
        self._pieces, self._index = _Pieces(tokens), WordIndex(rows)
        self._words = _fields(tokens.pack(word, len(word)) for word in self._index.words)
        self._marks = np.zeros((256, 4), np.int32)
        self._marks[list(_MARKS.encode())] = _fields(map(tokens.__getitem__, _MARKS))
        self._is_mark = self._marks.any(axis=1)

    def read(self, texts: Sequence[str]) -> Tokens:
        text = " ".join(texts)
        narrow = f"{text} ".encode("ascii", "replace")  # a byte for each character
        characters = np.frombuffer(narrow, np.uint8)
        ends = np.flatnonzero((characters == ord(" ")) | (characters == ord("\n")))
        starts = np.append(0, ends[:-1] + 1)
        lasts = characters[ends - 1]
        marked = self._is_mark.take(lasts)
        found = self._index.find(narrow, starts, ends - starts - marked)

        known = found != ABSENT
        plains, marks = np.flatnonzero(known), np.flatnonzero(known & marked)
        others = np.flatnonzero(~known & (starts < ends))
        breaks = ends[characters[ends] == ord("\n")] + 1
        groups: tuple[tuple[Ints, Int32s], ...] = (
            (breaks, np.tile(_LINE_BREAK, (len(breaks), 1))),
            (starts[plains], self._words.take(found[plains], axis=0)),
            (ends[marks] - 1, self._marks.take(lasts[marks], axis=0)),
            self._tokenise(text, starts[others], ends[others]),
        )
        places = np.concatenate([places for places, _ in groups])
        fields = np.concatenate([fields for _, fields in groups])
        order = places.argsort(kind="stable")
        rows, codes, kinds, lengths = fields.take(order, axis=0).T.copy()
        places = places[order]
        post_starts = [0, *accumulate([len(post) + 1 for post in texts])]
        return Tokens(text, rows, codes, kinds, places, places + lengths, post_starts)

    def _tokenise(self, text: str, starts: Ints, ends: Ints) -> tuple[Ints, Int32s]:
        """Where the tokens of some pieces start, and their fields."""
        pieces = self._pieces
        packed = [
            pieces[text[start:end]]
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
        fields = _fields(packed)
        counts = np.fromiter(map(len, packed), np.intp, len(packed)) // _TOKEN.size
        steps = np.where(fields[:, 2] & grammar.UNFINISHED, 0, fields[:, 3])
        sizes = ends - starts
        places = steps.cumsum() - steps + (ends - sizes.cumsum()).repeat(counts)
        kept = np.flatnonzero(fields[:, 2] != grammar.BLANK)
        return places[kept], fields.take(kept, axis=0)


def _fields(packed: Iterable[bytes]) -> Int32s:
    return np.frombuffer(b"".join(packed), np.int32).reshape(-1, 4)


class _Cache(dict[str, bytes]):
    def _keep(self, key: str, packed: bytes) -> bytes:
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= CACHE_SIZE:
                self.clear()
            self[key] = packed
        return packed


class _Pieces(_Cache):
    """The packed tokens of each piece."""

    def __init__(self, tokens: "_Tokens") -> None:
        self._token = tokens.__getitem__
        self._link, self._handle = (tokens.pack(w, 0)[:-4] for w in (LINK_WORD, HANDLE_WORD))

    def __missing__(self, piece: str) -> bytes:
        if _LINK_OR_HANDLE.fullmatch(piece):  # it will seldom come again, so it is not kept
            return (self._handle if piece[0] == "@" else self._link) + _LENGTH.pack(len(piece))
        return self._keep(piece, b"".join(map(self._token, cut(piece))))


class _Tokens(_Cache):
    """Each token as it is written, packed as the words that it stands for."""

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str]) -> None:
        self._rows, self._stand_ins = rows, stand_ins
        self._speller = Speller(rows)

    def __missing__(self, token: str) -> bytes:
        size, tag = len(token), 0
        if token.isalpha():
            lower = token.lower()
            word = lower if lower in self._rows else normal_form(lower)
        elif size == 1 and not words(token):
            return self._keep(token, _SKIPPED)
        else:
            word = normal_form(token)
            tag = grammar.HASHTAG if token[0] == "#" and size > 1 else 0
        if word not in self._rows and word not in self._stand_ins:
            *parts, word = self._speller.known_words(word, token if tag else "")
            if parts:
                packed = b"".join(
                    [self.pack(part, size, tag | grammar.UNFINISHED) for part in parts]
                )
                return self._keep(token, packed + self.pack(word, size, tag))
        return self._keep(token, self.pack(word, size, tag))

    def pack(self, word: str, length: int, tag: int = 0) -> bytes:
        word = self._stand_ins.get(word, word)
        kind = grammar.kind_of(word) | tag | (grammar.FEELING if word in CUES else 0)
        return _TOKEN.pack(self._rows.get(word, UNKNOWN), code_of(word), kind, length)
