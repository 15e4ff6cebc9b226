"""Adapts the accurate model to a user's labelled rows by refitting its heads, without torch."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from feelwire.errors import InvalidInputError
from feelwire.models.accurate.heads import logits
from feelwire.models.accurate.model import HEADS_FILE, AccurateModel
from feelwire.records import EMOTIONS
from feelwire.training.datasets import Example
from feelwire.training.evaluation import polarity_labels, questions_of
from feelwire.vectors import Floats, softmax

_PULLS = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0)
_FOLDS = 5
_BIAS_FREEDOM = 5.0  # where to draw the line around neutral is what users change most


def refit(files: Mapping[str, bytes], examples: Sequence[Example]) -> dict[str, bytes]:
    """A model folder's files with a new polarity head, and a new emotion head if rows have one."""
    if len(examples) < _FOLDS:
        raise InvalidInputError(f"refitting needs at least {_FOLDS} rows, not {len(examples)}")
    model = AccurateModel.from_files("refit", files)
    features = model.features(questions_of(examples))
    labels = polarity_labels(examples).tolist()
    heads = model.heads._replace(polarity=refit_head(model.heads.polarity, features, labels))
    felt = {row: EMOTIONS.index(e.emotion) for row, e in enumerate(examples) if e.emotion}
    if len(felt) >= _FOLDS:
        emotion = refit_head(heads.emotion, features[list(felt)], list(felt.values()))
        heads = heads._replace(emotion=emotion)
    return {**files, HEADS_FILE: heads.to_bytes()}


def refit_head(head: Floats, features: Floats, labels: Sequence[int]) -> Floats:
    """Logistic regression pulled toward `head`, as hard as cross-validation advises.

    The pull keeps what the model knew, including answers that the rows never give.
    """
    wanted = np.eye(len(head), dtype=np.float32)[list(labels)]
    folds = np.random.default_rng(0).permutation(len(wanted)) % _FOLDS

    def held_out_loss(pull: float) -> float:
        loss = 0.0
        for fold in range(_FOLDS):
            held = folds == fold
            fitted = _pulled(head, features[~held], wanted[~held], pull)
            loss += _log_loss(softmax(logits(fitted, features[held])), wanted[held])
        return loss

    return _pulled(head, features, wanted, min(_PULLS, key=held_out_loss))


def _pulled(head: Floats, features: Floats, wanted: Floats, pull: float) -> Floats:
    before = logits(head, features)
    inputs = np.column_stack([features, np.full(len(features), _BIAS_FREEDOM)])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(head.shape)
        chances = softmax(before + inputs @ change.T)
        gradient = (chances - wanted).T @ inputs + pull * change
        return _log_loss(chances, wanted) + pull / 2 * float(flat @ flat), gradient.ravel()

    best = minimize(loss_and_gradient, np.zeros(head.size), jac=True, method="L-BFGS-B", tol=1e-6)
    change = best.x.reshape(head.shape)
    change[:, -1] *= _BIAS_FREEDOM
    fitted: Floats = (head + change).astype(np.float32)
    return fitted


def _log_loss(chances: Floats, wanted: Floats) -> float:
    return float(-np.log((chances * wanted).sum(1) + 1e-12).sum())
