"""Judging any model on labelled examples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from feelwire.analyzer import BATCH_SIZE
from feelwire.models.base import Model, Question, Verdict
from feelwire.records import POLARITIES, Polarity, Span
from feelwire.text import fold
from feelwire.training import metrics
from feelwire.training.datasets import Example
from feelwire.training.progress import Progress, silent
from feelwire.vectors import Ints

MISTAKES = 10


class TargetScores(Struct):
    target: str
    rows: int
    accuracy: float
    macro_f1: float


class Mistake(Struct):
    index: int  # among the examples
    text: str
    target: str
    label: Polarity
    predicted: Polarity
    confidence: float


class Evaluation(Struct):
    model: str
    rows: int
    accuracy: metrics.Estimate
    macro_f1: metrics.Estimate
    calibration_error: float
    confusion: dict[Polarity, dict[Polarity, int]]  # by label, then by prediction
    by_target: list[TargetScores]  # the most frequent first
    emotion_accuracy: float | None
    causes: metrics.CauseScores | None
    mistakes: list[Mistake]  # the most confident first


def evaluate(model: Model, examples: Sequence[Example], progress: Progress = silent) -> Evaluation:
    """If any example has a cause, one without is taken to have none."""
    verdicts: list[Verdict] = []
    for start in progress("Judging", range(0, len(examples), BATCH_SIZE)):
        verdicts += model.judge(questions_of(examples[start : start + BATCH_SIZE]))
    chances = np.array([(each.negative, each.neutral, each.positive) for each in verdicts])
    truth, predicted = polarity_labels(examples), chances.argmax(axis=1)
    counts = metrics.confusion(truth, predicted).tolist()
    emotions = [
        example.emotion == verdict.emotion
        for example, verdict in zip(examples, verdicts, strict=True)
        if example.emotion
    ]
    wrong = np.flatnonzero(truth != predicted)
    worst = wrong[np.argsort(chances[wrong, truth[wrong]], kind="stable")[:MISTAKES]].tolist()
    return Evaluation(
        model.name,
        len(examples),
        *metrics.intervals(truth, predicted),
        metrics.calibration_error(truth, chances),
        {
            label: dict(zip(POLARITIES, row, strict=True))
            for label, row in zip(POLARITIES, counts, strict=True)
        },
        _by_target(examples, truth, predicted),
        sum(emotions) / len(emotions) if emotions else None,
        _cause_scores(examples, verdicts),
        [
            Mistake(
                index,
                examples[index].text,
                examples[index].target,
                examples[index].label,
                POLARITIES[predicted[index]],
                round(float(chances[index].max()), 3),
            )
            for index in worst
        ],
    )


def questions_of(examples: Sequence[Example]) -> list[Question]:
    return [Question(example.text, [example.spans]) for example in examples]


def polarity_labels(examples: Sequence[Example]) -> Ints:
    return np.array([POLARITIES.index(example.label) for example in examples], np.intp)


def phrases(texts: Sequence[str], spans: Sequence[Span | None]) -> list[str | None]:
    return [text[slice(*span)] if span else None for text, span in zip(texts, spans, strict=True)]


def _by_target(examples: Sequence[Example], truth: Ints, predicted: Ints) -> list[TargetScores]:
    groups: dict[str, list[int]] = defaultdict(list)
    for index, example in enumerate(examples):
        groups[fold(example.target).lstrip("@#")].append(index)
    return [
        TargetScores(
            examples[rows[0]].target,
            len(rows),
            metrics.accuracy(truth[rows], predicted[rows]),
            metrics.macro_f1(truth[rows], predicted[rows]),
        )
        for rows in sorted(groups.values(), key=len, reverse=True)
    ]


def _cause_scores(
    examples: Sequence[Example], verdicts: Sequence[Verdict]
) -> metrics.CauseScores | None:
    if not any(example.cause for example in examples):
        return None
    texts = [example.text for example in examples]
    labelled = phrases(texts, [example.cause for example in examples])
    return metrics.cause_scores(texts, labelled, phrases(texts, [each.cause for each in verdicts]))
