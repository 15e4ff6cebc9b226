"""Fitting the heads that give polarity and emotion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, vstack
from scipy.special import log_softmax

from feelwire.learning import sswe
from feelwire.models.base import Question
from feelwire.models.fast import polarity
from feelwire.models.fast.contexts import Contexts
from feelwire.models.fast.model import batched_contexts, mean_by_target
from feelwire.models.fast.polarity import BUCKETS, PARTS, ZONES, Head, Space
from feelwire.models.fast.pooling import POOLS, split_and_pool
from feelwire.models.fast.tokens import Reader
from feelwire.records import EMOTIONS, POLARITIES
from feelwire.training.datasets import Example
from feelwire.training.evaluation import questions_of
from feelwire.training.svm import Linear, Scaler, Sparse, fit_svm, signs_of
from feelwire.vectors import Floats, Ints

# How freely each block of features is used, against the pooled ones.
ZONED_GAIN = 4.0
HASHED_GAIN = 8.0
NAME_GAIN = 24.0
LEAST_RANGE = 0.1
# Of the skip-gram and the sentiment vectors. Pooling all 150 scores no higher, at twice the cost.
POOLED_DIRECTIONS = (26, 6)
DIRECTION_WORDS = 8000
MIN_ROWS = 3  # that a hashed feature must occur in
MIN_NAME_ROWS = 8
EMOTION_COST = 0.3


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each target, as `Scorer` weighs them: pooled and zoned, and hashed."""

    dense: Floats
    hashed: Sparse
    pooled_width: int

    @classmethod
    def of(
        cls, questions: Sequence[Question], reader: Reader, space: Space, head: Head
    ) -> "Features":
        width, pooled_table = space.table.shape[1], head.pooled_table(space)
        pooled_width = len(PARTS) * len(POOLS) * pooled_table.shape[1]
        dense = np.empty(
            (sum(len(targets) for _, targets in questions), pooled_width + ZONES * width),
            np.float32,
        )
        hashed = []
        done = 0
        for contexts in batched_contexts(reader, questions):
            block, indicators = _features(contexts, space, pooled_table, head.names)
            dense[done : done + len(block)] = block
            hashed.append(indicators)
            done += len(block)
        return cls(dense, vstack(hashed, format="csr"), pooled_width)


class Fitter:
    """Fits corrections to a head. It scales the features that it is given in place."""

    def __init__(self, features: Features, base: Head) -> None:
        self._base, self._pooled = base, features.pooled_width
        # What `base` makes of the rows, which a correction need not learn again.
        dense, hashed = features.dense, features.hashed
        layers = [layer.reshape(-1, len(POLARITIES)) for layer in (base.pooled, base.zoned)]
        self._offsets = Linear(np.vstack([*layers, base.hashed]), base.bias).scores(dense, hashed)

        self._scaler = Scaler.fit(dense, LEAST_RANGE)
        self._scaler.factor[self._pooled :] = ZONED_GAIN
        self._dense = self._scaler.apply(dense)
        self._used = np.flatnonzero(np.bincount(hashed.indices) >= MIN_ROWS)
        self._gains = np.where(self._used < BUCKETS, np.float32(HASHED_GAIN), np.float32(NAME_GAIN))
        self._hashed = hashed[:, self._used]
        self._hashed.data *= self._gains[self._hashed.indices]

    def polarity(
        self, signs: Floats, costs: Floats, solve: Callable[..., Linear]
    ) -> tuple[Head, Floats]:
        """The corrected head, and its scores for every row. A row of no cost is held out."""
        base, offsets = self._base, self._offsets
        fitted = solve(self._dense, signs, costs, sparse=self._hashed, offsets=offsets)
        weights, bias = self._scaler.fold_into(fitted)
        pooled, zoned, used = np.split(weights, [self._pooled, self._dense.shape[1]])
        head = Head(
            base.basis,
            base.pooled + pooled.reshape(base.pooled.shape),
            base.bias + bias,
            base.zoned + zoned.reshape(base.zoned.shape),
            base.hashed.copy(),
            base.names,
        )
        head.hashed[self._used] += used * self._gains[:, None]
        return head, offsets + fitted.scores(self._dense, self._hashed)


def frequent_names(examples: Sequence[Example], reader: Reader) -> Ints:
    """The codes of the targets that have enough examples to learn their usual polarity."""
    batches = batched_contexts(reader, questions_of(examples))
    codes, counts = np.unique(np.concatenate([b.names for b in batches]), return_counts=True)
    frequent: Ints = codes[counts >= MIN_NAME_ROWS]
    return frequent


def blank_head(space: Space, names: Ints) -> Head:
    width, outputs = space.table.shape[1], len(POLARITIES)
    basis = _principal_directions(space)
    return Head(
        basis,
        np.zeros((len(PARTS), len(POOLS), basis.shape[1], outputs), np.float32),
        np.zeros(outputs, np.float32),
        np.zeros((ZONES, width, outputs), np.float32),
        np.zeros((BUCKETS + len(names) + 1, outputs), np.float32),
        names,
    )


def _principal_directions(space: Space) -> Floats:
    """Those in which common words differ most, of each table."""
    tables = np.split(space.table[:DIRECTION_WORDS], [-sswe.DIMENSIONS], axis=1)
    blocks = [
        np.linalg.eigh(np.cov(table.T))[1][:, -count:]
        for table, count in zip(tables, POOLED_DIRECTIONS, strict=True)
    ]
    basis: Floats = block_diag(*blocks).astype(np.float32)
    # The head clips what lies beyond one, so that no product overflows.
    basis /= np.abs(space.table @ basis).max(axis=0).clip(1)
    return basis


def fit_emotions(
    examples: Sequence[Example], reader: Reader, space: Space, base: Floats | None = None
) -> Floats:
    """`base`, corrected by the examples that have an emotion. "None" follows from "neutral"."""
    if base is None:
        base = np.zeros((space.table.shape[1] + 1, len(EMOTIONS)), np.float32)
    felt = [example for example in examples if example.emotion not in (None, "none")]
    if len({example.emotion for example in felt}) < 2:
        return base
    sums = np.concatenate(
        [
            mean_by_target(contexts, contexts.sums(space.table[contexts.rows]))
            for contexts in batched_contexts(reader, questions_of(felt))
        ]
    )
    signs = signs_of(np.array([EMOTIONS.index(example.emotion) for example in felt]), len(EMOTIONS))
    offsets = Linear(base[:-1], base[-1]).scores(sums)
    corrected: Floats = base + np.vstack(fit_svm(sums, signs, EMOTION_COST, offsets=offsets))
    return corrected


def sharpness_for(scores: Floats, labels: Ints) -> float:
    """The factor that turns an SVM's scores on held-out rows into calibrated log-odds."""

    def loss(factor: float) -> float:
        return float(-log_softmax(scores * factor, axis=1)[np.arange(len(labels)), labels].mean())

    return float(minimize_scalar(loss, bounds=(0.2, 8), method="bounded").x)


def _features(
    contexts: Contexts, space: Space, pooled_table: Floats, names: Ints
) -> tuple[Floats, Sparse]:
    count = len(contexts)
    pooled = split_and_pool(contexts, pooled_table, space.in_lexicon, PARTS).features()
    zones = polarity.zones_of(contexts)
    weights = contexts.token_weights[contexts.owners]
    members = (contexts.owners * ZONES + zones, contexts.rows % len(space.table))
    zoned = csr_array((weights, members), shape=(count * ZONES, len(space.table))) @ space.table
    dense = np.hstack([pooled.reshape(count, -1), zoned.reshape(count, -1)])

    buckets = polarity.buckets_of(contexts, zones)
    mentions = np.bincount(contexts.targets)
    targets = contexts.targets[contexts.owners]
    shares = np.tile(weights / mentions[targets].astype(np.float32), len(buckets))
    shares = np.append(shares, 1 / mentions[contexts.targets].astype(np.float32))
    cells = (
        np.append(np.tile(targets, len(buckets)), contexts.targets),
        np.concatenate([*buckets, polarity.name_rows(contexts, names)]),
    )
    shape = (len(mentions), BUCKETS + len(names) + 1)
    return mean_by_target(contexts, dense), csr_array((shares, cells), shape)
