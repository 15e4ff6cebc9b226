"""Fitting the head that gives polarity and emotion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, vstack
from scipy.special import log_softmax

from feelwire.models.base import Question
from feelwire.models.fast import polarity
from feelwire.models.fast.contexts import Contexts
from feelwire.models.fast.model import batched_contexts, mean_by_target
from feelwire.models.fast.polarity import BUCKETS, PARTS, ZONES, Head, Space
from feelwire.models.fast.pooling import POOLS, split_and_pool
from feelwire.models.fast.tokens import Reader
from feelwire.records import EMOTIONS, POLARITIES
from feelwire.training.datasets import Example
from feelwire.training.svm import Scaler, Sparse, fit_svm, signs_of
from feelwire.vectors import Floats, Ints

# How freely each block of features is used, against the pooled ones.
ZONED_GAIN = 2.0
HASHED_GAIN = 4.0
EMOTION_COST = 0.003


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each example, as `Scorer` weighs them: pooled and zoned, and hashed."""

    dense: Floats
    hashed: Sparse
    pooled_width: int

    @classmethod
    def of(cls, examples: Sequence[Example], reader: Reader, space: Space) -> "Features":
        width = space.table.shape[1]
        pooled_width = len(PARTS) * len(POOLS) * width
        dense = np.empty((len(examples), pooled_width + ZONES * width), np.float32)
        hashed = []
        done = 0
        questions = [Question(example.text, [example.spans]) for example in examples]
        for contexts in batched_contexts(reader, questions):
            block, indicators = _features(contexts, space)
            dense[done : done + len(block)] = block
            hashed.append(indicators)
            done += len(block)
        return cls(dense, vstack(hashed, format="csr"), pooled_width)


class Fitter:
    """Fits heads on features, which it scales in place."""

    def __init__(self, features: Features) -> None:
        self._pooled = features.pooled_width
        scaler = Scaler.fit(features.dense)
        scaler.factor[self._pooled :] = ZONED_GAIN
        self._scaler = scaler
        self._dense = scaler.apply(features.dense)
        self._used = np.unique(features.hashed.indices)
        self._hashed = features.hashed[:, self._used] * np.float32(HASHED_GAIN)

    def polarity(
        self,
        labels: Ints,
        costs: Floats,
        offsets: Floats | None = None,
        iterations: int = 120,
        on_step: Callable[[], None] = lambda: None,
    ) -> tuple[Head, Floats]:
        """A head whose emotion scores are all zero, and the scores that it gives these rows."""
        fitted = fit_svm(
            self._dense,
            signs_of(labels, len(POLARITIES)),
            costs,
            sparse=self._hashed,
            offsets=offsets,
            iterations=iterations,
            on_step=on_step,
        )
        weights, bias = self._scaler.fold_into(fitted)
        pooled, zoned, used = np.split(weights, [self._pooled, self._dense.shape[1]])
        hashed = np.zeros((BUCKETS, len(POLARITIES)), np.float32)
        hashed[self._used] = used * HASHED_GAIN
        head = Head(
            np.pad(pooled, [(0, 0), (0, len(EMOTIONS))]).reshape(len(PARTS), -1, _OUTPUTS),
            np.pad(bias, (0, len(EMOTIONS))),
            zoned.reshape(ZONES, -1, len(POLARITIES)),
            hashed,
        )
        return head, fitted.scores(self._dense, self._hashed)

    def add_emotions(self, head: Head, examples: Sequence[Example]) -> None:
        """Fits the emotions of the examples that have one, and adds the weights to `head`."""
        felt = {
            row: EMOTIONS.index(example.emotion)
            for row, example in enumerate(examples)
            if example.emotion and example.emotion != "none"
        }
        signs = signs_of(np.array(list(felt.values())), len(EMOTIONS))
        fitted = fit_svm(
            self._dense[list(felt), : self._pooled], signs, EMOTION_COST, iterations=40
        )
        pooled_only = Scaler(*(field[: self._pooled] for field in self._scaler))
        weights, bias = pooled_only.fold_into(fitted)
        head.pooled[..., len(POLARITIES) :] += weights.reshape(len(PARTS), -1, len(EMOTIONS))
        head.bias[len(POLARITIES) :] += bias


_OUTPUTS = len(POLARITIES) + len(EMOTIONS)


def polarity_labels(examples: Sequence[Example]) -> Ints:
    return np.array([POLARITIES.index(example.label) for example in examples], np.intp)


def sharpness_for(scores: Floats, labels: Ints) -> float:
    """The factor that turns an SVM's scores on held-out rows into calibrated log-odds."""

    def loss(factor: float) -> float:
        return float(-log_softmax(scores * factor, axis=1)[np.arange(len(labels)), labels].mean())

    return float(minimize_scalar(loss, bounds=(0.2, 8), method="bounded").x)


def scaled(head: Head, factor: float) -> Head:
    return Head(head.pooled * factor, head.bias * factor, head.zoned * factor, head.hashed * factor)


def _features(contexts: Contexts, space: Space) -> tuple[Floats, Sparse]:
    count = len(contexts)
    pooled = split_and_pool(contexts, space.table, space.in_lexicon, PARTS).swapaxes(0, 1)
    zones = polarity.zones_of(contexts)
    weights = polarity.token_weights(contexts)[contexts.owners]
    members = (contexts.owners * ZONES + zones, contexts.rows % len(space.table))
    zoned = csr_array((weights, members), shape=(count * ZONES, len(space.table))) @ space.table
    dense = np.hstack([pooled.reshape(count, -1), zoned.reshape(count, -1)])

    buckets = polarity.buckets_of(contexts, zones)
    mentions = np.bincount(contexts.targets)
    targets = contexts.targets[contexts.owners]
    shares = np.tile(weights / mentions[targets].astype(np.float32), len(buckets))
    cells = (np.tile(targets, len(buckets)), np.concatenate(buckets))
    return mean_by_target(contexts, dense), csr_array((shares, cells), (len(mentions), BUCKETS))
