"""Goes on training both tables, a batch of samples at a time.

The anchors and the layers above the tables never move. Every other word is fitted to them, so it
lands in the space that the classifiers know, and nothing that they rest on can decay.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from feelwire.learning.base import Base
from feelwire.learning.disguises import is_probe
from feelwire.learning.filters import Lesson, SampleFilter
from feelwire.learning.learned import Learned
from feelwire.learning.skipgram import SkipGram
from feelwire.learning.sswe import GAP, Network, Sswe, Windows
from feelwire.learning.stand_ins import choose_stand_ins
from feelwire.learning.vocabulary import (
    HALF_LIFE,
    USES,
    WEIGHT,
    Limits,
    Vocabulary,
    proven_polarities,
)
from feelwire.records import Sample
from feelwire.vectors import Floats, Tensors, WordVectors, pack_words, unpack_table, unpack_words

PROBE_EVERY = 4  # one sample in this many wears the gate's disguises
REACH = 5  # tokens; more than the window, which skips common words
FIRST_RATE = 0.1  # of a new word's skip-gram vector
SETTLING_USES = 10  # after which that rate falls with the square root of the uses
EFFORT_A_USE = 0.03  # for the sentiment vector's rate, about as in the shipped table
RECENT_HALF_LIFE = 50_000  # samples
PRIOR_LABELS = 500  # of each kind, so that a short stream of one kind proves something
PRIOR_MOOD = 5_000  # likewise: a shorter run of one label is a sorted file, not a mood

_RECENT, _LONG_RUN = 0, 1


class Learner:
    """The same batches always give the same result, also across `tensors` and `restore`."""

    def __init__(self, base: Base, limits: Limits, probes: Mapping[str, str]) -> None:
        self._base, self._probes = base, probes
        self._filter = SampleFilter(base)
        self._vocabulary = Vocabulary(limits)
        self._labels = np.zeros((2, 2))  # negative and positive, for each period
        self.samples = 0
        self.unknown_share = 0.0

        # The slots follow the shipped rows in both tables, so growth never copies either.
        state, shipped = base.tensors(), base.vectors
        self._first_slot, slots = len(shipped.words), limits.max_words
        self._shipped_uses = state["counts"]
        self._earlier_uses = np.zeros(slots, np.float32)

        def grown(table: Floats) -> Floats:
            return np.pad(table, ((0, slots), (0, 0)))

        self._skipgram = SkipGram(
            range(self._first_slot + slots),
            np.pad(self._shipped_uses, (0, slots), constant_values=1),
            (grown(shipped.skipgram), grown(unpack_table("contexts", state))),
        )
        effort = np.full(self._first_slot + slots, np.inf, np.float32)  # too great to move
        self._sswe = Sswe(
            grown(shipped.sentiment), effort, Network.from_tensors(state), frozen=True
        )

    @property
    def words(self) -> int:
        """How many words have vectors, the shipped ones included."""
        return self._first_slot + len(self._vocabulary.slots.keys() - self._base.vectors.rows)

    def learn(self, samples: Sequence[Sample]) -> Counter[str]:
        """Returns how many of the samples had each of `filters.OUTCOMES`."""
        lessons, outcomes = self._filter.sift(samples)
        if lessons:
            positive = np.array([lesson.positive for lesson in lessons])
            posts = self._with_probes(lessons)
            self._count_labels(positive)
            self._count_words(lessons, posts, positive)
            self._train(posts, positive)
            self.samples += len(lessons)
        return outcomes

    def learned(self, is_tracked: Callable[[str], bool] = lambda word: False) -> Learned:
        words = sorted(self._vocabulary.slots)
        slots = np.array([self._vocabulary.slots[word] for word in words], np.intp)
        skipgram, sentiment = (table[slots] for table in self._slot_tables())
        tallies = self._vocabulary.tallies[slots]
        tracked = np.array([is_tracked(word) for word in words], np.bool_)
        polarities = proven_polarities(tallies, self._positive_share(_LONG_RUN))
        polarities[tracked] = sentiment[tracked] = 0
        vectors = WordVectors(tuple(words), skipgram, sentiment)
        stand_ins = choose_stand_ins(self._base, vectors, polarities, tallies)
        return Learned(vectors, tuple(stand_ins), polarities, tracked, tallies)

    def tensors(self) -> Tensors:
        """Everything that has changed since the shipped tables."""
        slots = np.array(sorted(self._vocabulary.slots.values()), np.intp)
        skipgram, sentiment = self._slot_tables()
        return {
            "samples": np.array([self.samples]),
            "labels": self._labels,
            "slots": slots,
            "words": pack_words([word for word in self._vocabulary.words if word]),
            "skipgram": skipgram[slots],
            "sentiment": sentiment[slots],
            "tallies": self._vocabulary.tallies[slots],
            **self._vocabulary.tensors(),
            **self._filter.tensors(),
        }

    def restore(self, tensors: Tensors) -> None:
        self.samples, self._labels = int(tensors["samples"][0]), tensors["labels"].copy()
        words = unpack_words(tensors["words"])
        vectors = WordVectors(words, tensors["skipgram"], tensors["sentiment"])
        self._fill(vectors, tensors["tallies"], tensors["slots"].tolist())
        self._vocabulary.restore(tensors)
        self._filter.restore(tensors)

    def go_on_from(self, learned: Learned, samples: int) -> None:
        """For when the checkpoint is lost: only the candidates and the filter start afresh."""
        self.samples = samples
        self._fill(learned.vectors, learned.tallies, range(len(learned.words)))

    def _fill(self, vectors: WordVectors, tallies: Floats, slots: Sequence[int]) -> None:
        room = len(self._vocabulary.words)
        places = dict(enumerate(slots))
        if max(slots, default=0) >= room:  # the limit was lowered
            most_used = np.argsort(-tallies[:, WEIGHT], kind="stable")[:room].tolist()
            places = {index: slot for slot, index in enumerate(most_used)}
        skipgram, sentiment = self._slot_tables()
        for index, slot in places.items():
            self._vocabulary.place(vectors.words[index], slot)
            self._start(vectors.words[index])
            self._vocabulary.tallies[slot] = tallies[index]
            skipgram[slot], sentiment[slot] = vectors.skipgram[index], vectors.sentiment[index]

    def _start(self, word: str) -> None:
        """A rare shipped word goes on from its vectors, and a new one from zero."""
        slot, row = self._vocabulary.slots[word], self._base.vectors.rows.get(word)
        self._earlier_uses[slot] = 0 if row is None else self._shipped_uses[row]
        for table in (self._skipgram.vectors, self._sswe.table):
            table[self._first_slot + slot] = 0 if row is None else table[row]

    def _slot_tables(self) -> tuple[Floats, Floats]:
        return self._skipgram.vectors[self._first_slot :], self._sswe.table[self._first_slot :]

    def _with_probes(self, lessons: Sequence[Lesson]) -> list[list[str]]:
        posts = [lesson.words for lesson in lessons]
        for index in range(-self.samples % PROBE_EVERY, len(posts), PROBE_EVERY):
            posts[index] = list(map(self._probes.get, posts[index], posts[index]))
        return posts

    def _count_labels(self, positive: NDArray[np.bool_]) -> None:
        self._labels *= 0.5 ** (len(positive) / np.array([[RECENT_HALF_LIFE], [HALF_LIFE]]))
        self._labels += np.bincount(positive, minlength=2)

    def _positive_share(self, period: int, prior: int = PRIOR_LABELS) -> float:
        negative, positive = self._labels[period] + prior
        return float(positive / (negative + positive))

    def _count_words(
        self, lessons: Sequence[Lesson], posts: list[list[str]], positive: NDArray[np.bool_]
    ) -> None:
        anchors, vocabulary = self._base.anchors, self._vocabulary
        uses = [
            (index, word)
            for index, post in enumerate(posts)
            for word in dict.fromkeys(post)
            if word not in anchors
        ]
        vocabulary.age(len(posts))
        waiting = Counter(word for _, word in uses if word not in vocabulary.slots)
        for word in vocabulary.admit({w: n for w, n in waiting.items() if _is_learnable(w)}):
            self._start(word)
        uses = [(index, word) for index, word in uses if word in vocabulary.slots]
        vocabulary.tally(
            np.array([vocabulary.slots[word] for _, word in uses], np.intp),
            positive[[index for index, _ in uses]],
            np.array([word in lessons[i].sample.text or is_probe(word) for i, word in uses], bool),
            self._positive_share(_RECENT, PRIOR_MOOD),
        )
        vocabulary.drop_stale()

    def _train(self, posts: list[list[str]], positive: NDArray[np.bool_]) -> None:
        # "" is no word, so it leaves a gap at both ends of each post.
        flat = ["", *chain.from_iterable(chain.from_iterable(zip(posts, repeat([""]))))]
        shipped = np.fromiter(map(self._base.vectors.rows.get, flat, repeat(GAP)), np.int32)
        slots = np.fromiter(map(self._vocabulary.slots.get, flat, repeat(GAP)), np.int32)
        rows = np.where(slots == GAP, shipped, self._first_slot + slots)
        bounds = np.cumsum([0, *(len(post) + 1 for post in posts)])
        self.unknown_share = float((rows == GAP).sum() - len(bounds)) / (len(flat) - len(bounds))
        moving = np.flatnonzero(slots != GAP)
        if len(moving):
            uses = self._vocabulary.tallies[:, USES] + self._earlier_uses
            self._train_skipgram(rows, moving, bounds, uses)
            labels = np.concatenate([[False], np.repeat(positive, np.diff(bounds))])
            self._train_sentiment(rows, moving, labels, uses)

    def _train_skipgram(
        self,
        rows: NDArray[np.int32],
        moving: NDArray[np.intp],
        bounds: NDArray[np.intp],
        uses: Floats,
    ) -> None:
        """Only the stretches around words that can move are worth the time."""
        post = bounds.searchsorted(moving)
        starts = np.maximum(moving - REACH, bounds[post - 1])
        ends = np.minimum(moving + REACH + 1, bounds[post])
        apart = starts[1:] >= ends[:-1]
        starts, ends = starts[np.r_[True, apart]], ends[np.r_[apart, True]]
        ids = rows.tolist()
        stretches = list(map(ids.__getitem__, map(slice, starts.tolist(), ends.tolist())))
        rates = np.pad(FIRST_RATE / np.sqrt(1 + uses / SETTLING_USES), (self._first_slot, 0))
        self._skipgram.fold_in(stretches, rates.astype(np.float32), self.samples)

    def _train_sentiment(
        self,
        rows: NDArray[np.int32],
        moving: NDArray[np.intp],
        labels: NDArray[np.bool_],
        uses: Floats,
    ) -> None:
        middles = np.unique(moving[:, None] + np.arange(-1, 2))
        middles = middles[rows[middles] != GAP]
        share, positive = self._positive_share(_RECENT), labels[middles]
        weights = np.where(positive, 0.5 / share, 0.5 / (1 - share)).astype(np.float32)
        self._sswe.effort[self._first_slot :] = EFFORT_A_USE * uses
        windows = Windows(rows[middles[:, None] + np.arange(-1, 2)], positive, weights)
        self._sswe.train(windows, np.random.default_rng(self.samples))


def _is_learnable(word: str) -> bool:
    """Words and emoji, but no stray marks."""
    return word.isprintable() and (len(word) > 1 or word >= "\u2190")
