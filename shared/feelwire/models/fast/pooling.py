"""Split-and-pool features (Vo and Zhang, IJCAI 2015)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast.contexts import Contexts, starts_of
from feelwire.models.fast.tokens import UNKNOWN, Int32s
from feelwire.vectors import Floats, Ints

POOLS = ("max", "min", "mean", "std", "product")

Part = Literal["whole", "left", "target", "right", "left lexicon", "right lexicon"]

_SIDES = {"left": -1, "target": 0, "right": 1}


class Pooled(NamedTuple):
    """Segments stay in the order in which they were pooled: copying costs as much as pooling."""

    values: Floats  # pool, segment, dimension
    segments: Ints  # part, context: where its segment is

    def features(self) -> Floats:
        """Indexed by context, part, pool and dimension."""
        features: Floats = self.values.swapaxes(0, 1)[self.segments.T]
        return features

    def weigh(self, weights: Floats) -> Floats:
        """Each context's `features` times `weights`, indexed by part, pool, dimension, output."""
        parts, pools, width, outputs = weights.shape
        as_any_part = self.values @ np.moveaxis(weights, 0, 2).reshape(pools, width, -1)
        scores = as_any_part.sum(axis=0).reshape(-1, parts, outputs)
        summed: Floats = scores[self.segments, np.arange(parts)[:, None]].sum(axis=0)
        return summed


def split_and_pool(
    contexts: Contexts, table: Floats, in_lexicon: NDArray[np.bool_], parts: Sequence[Part]
) -> Pooled:
    """Unknown words are left out. In a lexicon part, other words count as zero vectors."""
    known = np.flatnonzero(contexts.rows != UNKNOWN)
    rows, owners = contexts.rows[known], contexts.owners[known]
    sides, listed = np.sign(contexts.distances[known]), in_lexicon[rows]
    chosen, sizes, lengths = [], [], []
    for part in parts:
        side, _, lexicon_only = part.partition(" ")
        present = sides == _SIDES[side] if side in _SIDES else np.ones(len(rows), np.bool_)
        members = np.flatnonzero(present & listed if lexicon_only else present)
        chosen.append(rows[members])
        sizes.append(np.bincount(owners[members], minlength=len(contexts)))
        lengths.append(np.bincount(owners, present, len(contexts)) if lexicon_only else sizes[-1])
    values, segments = _pool(
        table, np.concatenate(chosen), np.concatenate(sizes), np.concatenate(lengths)
    )
    return Pooled(values, segments.reshape(len(parts), len(contexts)))


def _pool(table: Floats, rows: Int32s, sizes: Ints, lengths: Ints) -> tuple[Floats, Ints]:
    """Segments of `rows` are `sizes` long, and are filled up to `lengths` with zero vectors."""
    # With the longest first, those that have an nth word lie together, and take it in one call.
    order = np.argsort(-sizes.astype(np.int16), kind="stable")
    firsts, sizes, lengths = starts_of(sizes)[order], sizes[order], lengths[order].clip(1)
    values = np.zeros((len(POOLS), len(order), table.shape[1]), np.float32)
    high, low, mean, spread, product = values
    unfilled = np.flatnonzero(sizes == lengths)
    high[unfilled], low[unfilled], product[unfilled] = -np.inf, np.inf, 1
    for step, count in enumerate((len(sizes) - np.bincount(sizes).cumsum()[:-1]).tolist()):
        vectors = table.take(rows[step:].take(firsts[:count]), axis=0)
        highs, lows, sums, squares, products = values[:, :count]
        np.maximum(highs, vectors, out=highs)
        np.minimum(lows, vectors, out=lows)
        sums += vectors
        products *= vectors
        squares += np.square(vectors, out=vectors)
    values[2:4] *= (1 / lengths[:, None]).astype(np.float32)
    spread -= np.square(mean)
    np.sqrt(np.abs(spread, out=spread), out=spread)  # rounding may leave it just below zero
    segments = np.empty_like(order)
    segments[order] = np.arange(len(order))
    return values, segments
