"""The linear head that turns a context into scores for polarity."""

from dataclasses import dataclass

import numpy as np

from feelwire.models.fast import grammar
from feelwire.models.fast.contexts import Contexts
from feelwire.models.fast.pooling import Part, split_and_pool
from feelwire.models.fast.tokens import Int32s, code_of
from feelwire.records import POLARITIES
from feelwire.vectors import Floats, Ints, WordVectors, softmax

# Of the paper's parts, the target's pool is left out so that a name such as "Worst Buy" carries no
# verdict, and the whole post's because it adds nothing to the zones below, and doubles the cost.
PARTS: tuple[Part, ...] = ("left", "right", "left lexicon", "right lexicon")
ZONES = 12
NEAR = 3  # tokens
BUCKETS = 1 << 18
STRONG_WORD = 1.2  # the log-odds from which a word joins the lexicon, learned today or long ago

_LEFT_EDGE = code_of("<start>")


@dataclass(frozen=True, eq=False)
class Space:
    """What the features need of one version of the vectors."""

    table: Floats  # both vectors of each word, and a last row of zeros for unknown words
    leanings: Floats  # each word's log-odds of "positive"
    in_lexicon: np.ndarray[tuple[int], np.dtype[np.bool_]]

    @classmethod
    def of(cls, vectors: WordVectors, lexicon: tuple[str, ...], axis: Floats) -> "Space":
        # A skip-gram vector's length tells only how long it was trained. With every number
        # within one, the product pool cannot overflow.
        width = vectors.skipgram.shape[1]
        table = np.zeros((len(vectors.words) + 1, width + len(axis)), np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors.skipgram, vectors.skipgram))
        np.divide(vectors.skipgram, lengths.clip(1e-9)[:, None], out=table[:-1, :width])
        vectors.sentiment.clip(-1, 1, out=table[:-1, width:])
        leanings = table[:, width:] @ axis
        in_lexicon = np.abs(leanings) >= STRONG_WORD
        in_lexicon[[vectors.rows[word] for word in lexicon if word in vectors.rows]] = True
        return cls(table, leanings, in_lexicon)


@dataclass(frozen=True, eq=False)
class Head:
    basis: Floats | None  # the directions among the vectors along which words are pooled
    pooled: Floats  # part, pool, direction, polarity
    bias: Floats
    zoned: Floats  # zone, dimension, polarity
    hashed: Floats  # a row for each bucket, then for each of `names`, then for any other name
    names: Ints  # sorted codes of the targets whose usual polarity was learned
    sharpness: float = 1.0  # turns the SVM's polarity scores into calibrated log-odds

    def pooled_table(self, space: Space) -> Floats:
        return space.table if self.basis is None else (space.table @ self.basis).clip(-1, 1)

    def chances(self, scores: Floats) -> Floats:
        return softmax(scores * np.float32(self.sharpness))


class Scorer:
    """A head applied to one version of the vectors."""

    def __init__(self, head: Head, space: Space) -> None:
        self._head, self._space = head, space
        self._pooled_table = head.pooled_table(space)
        # A zone's feature is a sum of vectors, so each word's part in the score is known ahead.
        by_zone = space.table @ head.zoned.swapaxes(0, 1).reshape(space.table.shape[1], -1)
        self._by_zone = _widened(by_zone.reshape(-1, len(POLARITIES)))
        self._hashed = _widened(head.hashed)

    def scores(self, contexts: Contexts) -> Floats:
        space, head = self._space, self._head
        pooled = split_and_pool(contexts, self._pooled_table, space.in_lexicon, PARTS)
        scores = pooled.weigh(head.pooled) + head.bias
        zones = zones_of(contexts)
        votes = self._by_zone.take(contexts.rows * ZONES + zones, axis=0)
        for buckets in buckets_of(contexts, zones):
            votes += self._hashed.take(buckets, axis=0)
        sums = contexts.sums(votes) + self._hashed[name_rows(contexts, head.names)]
        scores += sums[:, :-1]
        return scores


def _widened(scores: Floats) -> Floats:
    """numpy gathers rows of four numbers twice as fast as rows of three."""
    return np.pad(scores, ((0, 0), (0, 1)))


def name_rows(contexts: Contexts, names: Ints) -> Ints:
    """Each context's row in `Head.hashed`. All names that were not learned share the last."""
    places = names.searchsorted(contexts.names)
    known = np.append(names, 0)[places] == contexts.names
    rows: Ints = BUCKETS + np.where(known, places, len(names))
    return rows


def zones_of(contexts: Contexts) -> Ints:
    """Where each token stands as seen from the mention, which pooling alone cannot tell.

    On either side: near it, elsewhere in its clause, in its sentence, in another sentence, or
    beyond a "but". Negated words have two zones of their own.
    """
    if not len(contexts.rows):
        return np.zeros(0, np.intp)
    anchors = contexts.anchors.clip(max=len(contexts.rows) - 1)[contexts.owners]
    contrasts = contexts.count_before(grammar.CONTRAST)[:-1]
    other_clause = contexts.clauses != contexts.clauses[anchors]
    remoteness = np.where(
        other_clause,
        2 + (contexts.sentences != contexts.sentences[anchors]),
        np.abs(contexts.distances) > NEAR,
    )
    remoteness[contrasts != contrasts[anchors]] = 4
    zones: Ints = np.where(
        contexts.negators >= 0, 10 + other_clause, 2 * remoteness + (contexts.distances > 0)
    )
    return zones


def buckets_of(contexts: Contexts, zones: Ints) -> list[Int32s]:
    """Hashed indicators for each token: its word, its word in its zone, and its pair of words."""
    codes = contexts.codes
    previous = np.roll(codes, 1)
    previous[contexts.firsts[contexts.sizes > 0]] = _LEFT_EDGE
    features = (codes, codes + (zones.astype(np.int32) + 1) * 7919, previous * 31337 + codes)
    return [feature & (BUCKETS - 1) for feature in features]
