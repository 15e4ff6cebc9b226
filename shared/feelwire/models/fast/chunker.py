"""Candidate causes without a parser: the stretches between plausible phrase boundaries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast import grammar as g
from feelwire.models.fast.contexts import Contexts, ranges
from feelwire.models.fast.cues import Cue
from feelwire.vectors import Ints

MAX_TOKENS = 28

_LINKING = g.CONJUNCTION | g.SUBORDINATOR | g.WH_WORD
_MARKS = g.STOP | g.PAUSE
_OPENS_AFTER = _MARKS | _LINKING | g.PREPOSITION | g.TARGET | g.HANDLE | g.INTERJECTION
_OPENS_AT = g.SUBJECT | g.TARGET | g.WH_WORD
_CLOSES_BEFORE = _MARKS | _LINKING | g.HANDLE | g.HASHTAG | g.INTERJECTION
_NEVER_FIRST = g.SYMBOL | g.HANDLE | g.CONJUNCTION | g.BECAUSE
_NEVER_LAST = g.SYMBOL | g.CONJUNCTION | g.BECAUSE | g.WH_WORD


class Candidates(NamedTuple):
    """In the order of their contexts. `lasts` is inclusive."""

    owners: Ints
    firsts: Ints
    lasts: Ints

    def where(self, kept: NDArray[np.bool_] | Ints) -> "Candidates":
        return Candidates(self.owners[kept], self.firsts[kept], self.lasts[kept])


class CuePlaces(NamedTuple):
    """The first and last token of each context's cue. Without a cue, the mention stands in."""

    present: NDArray[np.bool_]
    firsts: Ints
    lasts: Ints

    @classmethod
    def of(cls, contexts: Contexts, cues: Sequence[Cue | None]) -> "CuePlaces":
        present = np.array([cue is not None for cue in cues], np.bool_)
        firsts = np.minimum(contexts.anchors, contexts.firsts + contexts.sizes - 1)
        lasts = firsts.copy()
        firsts[present] = [cue.first for cue in cues if cue]
        lasts[present] = [cue.last for cue in cues if cue]
        return cls(present, firsts, lasts)


def chunk(contexts: Contexts, cues: CuePlaces) -> Candidates:
    """Stretches of more than one token. None holds the cue."""
    filled = contexts.sizes > 0
    opens = np.roll(contexts.are(_OPENS_AFTER), 1) | contexts.are(_OPENS_AT)
    closes = np.roll(contexts.are(_CLOSES_BEFORE), -1)
    opens[contexts.firsts[filled]] = True
    closes[(contexts.firsts + contexts.sizes - 1)[filled]] = True
    # Past either end of the arrays lies the edge of a context, which is a boundary already.
    opens[(cues.lasts[cues.present] + 1) % max(len(opens), 1)] = True
    closes[cues.firsts[cues.present] - 1] = True
    # In "angry at X for the delay", the cause comes after both the target and the link word.
    opens &= ~(contexts.are(g.TARGET) & np.roll(contexts.are(g.PREPOSITION | g.BECAUSE), -1))
    firsts = np.flatnonzero(opens & ~contexts.are(_NEVER_FIRST))
    lasts = np.flatnonzero(closes & ~contexts.are(_NEVER_LAST))

    owners = contexts.owners[firsts]
    limits = np.minimum(firsts + MAX_TOKENS, (contexts.firsts + contexts.sizes)[owners])
    up_to_cue = cues.present[owners] & (firsts <= cues.lasts[owners])
    limits = np.where(up_to_cue, np.minimum(limits, cues.firsts[owners]), limits)
    low = lasts.searchsorted(firsts, "right")
    counts = np.maximum(lasts.searchsorted(limits) - low, 0)
    return Candidates(owners.repeat(counts), firsts.repeat(counts), lasts[ranges(low, counts)])
