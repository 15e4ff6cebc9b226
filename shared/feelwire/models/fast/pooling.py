"""Split-and-pool features (Vo and Zhang, IJCAI 2015)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from feelwire.models.fast.contexts import Contexts
from feelwire.models.fast.tokens import UNKNOWN, Int32s
from feelwire.vectors import Floats, Ints

POOLS = ("max", "min", "mean", "std", "product")

Part = Literal["whole", "left", "target", "right", "left lexicon", "right lexicon"]


def split_and_pool(
    contexts: Contexts, table: Floats, in_lexicon: NDArray[np.bool_], parts: Sequence[Part]
) -> Floats:
    """The features of each context, indexed by part, context, pool and dimension."""
    known = np.flatnonzero(contexts.rows != UNKNOWN)
    rows, owners, distances = (
        contexts.rows[known],
        contexts.owners[known],
        contexts.distances[known],
    )
    sides = {
        "whole": np.ones(len(rows), np.bool_),
        "left": distances < 0,
        "target": distances == 0,
        "right": distances > 0,
    }
    chosen, sizes, lengths = [], [], []
    for part in parts:
        side, _, lexicon_only = part.partition(" ")
        members = sides[side] & in_lexicon[rows] if lexicon_only else sides[side]
        chosen.append(rows[members])
        sizes.append(np.bincount(owners[members], minlength=len(contexts)))
        lengths.append(np.bincount(owners[sides[side]], minlength=len(contexts)))
    pooled = pool(table, np.concatenate(chosen), np.concatenate(sizes), np.concatenate(lengths))
    return pooled.reshape(len(parts), len(contexts), len(POOLS), table.shape[1])


def pool(table: Floats, rows: Int32s, sizes: Ints, lengths: Ints) -> Floats:
    """The five pools of each segment of `rows`, which are `sizes` long and lie end to end.

    A segment is filled up to its length with zero vectors. An empty one pools to zeros.
    """
    firsts = sizes.cumsum() - sizes
    # Segments of one size make a block, on which each pool is a single call.
    keys = 2 * sizes + (sizes < lengths)
    order = keys.argsort(kind="stable")
    edges = [0, *(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(order)]
    pooled = np.zeros((len(sizes), len(POOLS), table.shape[1]), np.float32)
    for start, end in pairwise(edges):
        members = order[start:end]
        size, filled = divmod(int(keys[members[0]]), 2)
        if not size:
            continue
        block = table.take(rows[firsts[members] + np.arange(size)[:, None]], axis=0)
        high, low, mean, spread, product = result = np.zeros((5, *block.shape[1:]), np.float32)
        np.maximum.reduce(block, out=high, initial=0 if filled else None)
        np.minimum.reduce(block, out=low, initial=0 if filled else None)
        np.add.reduce(block, out=mean)
        if not filled:
            np.multiply.reduce(block, out=product)
        np.add.reduce(np.square(block, out=block), out=spread)
        result[2:4] /= lengths[members, None].astype(np.float32)
        spread -= mean * mean
        np.sqrt(np.maximum(spread, 0, out=spread), out=spread)
        pooled[members] = result.swapaxes(0, 1)
    return pooled
