"""The tables of Vo and Zhang (IJCAI 2015), from classifiers trained on Dong's set alone."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from feelwire.errors import InvalidInputError
from feelwire.models.fast import FastModel
from feelwire.models.fast.contexts import contexts_of
from feelwire.models.fast.pooling import POOLS, Part, split_and_pool
from feelwire.records import POLARITIES
from feelwire.training import metrics
from feelwire.training.datasets import Example, read_examples
from feelwire.training.evaluation import polarity_labels, questions_of
from feelwire.training.progress import Progress
from feelwire.training.svm import Linear, Scaler, fit_svm, signs_of
from feelwire.training.tables import Cell, Table, percent
from feelwire.vectors import Floats, Ints

COSTS = (0.002, 0.005, 0.012, 0.03, 0.075, 0.2)
NEUTRAL_SHIFTS = (0.0, -0.05, -0.1, -0.15, -0.2, -0.25, -0.3)
FOLDS = 5

F: tuple[Part, ...] = ("whole",)
T: tuple[Part, ...] = ("left", "target", "right")
S: tuple[Part, ...] = ("left lexicon", "right lexicon")
BOTH = ("skip-gram", "SSWE")

Lexicon = set[tuple[str, str]]
"""Each word with "positive" or "negative"."""


class Setting(NamedTuple):
    parts: tuple[Part, ...]
    pools: tuple[str, ...] = POOLS
    tables: tuple[str, ...] = ("skip-gram",)
    lexicons: tuple[str, ...] = ("MPQA", "Hu & Liu")


class Tuning(NamedTuple):
    """What cross-validation found."""

    accuracy: float
    cost: float
    neutral_shift: float  # for the best macro-F1; the paper has none


# Each row: its name, its setting, and what the paper reports.
MODELS: list[tuple[str, Setting, float | None, float | None, float | None]] = [
    ("Target-ind", Setting(F), 59.22, 67.3, 66.4),
    ("Target-dep−", Setting(T), 65.38, None, None),
    ("Target-dep", Setting(F + T), 65.72, 69.7, 68.0),
    ("Target-dep+", Setting(F + T + S), 67.40, 71.1, 69.9),
]
ABLATIONS: dict[str, list[tuple[str, Setting, float | None]]] = {
    "Pools (Target-dep)": [
        ("max", Setting(F + T, ("max",)), 63.46),
        ("max, min", Setting(F + T, ("max", "min")), 64.72),
        ("max, mean", Setting(F + T, ("max", "mean")), 65.26),
        ("max, min, mean", Setting(F + T, ("max", "min", "mean")), 65.59),
        ("all five", Setting(F + T), 65.72),
    ],
    "Lexicons (Target-dep+)": [
        ("Hu & Liu", Setting(F + T + S, lexicons=("Hu & Liu",)), 67.24),
        ("MPQA", Setting(F + T + S, lexicons=("MPQA",)), 65.56),
        ("MPQA with Hu & Liu", Setting(F + T + S), 67.40),
        ("VADER", Setting(F + T + S, lexicons=("VADER",)), None),
    ],
    "Vector tables (Target-dep+)": [
        ("skip-gram", Setting(F + T + S), 67.40),
        ("SSWE", Setting(F + T + S, tables=("SSWE",)), None),
        ("both", Setting(F + T + S, tables=BOTH), 69.1),
    ],
}


class Experiment:
    """Only the model's vectors are used. Unlike the model, these features include the target."""

    def __init__(self, model: FastModel, lexicons: Mapping[str, Lexicon], train: list[Example]):
        self._model, self._lexicons, self._train = model, lexicons, train
        self._labels = polarity_labels(train)
        self.cross_validate = cache(self._cross_validate)

    def features(self, examples: Sequence[Example], setting: Setting) -> Floats:
        model = self._model
        tokens = model.reader.read([example.text for example in examples])
        contexts = contexts_of(tokens, questions_of(examples), hide=False)
        listed = merge_lexicons([self._lexicons[name] for name in setting.lexicons])
        in_lexicon = np.array([word in listed for word in model.vectors.words])
        width = model.vectors.skipgram.shape[1]
        tables = dict(zip(BOTH, np.split(model.space.table, [width], axis=1), strict=True))
        table = np.hstack([tables[name] for name in setting.tables])
        pooled = split_and_pool(contexts, table, in_lexicon, setting.parts).features()
        pooled = pooled[:, :, [POOLS.index(pool) for pool in setting.pools]]
        mentions = np.split(
            pooled.reshape(len(contexts), -1), np.bincount(contexts.targets).cumsum()[:-1]
        )
        return np.array([each[0] if len(each) == 1 else np.median(each, 0) for each in mentions])

    def _cross_validate(self, setting: Setting) -> Tuning:
        """The search for C ends when accuracy falls."""
        features = self.features(self._train, setting)
        folds = np.arange(len(features)) % FOLDS
        splits = [
            _scaled(features[folds != fold], features[folds == fold]) for fold in range(FOLDS)
        ]
        signs = signs_of(self._labels, len(POLARITIES))
        scores = np.zeros_like(signs)
        fitted: dict[int, Linear] = {}
        best = Tuning(0.0, 0.0, 0.0)
        for cost in COSTS:
            for fold, (learned, held) in enumerate(splits):
                fitted[fold] = fit_svm(
                    learned, signs[folds != fold], cost, start=fitted.get(fold), iterations=50
                )
                scores[folds == fold] = fitted[fold].scores(held)
            if (accuracy := metrics.accuracy(self._labels, _answers(scores))) < best.accuracy:
                break
            shift = max(
                NEUTRAL_SHIFTS, key=lambda by: metrics.macro_f1(self._labels, _answers(scores, by))
            )
            best = Tuning(accuracy, cost, shift)
        return best

    def predict(self, examples: Sequence[Example], setting: Setting, *, shifted: bool) -> Ints:
        """By LIBLINEAR, with the C that cross-validation chose."""
        learned, unseen = _scaled(
            *(self.features(rows, setting) for rows in (self._train, examples))
        )
        tuning = self.cross_validate(setting)
        svm = LinearSVC(C=tuning.cost, dual=True, tol=0.01, random_state=0)
        scores = svm.fit(learned, self._labels).decision_function(unseen)
        return _answers(scores, tuning.neutral_shift if shifted else 0)


def polarity_tables(model: FastModel, data: Path, progress: Progress, split: str) -> list[Table]:
    splits = ("train", "test") if split == "test" else ("fit", "dev")
    train, test = (read_examples(data, f"polarity/dong2014/{name}") for name in splits)
    experiment = Experiment(model, read_lexicons(data), train)
    models: list[list[Cell]] = []
    # The paper too takes the lexicons that do best in cross-validation.
    lexicons = [setting for _, setting, _ in ABLATIONS["Lexicons (Target-dep+)"]]
    best = max(progress("Choosing lexicons", lexicons), key=experiment.cross_validate)
    tuned = f"Target-dep+, {' with '.join(best.lexicons)}, shifted"
    chosen = [*MODELS, (tuned, best, None, None, None)]
    for name, setting, their_cv, their_accuracy, their_f1 in progress("The models", chosen):
        predicted = experiment.predict(test, setting._replace(tables=BOTH), shifted=name == tuned)
        accuracy, f1 = metrics.intervals(polarity_labels(test), predicted)
        cv = percent(experiment.cross_validate(setting).accuracy)
        models.append([name, cv, their_cv, str(accuracy), their_accuracy, str(f1), their_f1])
    columns = [
        "Model",
        "CV",
        "Paper's CV",
        "Accuracy",
        "Paper's accuracy",
        "Macro-F1",
        "Paper's F1",
    ]
    note = (
        "CV is five-fold accuracy on skip-gram vectors alone; the test uses both tables. "
        "Shifted: the score for neutral is lowered as far as is best for macro-F1 in CV."
    )
    tables = [Table(f"Polarity on Dong et al. 2014, {split}", columns, models, note)]
    for title, ablations in ABLATIONS.items():
        rows: list[list[Cell]] = []
        for name, setting, theirs in progress(title, ablations):
            score, cost, _ = experiment.cross_validate(setting)
            rows.append([name, percent(score), theirs, f"{cost:g}"])
        tables.append(Table(title, ["Setting", "CV", "Paper's CV", "C"], rows))
    return tables


def merge_lexicons(lexicons: Sequence[Lexicon]) -> set[str]:
    """The union, without the words that are listed as both positive and negative."""
    entries = set().union(*lexicons)
    positive, negative = (
        {word for word, listed in entries if listed == label} for label in ("positive", "negative")
    )
    return positive ^ negative


def read_lexicons(data: Path) -> dict[str, Lexicon]:
    def read(name: str) -> str:
        try:
            return (data / "lexicons" / name).read_text("latin-1")
        except OSError as error:
            raise InvalidInputError(f"{error}; docs/model-card.md says where to get it") from None

    valences = SentimentIntensityAnalyzer().lexicon
    return {
        "Hu & Liu": {
            (line.strip(), label)
            for label in ("positive", "negative")
            for line in read(f"hu_liu_{label}.txt").splitlines()
            if not line.startswith(";")
        },
        "MPQA": set(
            re.findall(r"word1=(\S+).*priorpolarity=(positive|negative)", read("mpqa.tff"))
        ),
        "VADER": {(word, "positive" if valences[word] > 0 else "negative") for word in valences},
    }


def _answers(scores: Floats, neutral_shift: float = 0) -> Ints:
    answers: Ints = (scores + np.array([0, neutral_shift, 0])).argmax(axis=1)
    return answers


def _scaled(learned: Floats, unseen: Floats) -> tuple[Floats, Floats]:
    scaler = Scaler.fit(learned)
    return scaler.apply(learned), scaler.apply(unseen)
