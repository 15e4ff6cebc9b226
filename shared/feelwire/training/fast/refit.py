"""Adapts the fast model to a user's labelled rows."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from feelwire.models.fast import FastModel
from feelwire.models.fast.weights import HEADS_FILE
from feelwire.records import POLARITIES
from feelwire.training.datasets import Example
from feelwire.training.evaluation import polarity_labels, questions_of
from feelwire.training.fast.heads import Features, Fitter, fit_emotions, sharpness_for
from feelwire.training.svm import fit_svm, shortfalls, signs_of
from feelwire.vectors import Floats

COSTS = (0.0005, 0.002, 0.008, 0.03)
FOLDS = 3
BALANCE = 0.5  # at 0 every row counts the same, and at 1 every label

_solve = partial(fit_svm, iterations=30)


def refit(files: Mapping[str, bytes], examples: Sequence[Example]) -> dict[str, bytes]:
    """A model folder's files with the head corrected as far as cross-validation advises."""
    model = FastModel.from_files("refit", files)
    base = model.weights.head
    features = Features.of(questions_of(examples), model.reader, model.space, base)
    fitter = Fitter(features, base)
    labels = polarity_labels(examples)
    signs = signs_of(labels, len(POLARITIES))
    folds = np.array([zlib.crc32(example.text.encode()) % FOLDS for example in examples])

    # Left to themselves, the commonest label's rows would buy accuracy with the others' recall.
    shares = np.bincount(labels)[labels] ** np.float32(-BALANCE)
    shares = (shares / shares.mean()).astype(np.float32)

    def held_out_scores(cost: float) -> Floats:
        scores = np.zeros_like(signs)
        for fold in range(FOLDS):
            costs = cost * shares * (folds != fold)
            scores[folds == fold] = fitter.polarity(signs, costs, _solve)[1][folds == fold]
        return scores

    trials = {cost: held_out_scores(cost) for cost in COSTS}
    # On a few hundred rows, the loss is a steadier guide than any count of right answers.
    cost = min(trials, key=lambda cost: (shares @ shortfalls(signs, trials[cost]) ** 2).sum())
    head, _ = fitter.polarity(signs, cost * shares, _solve)
    emotions = fit_emotions(examples, model.reader, model.space, model.weights.emotions)
    head = replace(head, sharpness=sharpness_for(trials[cost], labels))
    return {**files, HEADS_FILE: replace(model.weights, head=head, emotions=emotions).to_bytes()}
