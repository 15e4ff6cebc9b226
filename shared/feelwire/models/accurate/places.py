"""Where each word piece lies relative to a target: all that the network knows of the target."""

import numpy as np
from numpy.typing import NDArray

# Distances share a place once they are too large for the exact number to matter.
_STEPS = np.array([1, 2, 3, 4, 6, 9, 13, 19, 28, 42])
ON_TARGET = len(_STEPS)
"""The place of a mention's own pieces. Lower places are to its left, and higher to its right."""
PLACE_COUNT = 2 * ON_TARGET + 1

_FAR = 1 << 20


def places(mentioned: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Each piece's place relative to the nearest mention, with one row for each target.

    In a row with no mention, the opening piece is the target: it stands for the whole post.
    """
    mentioned = np.concatenate([~mentioned.any(axis=1, keepdims=True), mentioned[:, 1:]], axis=1)
    position = np.arange(mentioned.shape[1])
    previous = np.maximum.accumulate(np.where(mentioned, position, -_FAR), axis=1)
    following = np.minimum.accumulate(np.where(mentioned, position, _FAR)[:, ::-1], axis=1)[:, ::-1]
    after, before = position - previous, following - position
    steps = _STEPS.searchsorted(np.minimum(after, before), side="right")
    return np.where(after <= before, ON_TARGET + steps, ON_TARGET - steps).astype(np.int64)
