"""Two-stage cause extraction (Ong and Lui): words first, then the shape and place of a phrase."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from feelwire.models.fast import grammar as g
from feelwire.models.fast.chunker import Candidates, CuePlaces
from feelwire.models.fast.contexts import Contexts, totals_before
from feelwire.models.fast.tokens import Int32s
from feelwire.records import EMOTIONS
from feelwire.vectors import Floats, Ints

BUCKETS = 1 << 16

_JOY = EMOTIONS.index("joy")
_CLOSED_CLASSES = g.VERB | g.AUXILIARY | g.ADJECTIVE | g.ADVERB | g.NUMBER | g.PREPOSITION
_OPENINGS = {
    "verb phrase": g.VERB | g.AUXILIARY,
    "adjective phrase": g.ADJECTIVE,
    "adverb phrase": g.ADVERB,
    "quantifier phrase": g.NUMBER,
    "prepositional phrase": g.PREPOSITION,
    "clause": g.SUBJECT | g.SUBORDINATOR,
    "wh-word": g.WH_WORD,
    "target": g.TARGET,
    "tag": g.HANDLE | g.HASHTAG | g.INTERJECTION,
}
_PRECEDED_BY = (g.BECAUSE, g.PREPOSITION, g.TARGET, g.CONJUNCTION, g.PAUSE, g.STOP | g.HANDLE)
_FOLLOWED_BY = (g.STOP, g.PAUSE, g.CONJUNCTION, g.HASHTAG | g.HANDLE)
_HOLDS = (
    *(g.BECAUSE, g.SO, g.THAT, g.STOP, g.PAUSE, g.CONJUNCTION, g.CONTRAST, g.NEGATOR, g.NUMBER),
    *(g.FEELING, g.INTERJECTION | g.HANDLE),
)


@dataclass(frozen=True, eq=False)
class Scene:
    """A batch of contexts, each with an emotion, perhaps a cue, and its candidate causes."""

    contexts: Contexts
    emotions: Ints
    cues: CuePlaces
    candidates: Candidates
    leanings: Floats  # of each token, toward "positive"

    @cached_property
    def before(self) -> Ints:
        """The token before each candidate, or -1."""
        owners, firsts, _ = self.candidates
        return np.where(firsts > self.contexts.firsts[owners], firsts - 1, -1)

    @cached_property
    def after(self) -> Ints:
        owners, _, lasts = self.candidates
        ends = self.contexts.firsts + self.contexts.sizes
        return np.where(lasts + 1 < ends[owners], lasts + 1, -1)

    def sums(self, values: Floats) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
        """The sum of its tokens' `values` for each candidate."""
        totals = totals_before(values, np.float64)
        return totals[self.candidates.lasts + 1] - totals[self.candidates.firsts]


class Kernel(NamedTuple):
    """An RBF-kernel SVM whose support is a fixed number of landmarks, for a fixed cost."""

    scale: Floats  # of each feature, with the kernel's width folded in
    landmarks: Floats
    weights: Floats
    bias: Floats

    def similarities(self, features: Floats) -> Floats:
        """`features` has a row for each feature, and the result a row for each landmark."""
        scaled = features * self.scale[:, None]
        exponents = (2 * self.landmarks) @ scaled
        exponents -= np.einsum("ij,ij->j", scaled, scaled)
        exponents -= np.einsum("ij,ij->i", self.landmarks, self.landmarks)[:, None]
        similar: Floats = np.exp(exponents, out=exponents)
        return similar

    def scores(self, features: Floats) -> Floats:
        scores: Floats = self.weights @ self.similarities(features) + self.bias
        return scores


@dataclass(frozen=True, eq=False)
class Extractor:
    words: Floats  # stage one: a weight for each bucket of `word_buckets`
    edges: Floats  # and for each of `edge_buckets`
    reasons: Floats  # how much each of `word_buckets` suggests that its post gives any reason
    kernel: Kernel  # stage two
    threshold: float  # below it, the answer is "no cause"

    def scores(self, scene: Scene) -> Floats:
        return self.kernel.scores(np.vstack([self.first_stage(scene), shape_features(scene)]))

    def first_stage(self, scene: Scene) -> Floats:
        """Three scores for each candidate: of its words, of its edges, and of its whole context."""
        buckets, contexts = word_buckets(scene), scene.contexts
        reasons = contexts.sums(self.reasons[buckets].sum(axis=0)[:, None])
        scores = (
            scene.sums(self.words[buckets].sum(axis=0)),
            self.edges[edge_buckets(scene)].sum(axis=0),
            reasons[scene.candidates.owners, 0],
        )
        return np.array(scores, np.float32)

    def extract(self, scene: Scene) -> Candidates:
        """The cause of each context that has one."""
        scores = self.scores(scene)
        winners = best_of_each(scene.candidates.owners, scores)
        return scene.candidates.where(winners[scores[winners] >= self.threshold])


def best_of_each(owners: Ints, scores: Floats) -> Ints:
    """The place of the first highest score in each run of equal `owners`."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    highest = np.maximum.reduceat(scores, starts).repeat(np.diff(starts, append=len(owners)))
    best = np.flatnonzero(scores == highest)
    return best[best.searchsorted(starts)]


def word_buckets(scene: Scene) -> Int32s:
    """For each token, the indicator of its word with the emotion, and of its word alone."""
    codes = scene.contexts.codes
    emotions = scene.emotions.astype(np.int32)[scene.contexts.owners]
    return np.stack([codes + (emotions + 1) * 7919, codes]) & (BUCKETS - 1)


def edge_buckets(scene: Scene) -> Int32s:
    """For each candidate, indicators of the words on both sides of both its edges."""
    owners, firsts, lasts = scene.candidates
    codes = np.append(scene.contexts.codes, np.int32(0))
    before, first, last, after = (
        codes[scene.before],
        codes[firsts],
        codes[lasts],
        codes[scene.after],
    )
    gaps = np.where(scene.cues.present[owners], firsts - scene.cues.lasts[owners], 0).clip(-1, 4)
    features = [before, first, last, after, before * 31337 + first, last * 31337 + after]
    features.append(before * 31337 + gaps.astype(np.int32))
    salts = np.arange(len(features), dtype=np.int32)[:, None] * 7919
    return (np.stack(features) + salts) & (BUCKETS - 1)


def shape_features(scene: Scene) -> Floats:
    """A row for each feature of the second stage, and a column for each candidate."""
    contexts, (owners, firsts, lasts) = scene.contexts, scene.candidates
    kinds = np.append(contexts.kinds, np.int32(g.STOP))
    opening, before, after = kinds[firsts], kinds[scene.before], kinds[scene.after]
    ends = lasts + 1
    features = [
        (opening & _CLOSED_CLASSES) == 0,  # a noun phrase
        *((opening & kind) != 0 for kind in _OPENINGS.values()),
        *((before & kind) != 0 for kind in _PRECEDED_BY),
        *((after & kind) != 0 for kind in _FOLLOWED_BY),
        (kinds[lasts] & (g.HANDLE | g.HASHTAG | g.INTERJECTION)) != 0,
    ]
    for kind in _HOLDS:
        counts = contexts.count_before(kind)
        features.append(counts[ends] > counts[firsts])

    has_cue, cue_firsts, cue_lasts = (field[owners] for field in scene.cues)
    follows, precedes = firsts > cue_lasts, lasts < cue_firsts
    nearer = np.where(follows, cue_lasts, lasts)
    farther = np.where(follows, firsts, np.maximum(cue_firsts, lasts))
    sentences_away = contexts.sentences[farther] - contexts.sentences[nearer]
    words_away = farther - nearer
    features += [
        has_cue,
        has_cue & follows & (words_away <= 2) & (((before | opening) & g.THAT) != 0),
        has_cue & follows & (words_away <= 2),
        sentences_away == 0,
        precedes,
        follows,
        (contexts.starts[farther] - contexts.starts[nearer]) / 500,
        words_away / 50,
        sentences_away / 5,
    ]

    sizes = contexts.sizes[owners]
    signs = np.where(scene.emotions == _JOY, np.float32(1), np.float32(-1))
    agreement = np.maximum(scene.leanings * signs[contexts.owners], 0)
    agreeing = scene.sums(agreement)
    features += [
        np.log(ends - firsts),
        np.log(sizes),
        (ends - firsts) / sizes,
        contexts.distances[firsts] > 0,
        contexts.distances[lasts] < 0,
        scene.after < 0,
        signs[owners] > 0,
        agreeing / (ends - firsts),
        agreeing / (np.bincount(contexts.owners, agreement, len(contexts))[owners] + 1),
    ]
    return np.array(features, np.float32)
