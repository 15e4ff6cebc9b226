"""Skip-gram vectors with negative sampling: gensim's trainer on a vocabulary that we keep."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
from gensim.models import Word2Vec
from numpy.typing import NDArray

from feelwire.vectors import Floats

DIMENSIONS = 100
WINDOW = 3
NEGATIVES = 5
DOWNSAMPLING = 1e-4

_CREEP = 2.0**-14  # a learning rate at which the output layer all but stands still


class SkipGram:
    """Row `i` of `vectors` and of `contexts`, the output layer, belongs to `words[i]`.

    Without the two tables, training starts from nothing. Words outside `words` are skipped.
    """

    def __init__(
        self,
        words: Sequence[Hashable],
        counts: NDArray[np.int64],
        tables: tuple[Floats, Floats] | None = None,
    ) -> None:
        self._model = Word2Vec(
            vector_size=DIMENSIONS,
            window=WINDOW,
            negative=NEGATIVES,
            sample=DOWNSAMPLING,
            sg=1,
            min_count=0,
            sorted_vocab=0,
            workers=1,
            seed=0,
        )
        self._model.lifecycle_events = None  # it would grow with every call
        self._model.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
        if tables:
            self.vectors[:], self.contexts[:] = tables

    @property
    def vectors(self) -> Floats:
        table: Floats = self._model.wv.vectors
        return table

    @property
    def contexts(self) -> Floats:
        table: Floats = self._model.syn1neg
        return table

    @cached_property
    def _settled_contexts(self) -> Floats:
        """The output layer as it was when folding in began."""
        return self.contexts.copy()

    def train(
        self, posts: Sequence[Sequence[Hashable]], first_rate: float, last_rate: float
    ) -> None:
        """One pass over `posts`, while the learning rate slides from the first to the last."""
        self._model.min_alpha_yet_reached = first_rate  # or gensim warns of a rising rate
        self._model.train(
            posts, total_examples=len(posts), epochs=1, start_alpha=first_rate, end_alpha=last_rate
        )

    def fold_in(self, posts: Sequence[Sequence[Hashable]], rates: Floats, seed: int) -> None:
        """One pass in which each vector moves at its own rate, and the output layer stays.

        That keeps moving vectors in the space of the others, without any alignment afterwards.
        """
        # gensim cannot lock the output layer, but it scales each vector's step by a factor.
        contexts = self._settled_contexts
        self._model.wv.vectors_lockf = rates / np.float32(_CREEP)
        self._model.random = np.random.RandomState(seed % 2**32)
        self.train(posts, _CREEP, _CREEP)
        self.contexts[:] = contexts
