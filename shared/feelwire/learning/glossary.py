"""The learned words as people read them: polarity, neighbours, and likely aliases of a target."""

from difflib import get_close_matches
from typing import Literal

import numpy as np
from msgspec import Struct

from feelwire.learning.base import Base
from feelwire.learning.disguises import is_probe
from feelwire.learning.learned import Learned, merged
from feelwire.learning.names import name_words
from feelwire.learning.stand_ins import SIMILAR
from feelwire.learning.vocabulary import WEIGHT
from feelwire.records import Polarity
from feelwire.targets import Matcher, Target
from feelwire.vectors import unit

NEIGHBOURS = 5
POLAR = 0.5  # proven log-odds
SPELLED_ALIKE = 0.8
SHORTEST_STEM = 4  # letters of a name that other words are searched for


class Entry(Struct, frozen=True):
    word: str
    uses: int
    polarity: Polarity
    log_odds: float
    read_as: str | None
    neighbours: list[str]


class Alias(Struct, frozen=True):
    word: str
    reason: Literal["spelled alike", "used alike"]
    similarity: float | None  # None where the target's name has no vector yet


class Glossary:
    def __init__(self, base: Base, learned: Learned | None) -> None:
        self._base, self._learned = base, learned
        self._vectors = base.vectors
        if learned:
            shown = np.array([not is_probe(word) for word in learned.words], np.bool_)
            self._vectors = merged(base.vectors, learned.vectors, shown)
        self._table = unit(self._vectors.skipgram)

    def entries(self, limit: int) -> list[Entry]:
        """New words, and shipped ones that have gained a stand-in; those with one come first."""
        learned = self._learned
        if not learned:
            return []
        news = [
            index
            for index, word in enumerate(learned.words)
            if not is_probe(word)
            and (learned.stand_ins[index] or word not in self._base.vectors.rows)
        ]
        news.sort(key=lambda i: (not learned.stand_ins[i], -learned.tallies[i, WEIGHT]))
        return [self._entry(learned, index) for index in news[:limit]]

    def aliases(self, target: Target, limit: int) -> list[Alias]:
        """Words that the target does not match yet. Rivals are used alike too, so people decide."""
        words, rows = self._vectors.words, self._vectors.rows
        parts = name_words(target)
        joined = "".join(filter(str.isalnum, target.name.lower()))
        own = [rows[word] for word in sorted({joined} & rows.keys() or parts & rows.keys())]
        cosines = self._table @ unit(self._table[own].sum(axis=0, keepdims=True))[0]
        # Common words are near many a name in spelling, and stand for none.
        rare = [word for word in words if word not in self._base.anchors]
        spelled = {word for word in rare if len(joined) >= SHORTEST_STEM and joined in word}
        alike = [word for word in rare if word[0] == joined[:1]]
        spelled.update(get_close_matches(joined, alike, limit, SPELLED_ALIKE))
        used = {words[row] for row in np.flatnonzero(cosines >= SIMILAR).tolist()}
        matcher = Matcher([target])
        found = [word for word in (spelled | used) - parts if not matcher.find(f"#{word}")]
        found.sort(key=lambda word: (word not in spelled, -cosines[rows[word]], word))
        return [
            Alias(
                word,
                "spelled alike" if word in spelled else "used alike",
                round(float(cosines[rows[word]]), 2) if own else None,
            )
            for word in found[:limit]
        ]

    def _entry(self, learned: Learned, index: int) -> Entry:
        word, odds = learned.words[index], float(learned.polarities[index])
        row = self._vectors.rows[word]
        closest = np.argsort(-(self._table @ self._table[row]))[: NEIGHBOURS + 1].tolist()
        polar = abs(odds) >= POLAR or learned.stand_ins[index]
        return Entry(
            word=word,
            uses=round(float(learned.tallies[index, WEIGHT])),
            polarity=("positive" if odds > 0 else "negative") if polar else "neutral",
            log_odds=round(odds, 2),
            read_as=learned.stand_ins[index] or None,
            neighbours=[self._vectors.words[near] for near in closest if near != row][:NEIGHBOURS],
        )
