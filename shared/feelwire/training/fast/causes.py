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
from feelwire.models.fast.cues import choose_cues
from feelwire.models.fast.tokens import Reader
from feelwire.records import EMOTIONS, Emotion, Span
from feelwire.training.svm import Sparse, fit_svm
from feelwire.vectors import Floats, Ints

FOLDS = 3
LANDMARKS = 128
KERNEL_WIDTH = 0.25  # gamma, times the number of standardised features
WORD_COST = 0.002
EDGE_COST = 0.02
KERNEL_COST = 1.0
POSITIVE_WEIGHT = 50
FALSE_CAUSE_PENALTY = 0.35  # what a point of false causes costs in points of F1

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
    shapes: Floats
    overlaps: Floats
    has_cause: NDArray[np.bool_]  # for each context

    @classmethod
    def of(cls, scene: Scene, labelled: Sequence[Span | None]) -> "Lesson":
        owners, firsts, lasts = scene.candidates
        sizes = lasts + 1 - firsts
        words = causes.word_buckets(scene)[:, ranges(firsts, sizes)]
        edges = causes.edge_buckets(scene)
        return cls(
            owners,
            _indicators(words.T.ravel(), sizes * len(words)),
            _indicators(edges.T.ravel(), np.full(len(owners), len(edges))),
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


def fit_extractor(lesson: Lesson, second_stage: SecondStage = "classifier") -> Extractor:
    signs = lesson.signs
    # Stage two must see the scores that stage one gives to texts which it has not learned.
    unseen = np.zeros((2, len(signs)), np.float32)
    for fold in range(FOLDS):
        held = lesson.owners % FOLDS == fold
        words, edges = _fit_first_stage(lesson, signs, np.flatnonzero(~held))
        unseen[:, held] = (lesson.words @ words)[held], (lesson.edges @ edges)[held]
    features = np.vstack([unseen, lesson.shapes])
    kernel = _fit_kernel(features, signs, lesson.overlaps, second_stage)
    words, edges = _fit_first_stage(lesson, signs, np.arange(len(signs)))
    return Extractor(words, edges, kernel, best_threshold(lesson, kernel.scores(features)))


def best_threshold(lesson: Lesson, scores: Floats) -> float:
    """The score below which "no cause" is the better answer."""
    winners = best_of_each(lesson.owners, scores)
    winners = winners[np.argsort(-scores[winners])]
    with_cause = max(int(lesson.has_cause.sum()), 1)
    without = max(len(lesson.has_cause) - with_cause, 1)
    gains = np.where(
        lesson.has_cause[lesson.owners[winners]],
        lesson.overlaps[winners] / with_cause,
        -FALSE_CAUSE_PENALTY / without,
    )
    return float(scores[winners[gains.cumsum().argmax()]])


def _fit_first_stage(lesson: Lesson, signs: Floats, rows: Ints) -> tuple[Floats, Floats]:
    def weights(indicators: Sparse, cost: float) -> Floats:
        used = np.unique(indicators.indices)
        costs = cost * _balance(signs[rows], 5)
        nothing = np.zeros((len(rows), 0), np.float32)
        sparse = indicators[rows][:, used]
        table = np.zeros(causes.BUCKETS, np.float32)
        table[used] = fit_svm(nothing, signs[rows], costs, sparse=sparse, iterations=30).weights.T
        return table

    return weights(lesson.words, WORD_COST), weights(lesson.edges, EDGE_COST)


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
    return (2 * scene.sums(inside) / (scene.sums(is_word) + totals).clip(1)).astype(np.float32)
