"""Split-and-pool features (Vo and Zhang, IJCAI 2015)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast.contexts import Contexts, starts_of
from feelwire.models.fast.tokens import UNKNOWN, Int32s
from feelwire.vectors import Floats, Ints

POOLS = ("max", "min", "mean", "std", "product")

Part = Literal["whole", "left", "target", "right", "left lexicon", "right lexicon"]

_SIDES = {"left": -1, "target": 0, "right": 1}
_FILLED = 1 << 20  # above any size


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
    order = np.flatnonzero(sizes)
    # Segments of one size make a block, on which each pool is a single call.
    keys = sizes[order] + _FILLED * (sizes < lengths)[order]
    order, keys = order[keys.argsort()], np.sort(keys)
    firsts = starts_of(sizes)[order]
    values = np.empty((len(POOLS), len(order) + 1, table.shape[1]), np.float32)
    values[:, -1] = 0  # every empty segment
    high, low, mean, spread, product = values[:, :-1]
    steps = np.arange(sizes.max(initial=0))[:, None]
    for start, end in pairwise([*np.flatnonzero(np.diff(keys, prepend=0)).tolist(), len(keys)]):
        size = keys.item(start) % _FILLED
        block = table.take(rows.take(firsts[start:end] + steps[:size]), axis=0)
        np.maximum.reduce(block, out=high[start:end])
        np.minimum.reduce(block, out=low[start:end])
        np.add.reduce(block, out=mean[start:end])
        np.multiply.reduce(block, out=product[start:end])
        np.add.reduce(np.square(block, out=block), out=spread[start:end])
    filled = slice(keys.searchsorted(_FILLED), None)
    np.maximum(high[filled], 0, out=high[filled])
    np.minimum(low[filled], 0, out=low[filled])
    product[filled] = 0
    values[2:4, :-1] *= (1 / lengths[order, None]).astype(np.float32)
    spread -= np.square(mean)
    np.sqrt(np.abs(spread, out=spread), out=spread)  # rounding may leave it just below zero
    segments = np.full(len(sizes), len(order))
    segments[order] = np.arange(len(order))
    return values, segments
