"""A batch of posts as flat arrays of tokens."""

import re
import struct
import zlib
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import AnyStr, NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast import grammar
from feelwire.models.fast.feelings import CUES
from feelwire.models.fast.spelling import Speller
from feelwire.text import HANDLE_WORD, LINK_WORD, MAX_WORD_LENGTH, cut, normalise, words
from feelwire.vectors import Ints

Int32s = NDArray[np.int32]

UNKNOWN = -1  # the row of a word without vectors
CACHE_SIZE = 120_000

# A token is packed as its row, code, kind and length. Between two tokens stands the gap from the
# end of one to the start of the next, so joining the bytes is all the work of a known piece.
_PACK_TOKEN, _PACK_GAP = struct.Struct("=4i").pack, struct.Struct("=i").pack
_TOUCHING, _SPACE = _PACK_GAP(0), _PACK_GAP(1)
_NOTHING = _PACK_TOKEN(UNKNOWN, 0, grammar.BLANK, 0)
_SKIPPED = _PACK_TOKEN(UNKNOWN, 0, grammar.BLANK, 1)
# `read` puts a space on each side of a line break, which is one character more than it took.
_LINE_BREAK = _PACK_TOKEN(UNKNOWN, 1, grammar.SYMBOL | grammar.STOP, 0) + _PACK_GAP(-1) + _NOTHING
_LINK_OR_HANDLE = re.compile(rb"@\w+|https?://[!-~]*")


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
        self._pieces = _Pieces(_Tokens(rows, stand_ins or {}))

    def read(self, texts: Sequence[str]) -> Tokens:
        text = " ".join(texts)
        # One emoji would make a string of the whole batch four bytes wide, and slow to split.
        pieces = text.encode(errors="surrogatepass").replace(b"\n", b" \n ").split(b" ")
        packed = _SPACE.join(map(self._pieces.__getitem__, pieces)) + _SPACE
        fields = np.frombuffer(packed, np.int32).reshape(-1, 5)
        steps = fields[:, 3] + fields[:, 4]
        kept = np.flatnonzero(fields[:, 2] != grammar.BLANK)
        starts = (steps.cumsum(dtype=np.intp) - steps)[kept]
        rows, codes, kinds, lengths, _ = fields.take(kept, axis=0).T.copy()
        post_starts = [0, *accumulate(len(post) + 1 for post in texts)]
        return Tokens(text, rows, codes, kinds, starts, starts + lengths, post_starts)


class _Cache(dict[AnyStr, bytes]):
    def _keep(self, key: AnyStr, packed: bytes) -> bytes:
        if len(key) <= MAX_WORD_LENGTH:
            if len(self) >= CACHE_SIZE:
                self.clear()
            self[key] = packed
        return packed


class _Pieces(_Cache[bytes]):
    """The packed tokens of each piece."""

    def __init__(self, tokens: "_Tokens") -> None:
        self._token = tokens.__getitem__
        self._link, self._handle = tokens.word(LINK_WORD), tokens.word(HANDLE_WORD)

    def __missing__(self, piece: bytes) -> bytes:
        if piece.isalpha():
            return self._keep(piece, self._token(piece.decode().lower()))
        if _LINK_OR_HANDLE.fullmatch(piece):  # it will seldom come again, so it is not kept
            return _PACK_TOKEN(*(self._handle if piece[:1] == b"@" else self._link), len(piece))
        if piece == b"\n":
            return self._keep(piece, _LINE_BREAK)
        tokens = cut(piece.decode(errors="surrogatepass"))
        return self._keep(piece, _TOUCHING.join(map(self._token, tokens)) or _NOTHING)


class _Tokens(_Cache[str]):
    """Each token as it is written, packed as the words that it stands for."""

    def __init__(self, rows: Mapping[str, int], stand_ins: Mapping[str, str]) -> None:
        self._rows, self._stand_ins = rows, stand_ins
        self._speller = Speller(rows)

    def __missing__(self, token: str) -> bytes:
        size, tag = len(token), 0
        if token.isalpha():
            lower = token.lower()
            if lower != token and len(lower) == size:
                return self[lower]
            word = lower if lower in self._rows else normalise(lower)
        elif size == 1 and not words(token):
            return self._keep(token, _SKIPPED)
        else:
            word = normalise(token)
            tag = grammar.HASHTAG if token[0] == "#" and size > 1 else 0
        if word not in self._rows and word not in self._stand_ins:
            word, *others = self._speller.known_words(word, token if tag else "")
            if others:
                parts = [_PACK_TOKEN(*self.word(part, tag), size) for part in (word, *others)]
                return self._keep(token, _PACK_GAP(-size).join(parts))
        return self._keep(token, _PACK_TOKEN(*self.word(word, tag), size))

    def word(self, word: str, tag: int = 0) -> tuple[int, int, int]:
        """Its row, code and kind."""
        word = self._stand_ins.get(word, word)
        kind = grammar.kind_of(word) | tag | (grammar.FEELING if word in CUES else 0)
        return self._rows.get(word, UNKNOWN), code_of(word), kind
