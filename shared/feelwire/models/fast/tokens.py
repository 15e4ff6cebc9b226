"""A batch of posts as flat arrays of tokens."""

import re
import struct
import zlib
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast import grammar
from feelwire.models.fast.feelings import CUES
from feelwire.text import MAX_WORD_LENGTH, find_tokens, normalise
from feelwire.vectors import Ints

Int32s = NDArray[np.int32]

UNKNOWN = -1  # the row of a word without vectors
CACHE_SIZE = 120_000
MAX_HASHTAG_WORDS = 12
COMMON_WORDS = 15_000  # only these may be parts of a hashtag: rare ones would fit anything

Value = TypeVar("Value")

_PACK_WORD, _PACK_PLACE = struct.Struct("=3i").pack, struct.Struct("=2i").pack
_BLANK = _PACK_WORD(UNKNOWN, 0, grammar.BLANK)
_LINE_BREAK = _PACK_WORD(UNKNOWN, 1, grammar.SYMBOL | grammar.STOP) + _PACK_PLACE(0, 0)
_SIMPLE = re.compile(r"([A-Za-z]++)(?:\.|[,!?]*)|@\w+|https?://\S*")
_CAPITALISED = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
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
        self._pieces = _Pieces(_Words(rows, stand_ins or {}))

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

    def __init__(self, words: "_Words") -> None:
        self._words = words
        self._link, self._handle = words["http://"][0], words["@user"][0]

    def __missing__(self, piece: str) -> bytes:
        size = len(piece)
        # Most of what is new is a link, a handle or a plain word, and these need no tokeniser.
        if not (simple := _SIMPLE.fullmatch(piece)):
            packed = self._pack(piece)
        elif word := simple[1]:
            mark = piece[len(word) :]
            packed = self._words[word.lower()][0] + _PACK_PLACE(len(word), len(word) + (not mark))
            packed += self[mark] if mark else b""
        else:  # it will seldom come again, so it is not kept
            return (self._handle if piece[0] == "@" else self._link) + _PACK_PLACE(size, size + 1)
        return _keep(self, piece, packed)

    def _pack(self, piece: str) -> bytes:
        if piece == "\n":  # the space that `read` put before it has already taken its step
            return _LINE_BREAK
        packed: list[bytes] = []
        previous, length, at = _BLANK, 0, 0
        for found in find_tokens(piece):
            start, end = found.span()
            token = found[0]
            for word in self._words[token.lower() if token.isalpha() else token]:
                if start or previous is not _BLANK:
                    packed += (previous, _PACK_PLACE(length, start - at))
                previous, length, at = word, end - start, start
        return b"".join(packed) + previous + _PACK_PLACE(length, len(piece) + 1 - at)


def _keep(cache: dict[str, Value], key: str, value: Value) -> Value:
    if len(key) <= MAX_WORD_LENGTH:
        if len(cache) >= CACHE_SIZE:
            cache.clear()
        cache[key] = value
    return value


class _Words(dict[str, tuple[bytes, ...]]):
    """The row, code and kind of each word in a token as it is written."""

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str]) -> None:
        self._rows, self._stand_ins = rows, stand_ins

    def __missing__(self, token: str) -> tuple[bytes, ...]:
        word = token if token.isalpha() and token in self._rows else normalise(token)
        hashtag = token if token[0] == "#" and len(token) > 1 else ""
        tag = grammar.HASHTAG if hashtag else 0
        if word in self._rows or word in self._stand_ins:
            return _keep(self, token, (self._pack(word, tag),))
        return _keep(self, token, tuple([self._pack(w, tag) for w in self._parts(word, hashtag)]))

    def _pack(self, word: str, tag: int) -> bytes:
        word = self._stand_ins.get(word, word)
        kind = grammar.kind_of(word) | tag | (grammar.FEELING if word in CUES else 0)
        return _PACK_WORD(self._rows.get(word, UNKNOWN), code_of(word), kind)

    def _parts(self, word: str, hashtag: str) -> Sequence[str]:
        """The known words that an unknown one stands for: "baaad", "Ann's", "#badservice"."""
        forms = [word[: pair.start()] + word[pair.end() - 1 :] for pair in _DOUBLED.finditer(word)]
        if len(forms) > 1:
            forms.append(_DOUBLED.sub(itemgetter(1), word))
        for simpler in (word.removesuffix("'s"), *forms):
            if simpler in self._rows:
                return (simpler,)
        if len(capitalised := _CAPITALISED.findall(hashtag)) > 1 and hashtag.isascii():
            return [part.lower() for part in capitalised[:MAX_HASHTAG_WORDS]]
        return (self._split(word) if hashtag else ()) or (word,)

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
