"""Choosing the known sentiment word that a model should read in place of a learned one."""

import numpy as np

from feelwire.learning.base import Base
from feelwire.learning.vocabulary import LOWER_CASE, USES
from feelwire.models.fast.tokens import COMMON_WORDS
from feelwire.vectors import Floats

MIN_USES = 15
NAME_SHARE = 0.3  # a word written in lower case less often than this is taken for a name
LEANING_PENALTY = 0.03  # opposites share their contexts, so a gap in polarity counts as distance
SIMILAR, SAME = 0.6, 0.75  # cosines
OVERWHELMING = 1.5  # proven log-odds

# For a word whose polarity is beyond doubt but whose sense is not.
_PLAIN_WORDS = {
    1: ("great", "awesome", "amazing", "lovely", "beautiful", "fantastic", "love", "loved"),
    -1: ("awful", "terrible", "horrible", "annoying", "disgusting", "crap", "hate", "sucks"),
}


def choose_stand_ins(
    base: Base, skipgram: Floats, leanings: Floats, polarities: Floats, tallies: Floats
) -> list[str]:
    """For each learned word, a stand-in or "". Its own labels must prove the stand-in's side."""
    uses = tallies[:, USES]
    eligible = (polarities != 0) & (uses >= MIN_USES) & (tallies[:, LOWER_CASE] > NAME_SHARE * uses)
    known, rows = base.vectors.words, base.vectors.rows
    table = unit_rows(base.vectors.skipgram[:COMMON_WORDS])
    known_leanings = base.model.space.leanings[: len(table)]
    plain = {
        side: np.array([rows[w] for w in words if rows.get(w, len(table)) < len(table)], np.intp)
        for side, words in _PLAIN_WORDS.items()
    }
    chosen = [""] * len(uses)
    indexes = np.flatnonzero(eligible)
    for part in np.split(indexes, range(256, len(indexes), 256)):
        for index, cosines in zip(part.tolist(), unit_rows(skipgram[part]) @ table.T, strict=True):
            side = 1 if polarities[index] > 0 else -1
            gaps = np.abs(known_leanings - leanings[index])
            nearest = int((cosines - LEANING_PENALTY * gaps).argmax())
            fits = base.in_lexicon[nearest] and known_leanings[nearest] * side > 0
            certain = abs(polarities[index]) >= OVERWHELMING and len(plain[side]) > 0
            if fits and cosines[nearest] >= (SAME if certain else SIMILAR):
                chosen[index] = known[nearest]
            elif certain:
                chosen[index] = known[plain[side][cosines[plain[side]].argmax()]]
    return chosen


def unit_rows(table: Floats) -> Floats:
    scaled: Floats = table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9)
    return scaled
