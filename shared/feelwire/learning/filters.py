"""Which samples are worth learning from. Every decision follows from the samples alone."""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from feelwire.emoticons import hide, polarity_of
from feelwire.learning.base import Base
from feelwire.records import Sample
from feelwire.text import HANDLE_WORD, words
from feelwire.vectors import Tensors, pack_words, unpack_words

OUTCOMES = ("learned", "empty", "repost", "mixed", "duplicate", "author_cap", "contrary")

MAX_WORDS = 100  # of one sample
AUTHOR_WINDOW = 10_000  # accepted samples
AUTHOR_CAP = 50  # in one window
NEAR_COPIES = 8  # let through, since unrelated posts sometimes share a band
COMMONEST_WORDS = 200
LONG_POST = 5  # distinct words besides those; with fewer, one changed word makes another post
CONTRARY_Z = -3.0

_BANDS, _HASHES_A_BAND = 4, 4
_MEMORY = 1 << 19  # signatures
_MIXERS = np.array(
    [(0x9E3779B97F4A7C15 * (2 * i + 1) ** 5) % 2**64 for i in range(_BANDS * _HASHES_A_BAND + 1)],
    np.uint64,
)

Hashes = NDArray[np.uint64]


class Lesson(NamedTuple):
    """A sample's words, without those that gave it its label."""

    words: list[str]
    positive: bool
    sample: Sample


class SampleFilter:
    def __init__(self, base: Base) -> None:
        self._strong_words = base.strong_words
        self._commonest = set(base.vectors.words[:COMMONEST_WORDS])
        self._signatures = np.zeros(_MEMORY, np.uint64)
        self._sightings = np.zeros(_MEMORY, np.uint8)
        self._authors: Counter[str] = Counter()
        self._in_window = 0

    def sift(self, samples: Sequence[Sample]) -> tuple[list[Lesson], Counter[str]]:
        """The lessons among one batch, and how many samples had each outcome."""
        read = [_read(sample) for sample in samples]
        outcomes = Counter(item for item in read if isinstance(item, str))
        lessons = [item for item in read if isinstance(item, Lesson)]
        steps = (
            ("duplicate", self._original),
            ("author_cap", self._within_cap),
            ("contrary", self._believable),
        )
        for outcome, passes in steps:
            kept = list(compress(lessons, passes(lessons))) if lessons else []
            outcomes[outcome] += len(lessons) - len(kept)
            lessons = kept
        outcomes["learned"] = len(lessons)
        return lessons, outcomes

    def tensors(self) -> Tensors:
        return {
            "filter.signatures": self._signatures,
            "filter.sightings": self._sightings,
            "filter.authors": pack_words(list(self._authors)),
            "filter.posts": np.array([self._in_window, *self._authors.values()]),
        }

    def restore(self, tensors: Tensors) -> None:
        self._signatures = tensors["filter.signatures"].copy()
        self._sightings = tensors["filter.sightings"].copy()
        self._in_window, *posts = tensors["filter.posts"].tolist()
        authors = unpack_words(tensors["filter.authors"])
        self._authors = Counter(dict(zip(authors, posts, strict=True)))

    def _original(self, lessons: Sequence[Lesson]) -> list[bool]:
        """Copies share their set of words, and near copies a band of its MinHash."""
        sets = [set(lesson.words) for lesson in lessons]
        codes, firsts = _codes(sets)
        sums = np.add.reduceat(_scrambled(codes * _MIXERS[0]), firsts)
        original = self._times_seen(sums) == 0
        # Unrelated posts would share the bands that the commonest words fill.
        contents = [each - self._commonest for each in sets]
        long = [index for index, content in enumerate(contents) if len(content) >= LONG_POST]
        if long:
            codes, firsts = _codes([contents[index] for index in long])
            least = np.minimum.reduceat(_scrambled(codes * _MIXERS[1:, None]), firsts, axis=1)
            bands = _scrambled(least.T.reshape(-1, _BANDS, _HASHES_A_BAND).sum(axis=2))
            seen = self._times_seen(bands.ravel()).reshape(-1, _BANDS)
            original[long] &= (seen < NEAR_COPIES).all(axis=1)
        return list(original.tolist())

    def _times_seen(self, signatures: Hashes) -> NDArray[np.intp]:
        """A newer signature takes the place of an older one, which is how memory stays fixed."""
        order = signatures.argsort(kind="stable")
        ordered = signatures[order]
        places = (ordered % _MEMORY).astype(np.intp)
        earlier = np.where(self._signatures[places] == ordered, self._sightings[places], 0)
        times = earlier + np.arange(len(ordered)) - ordered.searchsorted(ordered)
        self._signatures[places], self._sightings[places] = ordered, np.minimum(times + 1, 255)
        seen: NDArray[np.intp] = times[order.argsort()]
        return seen

    def _within_cap(self, lessons: Sequence[Lesson]) -> list[bool]:
        """Only accepted samples move the window on, so a flood cannot buy itself more room."""
        verdicts = []
        for lesson in lessons:
            author = lesson.sample.author and f"{zlib.crc32(lesson.sample.author.encode()):x}"
            accepted = not author or self._authors[author] < AUTHOR_CAP
            verdicts.append(accepted)
            self._in_window += accepted
            if author and accepted:
                self._authors[author] += 1
            if self._in_window >= AUTHOR_WINDOW:
                self._authors, self._in_window = Counter(), 0
        return verdicts

    def _believable(self, lessons: Sequence[Lesson]) -> list[bool]:
        """None is, if the batch's labels run against the sentiment words that they come with."""
        strength = self._strong_words.get
        votes = np.sign([sum(map(strength, lesson.words, repeat(0))) for lesson in lessons])
        labels = np.array([lesson.positive for lesson in lessons])[votes != 0]
        votes = votes[votes != 0]
        varied = len(votes) and labels.std() and votes.std()
        z = np.corrcoef(votes, labels)[0, 1] * np.sqrt(len(votes)) if varied else 0
        return [z > CONTRARY_Z] * len(lessons)


def _read(sample: Sample) -> Lesson | str:
    post = words(sample.text)
    shown = hide(post)
    if not shown:
        return "empty"
    if post[:2] == ["rt", HANDLE_WORD]:
        return "repost"
    if len(shown) < len(post) and set(map(polarity_of, set(post) - set(shown))) != {sample.label}:
        return "mixed"
    return Lesson(shown[:MAX_WORDS], sample.label == "positive", sample)


def _codes(sets: Sequence[set[str]]) -> tuple[Hashes, NDArray[np.intp]]:
    """The words' checksums end to end, and where each set starts."""
    sizes = np.fromiter(map(len, sets), np.intp)
    codes = np.fromiter(map(zlib.crc32, map(str.encode, chain(*sets))), np.uint64)
    return codes, sizes.cumsum() - sizes


def _scrambled(hashes: Hashes) -> Hashes:
    mixed: Hashes = (hashes ^ (hashes >> 29)) * _MIXERS[0]
    mixed ^= mixed >> np.uint64(32)
    return mixed
