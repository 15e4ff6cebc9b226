"""Groups cause phrases that say the same thing, on shipped vectors that learning never moves."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from feelwire.models.fast import grammar
from feelwire.models.fast.weights import VECTORS_FILE
from feelwire.models.folder import SHIPPED
from feelwire.text import words
from feelwire.vectors import Floats, Ints, WordVectors

SIMILARITY = 0.45
"""The least mean cosine between a phrase and those of its group."""
MAX_GROUPS = 30

_MAX_SEEDS = 300
_HALF_WEIGHT_RANK = 300
_RARE_RANK = 8_000
_GLUE = (
    grammar.SYMBOL
    | grammar.HANDLE
    | grammar.NUMBER
    | grammar.CONJUNCTION
    | grammar.SUBORDINATOR
    | grammar.PREPOSITION
    | grammar.DETERMINER
    | grammar.SUBJECT
    | grammar.AUXILIARY
    | grammar.INTERJECTION
)


class PhraseSpace:
    """A phrase is the sum of its words' directions, the rarer words counting for more."""

    def __init__(self, vectors: WordVectors) -> None:
        self._rows = vectors.rows
        table = _unit(vectors.skipgram)
        # Rows are in order of frequency. What common words share says nothing of a topic.
        self._table = _unit(table - table[:_RARE_RANK].mean(axis=0))
        self._word = lru_cache(maxsize=1 << 14)(self._word_vector)
        self._phrase = lru_cache(maxsize=1 << 14)(self._phrase_vector)

    def embed(self, phrases: Sequence[str], target: str = "") -> Floats:
        """A unit row for each phrase. The target's own name is no reason, so it is left out."""
        own = frozenset(words(target))
        rows = np.array([self._phrase(phrase, own) for phrase in phrases], np.float32)
        return _unit(rows.reshape(len(phrases), self._table.shape[1]))

    def _phrase_vector(self, phrase: str, own: frozenset[str]) -> Floats:
        telling = sorted(set(words(phrase)) - own) or [phrase]
        vector: Floats = np.add.reduce([self._word(word) for word in telling])
        return vector

    def _word_vector(self, word: str) -> Floats:
        row = self._rows.get(word)
        if row is None:
            # A new product's name has no neighbours, but is still the same as itself.
            noise = hashlib.shake_128(word.encode(errors="replace")).digest(self._table.shape[1])
            direction, weight = _unit(np.frombuffer(noise, np.int8).astype(np.float32)), 0.6
        else:
            direction, weight = self._table[row], (row + 1) / (row + _HALF_WEIGHT_RANK)
        if word and grammar.kind_of(word) & _GLUE:
            weight *= 0.05
        return direction * np.float32(weight)


@cache
def shipped_space() -> PhraseSpace:
    return PhraseSpace(WordVectors.from_bytes((SHIPPED / "fast" / VECTORS_FILE).read_bytes()))


def group(vectors: Floats, weights: Floats, similarity: float = SIMILARITY) -> list[Ints]:
    """The rows of each group, the most typical first. Only rows that weigh something found one.

    The densest neighbourhood is taken again and again, so nobody must guess how many there are.
    """
    seeds = np.flatnonzero(weights)
    seeds = seeds[:: -(-len(seeds) // _MAX_SEEDS) or 1]
    nearness = np.maximum(vectors[seeds] @ vectors.T - np.float32(similarity), 0)
    free = np.ones(len(vectors), np.bool_)
    groups: list[Ints] = []
    while free[seeds].any() and len(groups) < MAX_GROUPS:
        seed = seeds[np.argmax(np.where(free[seeds], nearness @ (weights * free), -1))]
        fit = vectors @ vectors[seed]
        for _ in range(3):
            members = free & (fit >= similarity)
            members[seed] = True
            # Not scaled to unit length, so a group that loosens gets harder to join.
            fit = vectors @ ((weights * members) @ vectors / weights[members].sum())
        rows = np.flatnonzero(members)
        groups.append(rows[np.argsort(-fit[rows].round(5), kind="stable")])
        free[rows] = False
    return groups


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    unit: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return unit
