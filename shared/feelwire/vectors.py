"""The two word-vector tables, as shipped and as the embedding worker publishes them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Row `i` of each table belongs to `words[i]`, a word as `feelwire.text.normalise` gives it."""

    words: tuple[str, ...]
    skipgram: NDArray[np.float32]
    sentiment: NDArray[np.float32]
    version: int = 0  # 0 is the shipped table
