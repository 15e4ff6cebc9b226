"""Fitting the two stages of the cause extractor."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.cluster import kmeans_plusplus

from feelwire.models.base import Question
from feelwire.models.fast import causes, grammar
from feelwire.models.fast.causes import Extractor, Kernel, Scene, best_of_each
from feelwire.models.fast.chunker import Candidates, CuePlaces, chunk
from feelwire.models.fast.contexts import Contexts, contexts_of, ranges, totals_before
from feelwire.models.fast.cues import EMOTIONS_OF, choose_cues
from feelwire.models.fast.tokens import Reader
from feelwire.records import EMOTIONS, Emotion, Span
from feelwire.training.datasets import Example
from feelwire.training.svm import Sparse, fit_svm, signs_of
from feelwire.vectors import Floats, Ints

FOLDS = 3
LANDMARKS = 128
KERNEL_WIDTH = 0.25  # gamma, times the number of standardised features
WORD_COST = 0.002
EDGE_COST = 0.02
REASON_COST = 0.3
KERNEL_COST = 1.0
FIRST_STAGE_POSITIVE_WEIGHT = 5
POSITIVE_WEIGHT = 50
FALSE_CAUSE_PENALTY = 0.25  # what a point of false causes costs in points of F1

SecondStage = Literal["classifier", "regression"]
Chunker = Callable[[Contexts, CuePlaces], Candidates]


class CauseExample(NamedTuple):
    text: str
    spans: Sequence[Span]
    emotion: Emotion
    cue_emotions: Collection[Emotion]  # the synonym sets in which its cue is looked for
    cause: Span | None


@dataclass(frozen=True, eq=False)
class Lesson:
    """Candidates with their features, and how well each matches its context's labelled cause."""

    owners: Ints
    words: Sparse
    edges: Sparse
    wholes: Sparse  # the words of each context
    shapes: Floats
    overlaps: Floats
    has_cause: NDArray[np.bool_]  # for each context

    @classmethod
    def of(cls, scene: Scene, labelled: Sequence[Span | None]) -> "Lesson":
        owners, firsts, lasts = scene.candidates
        sizes = lasts + 1 - firsts
        buckets, contexts = causes.word_buckets(scene), scene.contexts
        words = buckets[:, ranges(firsts, sizes)]
        wholes = _indicators(buckets.T.ravel(), contexts.sizes * len(buckets))
        edges = causes.edge_buckets(scene)
        return cls(
            owners,
            _indicators(words.T.ravel(), sizes * len(words)),
            _indicators(edges.T.ravel(), np.full(len(owners), len(edges))),
            csr_array(wholes * contexts.token_weights[:, None]),
            causes.shape_features(scene),
            _overlaps(scene, labelled),
            np.array([span is not None for span in labelled]),
        )

    @property
    def signs(self) -> Floats:
        """The candidate that best matches a labelled cause is the positive example."""
        signs = np.full((len(self.owners), 1), -1, np.float32)
        best = best_of_each(self.owners, self.overlaps)
        signs[best[self.overlaps[best] > 0]] = 1
        return signs


def cause_examples(examples: Sequence[Example]) -> list[CauseExample]:
    """Those with an emotion. A cue is looked for as in use, where only the polarity is known."""
    return [
        CauseExample(row.text, row.spans, row.emotion, _cue_emotions(row), row.cause)
        for row in examples
        if row.emotion and row.emotion != "none"
    ]


def _cue_emotions(example: Example) -> Collection[Emotion]:
    fitting = EMOTIONS_OF[example.label]
    return fitting if example.emotion in fitting else EMOTIONS


def scene_of(
    examples: Sequence[CauseExample], reader: Reader, leanings: Floats, chunker: Chunker = chunk
) -> Scene:
    """One context for each example, around its first mention."""
    questions = [Question(example.text, [example.spans[:1]]) for example in examples]
    contexts = contexts_of(reader.read([example.text for example in examples]), questions)
    contexts = contexts.select(contexts.targets.searchsorted(np.arange(len(examples))))
    found = choose_cues(contexts, [example.cue_emotions for example in examples])
    cues = CuePlaces.of(contexts, found)
    emotions = np.array([EMOTIONS.index(example.emotion) for example in examples])
    return Scene(contexts, emotions, cues, chunker(contexts, cues), leanings[contexts.rows])


def fit_extractor(
    lesson: Lesson, second_stage: SecondStage, penalty: float = FALSE_CAUSE_PENALTY
) -> Extractor:
    signs = lesson.signs
    folds = np.arange(len(lesson.has_cause)) % FOLDS
    # Stage two must see the scores that stage one gives to texts which it has not learned.
    unseen = np.zeros((3, len(signs)), np.float32)
    for fold in range(FOLDS):
        words, edges, reasons = _fit_first_stage(lesson, signs, folds != fold)
        scores = (
            lesson.words @ words,
            lesson.edges @ edges,
            (lesson.wholes @ reasons)[lesson.owners],
        )
        np.copyto(unseen, scores, where=folds[lesson.owners] == fold)
    features = np.vstack([unseen, lesson.shapes])
    kernel = _fit_kernel(features, signs, lesson.overlaps, second_stage)
    words, edges, reasons = _fit_first_stage(lesson, signs, folds >= 0)
    threshold = _best_threshold(lesson, kernel.scores(features), penalty)
    return Extractor(words, edges, reasons, kernel, threshold)


def _best_threshold(lesson: Lesson, scores: Floats, penalty: float) -> float:
    """The score below which "no cause" is the better answer."""
    winners = best_of_each(lesson.owners, scores)
    winners = winners[np.argsort(-scores[winners])]
    with_cause = max(int(lesson.has_cause.sum()), 1)
    without = max(len(lesson.has_cause) - with_cause, 1)
    gains = np.where(
        lesson.has_cause[lesson.owners[winners]],
        lesson.overlaps[winners] / with_cause,
        -penalty / without,
    )
    return float(scores[winners[gains.cumsum().argmax()]])


def _fit_first_stage(lesson: Lesson, signs: Floats, learned: NDArray[np.bool_]) -> list[Floats]:
    """The extractor's three tables, from the contexts that are `learned`."""
    rows = learned[lesson.owners]
    balance = _balance(signs[rows], FIRST_STAGE_POSITIVE_WEIGHT)
    reasoned = signs_of(lesson.has_cause[learned].astype(np.intp), 2)[:, 1:]
    return [
        _fit_table(lesson.words[rows], signs[rows], WORD_COST * balance),
        _fit_table(lesson.edges[rows], signs[rows], EDGE_COST * balance),
        _fit_table(lesson.wholes[learned], reasoned, REASON_COST),
    ]


def _fit_table(indicators: Sparse, signs: Floats, cost: float | Floats) -> Floats:
    used = np.flatnonzero(np.bincount(indicators.indices))
    nothing = np.zeros((len(signs), 0), np.float32)
    table = np.zeros(causes.BUCKETS, np.float32)
    table[used] = fit_svm(nothing, signs, cost, sparse=indicators[:, used], iterations=30).weights.T
    return table


def _fit_kernel(features: Floats, signs: Floats, overlaps: Floats, stage: SecondStage) -> Kernel:
    """Nyström's method: the SVM is linear in the whitened similarities to some landmarks."""
    rng = np.random.default_rng(0)
    scale = np.float32(np.sqrt(KERNEL_WIDTH / len(features))) / features.std(axis=1).clip(0.05)
    # Half the landmarks are good candidates, since it is among those that the choice is hard.
    pools = (np.flatnonzero(signs > 0), np.arange(len(signs)))
    drawn = np.concatenate([rng.choice(pool, 2000) for pool in pools if len(pool)])
    points = np.unique(features.T[drawn] * scale, axis=0)
    landmarks, _ = kmeans_plusplus(points, min(LANDMARKS, len(points)), random_state=0)
    kernel = Kernel(scale, landmarks, np.zeros(0, np.float32), np.zeros(1, np.float32))
    values, directions = np.linalg.eigh(kernel.similarities((landmarks / scale).T))
    whitening = directions / np.sqrt(values.clip(1e-4))
    mapped = kernel.similarities(features).T @ whitening
    if stage == "classifier":
        fitted = fit_svm(
            mapped, signs, KERNEL_COST * _balance(signs, POSITIVE_WEIGHT), iterations=80
        )
        weights, bias = fitted.weights[:, 0], fitted.bias
    else:
        mean = mapped.mean(axis=0)
        mapped -= mean
        ridge = np.eye(len(mean), dtype=np.float32) / (2 * KERNEL_COST)
        weights = np.linalg.solve(mapped.T @ mapped + ridge, mapped.T @ overlaps)
        bias = (overlaps.mean() - mean @ weights)[None]
    return kernel._replace(weights=whitening @ weights, bias=bias)


def _balance(signs: Floats, weight: float) -> Floats:
    return np.where(signs[:, 0] > 0, np.float32(weight), np.float32(1))


def _indicators(buckets: NDArray[np.int32], sizes: Ints) -> Sparse:
    layout = (np.ones(len(buckets), np.float32), buckets, totals_before(sizes, np.intp))
    return csr_array(layout, shape=(len(sizes), causes.BUCKETS))


def _overlaps(scene: Scene, labelled: Sequence[Span | None]) -> Floats:
    """Each candidate's F1 with the labelled cause, in tokens that are words."""
    contexts = scene.contexts
    spans = np.array([span or (0, 0) for span in labelled]) + contexts.origins[:, None]
    starts, ends = spans[contexts.owners].T
    is_word = (~contexts.are(grammar.SYMBOL)).astype(np.float32)
    inside = is_word * (contexts.ends > starts) * (contexts.starts < ends)
    totals = np.bincount(contexts.owners, inside, len(contexts))[scene.candidates.owners]
    return np.asarray(2 * scene.sums(inside) / (scene.sums(is_word) + totals).clip(1), np.float32)
