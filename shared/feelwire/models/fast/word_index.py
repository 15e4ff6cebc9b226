"""Finding many words in a vocabulary at once, without making a string of each."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from feelwire.vectors import Ints

ABSENT = -1
KEY_BYTES = 16
SLOT_BITS = 18

_PLAIN = re.compile(r"[a-z]+(?:'[a-z]+)?")
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_MASKS = (np.tri(KEY_BYTES + 1, KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)


class WordIndex:
    """A hash table of plain words in numpy, whose look-ups wait for memory side by side.

    It is only a short cut: of the words that share a slot it finds the first, and no other.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = [word for word in words if len(word) < KEY_BYTES and _PLAIN.fullmatch(word)]
        # The last entry, which empty slots point to, has a length that no stretch has.
        self._keys = np.array([*self.words, ""], f"S{KEY_BYTES}").view(np.uint64).reshape(-1, 2)
        self._lengths = np.array([*map(len, self.words), -1], np.int8)
        slots, firsts = np.unique(_slots(self._keys[:-1]), return_index=True)
        self._entries = np.full(1 << SLOT_BITS, ABSENT, np.int32)
        self._entries[slots] = firsts

    def find(self, text: bytes, starts: Ints, lengths: Ints) -> Ints:
        """The place in `words` of each stretch of `text`, whatever its case, or `ABSENT`."""
        padded = text.lower() + bytes(KEY_BYTES)
        windows = np.ndarray(len(text) + 1, f"V{KEY_BYTES}", padded, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= _MASKS.take(lengths, axis=0, mode="clip")
        entries = self._entries.take(_slots(keys))
        keys ^= self._keys.take(entries, axis=0)
        same = ((keys[:, 0] | keys[:, 1]) == 0) & (self._lengths.take(entries) == lengths)
        return np.where(same, entries, ABSENT)


def _slots(keys: NDArray[np.uint64]) -> Ints:
    mixed = keys[:, 0] * _MIXERS[0] + keys[:, 1] * _MIXERS[1]
    slots: Ints = (mixed >> np.uint64(64 - SLOT_BITS)).astype(np.intp)
    return slots
