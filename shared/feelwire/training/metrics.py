"""Scores for polarity and for causes. Labels are indexes into `POLARITIES`; scores run 0 to 1."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from feelwire.records import POLARITIES

RESAMPLES = 2000

_WORD = re.compile(r"\w+")


class Estimate(NamedTuple):
    """A score and its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


class CauseScores(NamedTuple):
    """A score is None where there is no row to compute it on."""

    f1: float | None  # over the rows with a labelled cause
    false_causes: float | None  # the share of the other rows that got one
    whole_text_f1: float | None  # the baseline that gives the whole text as the cause


def confusion(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.int64]:
    """Counts with a row for each true label and a column for each predicted one."""
    size = len(POLARITIES)
    cells = np.asarray(truth, np.int64) * size + np.asarray(predicted, np.int64)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(_accuracy(confusion(truth, predicted)))


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The mean F1 of the labels that occur in the truth or in the predictions."""
    return float(_macro_f1(confusion(truth, predicted)))


def intervals(truth: ArrayLike, predicted: ArrayLike) -> tuple[Estimate, Estimate]:
    """Accuracy and macro-F1, each with its interval."""
    counts = confusion(truth, predicted)
    # Drawing rows with replacement is drawing the matrix's cells, whatever the number of rows.
    draws = np.random.default_rng(0).multinomial(
        counts.sum(), counts.ravel() / counts.sum(), RESAMPLES
    )
    draws = draws.reshape(RESAMPLES, *counts.shape)
    return (
        _estimate(float(_accuracy(counts)), _accuracy(draws)),
        _estimate(float(_macro_f1(counts)), _macro_f1(draws)),
    )


def calibration_error(truth: ArrayLike, chances: ArrayLike, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, by bins."""
    table = np.asarray(chances, np.float64)
    confidence = table.max(axis=1)
    right = table.argmax(axis=1) == np.asarray(truth)
    which = np.minimum((confidence * bins).astype(np.intp), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(table))


def overlap_f1(predicted: str | None, labelled: str | None) -> float:
    """The F1 of the overlap of lower-cased words between two phrases."""
    ours, theirs = (Counter(_WORD.findall((text or "").lower())) for text in (predicted, labelled))
    shared = (ours & theirs).total()
    return 2 * shared / (ours.total() + theirs.total()) if shared else 0.0


def cause_scores(
    texts: Sequence[str], labelled: Sequence[str | None], predicted: Sequence[str | None]
) -> CauseScores:
    """`labelled` and `predicted` hold each row's cause as text, or None."""
    rows = list(zip(texts, labelled, predicted, strict=True))
    return CauseScores(
        f1=_mean([overlap_f1(ours, theirs) for _, theirs, ours in rows if theirs]),
        false_causes=_mean([bool(ours) for _, theirs, ours in rows if not theirs]),
        whole_text_f1=_mean([overlap_f1(text, theirs) for text, theirs, _ in rows if theirs]),
    )


def _accuracy(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(counts.trace(axis1=-2, axis2=-1) / counts.sum(axis=(-2, -1)))


def _macro_f1(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    occurrences = counts.sum(axis=-1) + counts.sum(axis=-2)
    f1 = 2 * counts.diagonal(axis1=-2, axis2=-1) / np.maximum(occurrences, 1)
    return np.asarray(f1.sum(axis=-1) / np.count_nonzero(occurrences, axis=-1))


def _estimate(value: float, resampled: NDArray[np.float64]) -> Estimate:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
