from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from feelwire.errors import InvalidInputError
from feelwire.learning.base import Base
from feelwire.models import load_model
from feelwire.models.base import Question
from feelwire.models.fast import FastModel
from feelwire.training import metrics, unlabelled
from feelwire.training.datasets import read_examples
from feelwire.training.evaluation import evaluate
from feelwire.training.fast import cause_paper, recipe
from feelwire.training.fast.heads import Features, Fitter, sharpness_for
from feelwire.training.fast.polarity_paper import merge_lexicons, polarity_tables
from feelwire.training.progress import silent
from feelwire.training.svm import Scaler, descend_svm, fit_svm, signs_of


@pytest.mark.parametrize("classes", [2, 3])
def test_macro_f1_agrees_with_scikit_learn(classes):
    truth, predicted = np.random.default_rng(0).integers(0, classes, (2, 50))
    expected = f1_score(truth, predicted, average="macro")
    assert metrics.macro_f1(truth, predicted) == pytest.approx(expected)


def test_the_interval_is_as_wide_as_theory_says():
    accuracy, _ = metrics.intervals([0] * 400, [0, 1] * 200)
    assert accuracy == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert metrics.calibration_error([0, 0, 1, 2], [[0.9, 0.1, 0]] * 4) == pytest.approx(0.4)


def test_cause_scores():
    texts = ["The bus was late", "a b", "c", "d"]
    scores = metrics.cause_scores(
        texts, ["bus was late", "a", None, None], ["Late!", None, "c", None]
    )
    assert scores == pytest.approx((0.25, 0.5, (6 / 7 + 2 / 3) / 2))


def test_our_solver_finds_liblinears_weights():
    rng = np.random.default_rng(0)
    raw = rng.standard_normal((300, 6), np.float32) * 5 + 2
    labels = (raw[:, :3] + rng.standard_normal((300, 3))).argmax(axis=1)
    scaler = Scaler.fit(raw)
    features = scaler.apply(raw.copy())
    ours = fit_svm(features, signs_of(labels, 3), 0.5)
    theirs = LinearSVC(C=0.5, intercept_scaling=30, tol=1e-8).fit(features, labels)
    np.testing.assert_allclose(ours.weights.T, theirs.coef_, atol=0.02)
    np.testing.assert_allclose(scaler.fold_into(ours).scores(raw), ours.scores(features), atol=1e-4)


def test_sharpness_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((5000, 3))
    labels = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert sharpness_for(scores, labels) == pytest.approx(2.5, abs=0.15)


def test_serving_scores_what_training_fitted(model):
    texts = ["Pexo is not good, but Pexo is cheap", "Pexo 😡 zzxq", "Pexo", "Pexo rocks. So fast!"]
    questions = [Question(text, [[(0, 4), (22, 26)][: text.count("Pexo")]]) for text in texts] * 3
    fitter = Fitter(
        Features.of(questions, model.reader, model.space, model.weights.head),
        model.weights.head,
    )
    head, scores = fitter.polarity(signs_of(np.arange(12) % 4 % 3, 3), np.full(12, 0.01), fit_svm)
    served = FastModel("test", model.vectors, replace(model.weights, head=head))
    np.testing.assert_allclose(served.chances(questions), head.chances(scores), atol=1e-3)


def test_merged_lexicons_drop_words_of_both_polarities():
    first, second = {("cheap", "positive"), ("fine", "positive")}, {("cheap", "negative")}
    assert merge_lexicons([first, second | {("dire", "negative")}]) == {"fine", "dire"}


def test_a_teachers_doubt_is_learned():
    signs = np.tile(np.array([[0.5, -1, -0.5]], np.float32), (2000, 1))
    nothing = np.zeros_like(signs)
    sparse = csr_array(np.full((2000, 1), 20, np.float32))
    fitted = descend_svm(nothing, signs, np.ones(2000), sparse=sparse, offsets=nothing)
    np.testing.assert_allclose(fitted.scores(nothing, sparse).clip(-1), signs, atol=0.05)


@pytest.fixture
def own(data, monkeypatch):
    """Stands in for the project's labels, whose texts are not in `data`."""
    own = read_examples(data, "causes/brand_posts/dev")
    monkeypatch.setattr(recipe, "labelled_examples", lambda data, split: own)
    monkeypatch.setattr(recipe, "written_examples", list)
    pool = [[Question("Pexo is superb", [[(0, 4)]])]]
    monkeypatch.setattr(recipe, "guessed_questions", lambda data, random: pool)
    return own


def test_sets_without_a_recurring_target_are_refused(data, monkeypatch):
    monkeypatch.setattr(unlabelled, "labelled_examples", lambda data, split: [])
    monkeypatch.setattr(unlabelled, "read_examples", lambda data, name: [])
    with pytest.raises(InvalidInputError, match="no target occurs five times"):
        next(unlabelled.guessed_questions(data, Random(0)))


def test_training_keeps_the_shipped_vectors(data, own, tmp_path):
    assert recipe.taught_source(data, silent).chances.argmax(axis=1).tolist() == [2]
    recipe.train(data, tmp_path)
    assert Base.load(tmp_path).checksum == Base.load().checksum
    test = read_examples(data, "polarity/dong2014/test")
    assert evaluate(load_model(tmp_path), test).accuracy.value > 0.9


def test_training_with_new_vectors(data, own, tmp_path):
    recipe.train(data, tmp_path, new_vectors=True)
    model = load_model(tmp_path)
    leanings = dict(zip(model.vectors.words, model.space.leanings, strict=False))
    assert leanings["awful"] < leanings["monday"] < leanings["superb"]
    assert evaluate(model, read_examples(data, "polarity/dong2014/test")).accuracy.value > 0.9
    assert evaluate(model, own).causes.f1 > 0.9


def test_the_polarity_papers_tables(model, data):
    models, pools, lexicons, tables = polarity_tables(model, data, silent, "test")
    name, cv, their_cv, accuracy, their_accuracy, _, their_f1 = models.rows[3]
    assert (name, their_cv, their_accuracy, their_f1) == ("Target-dep+", 67.4, 71.1, 69.9)
    assert min(cv, float(accuracy.partition("%")[0])) > 90
    assert all(row[1] > 80 for table in (pools, lexicons, tables) for row in table.rows)


def test_the_cause_papers_table(model, data, monkeypatch):
    own = read_examples(data, "causes/brand_posts/dev")
    monkeypatch.setattr(cause_paper, "labelled_examples", lambda data, split: own)
    monkeypatch.setattr(cause_paper, "written_examples", list)
    ghazi, _ = cause_paper.cause_tables(model, data, silent, "test")
    rows = {name: (f1, false_causes) for name, f1, false_causes, _ in ghazi.rows}
    assert rows["The whole text"][0] < 60
    assert rows["The best candidate"] == (100, 0)
    for name in ("RBF regression", "RBF classifier", "Self-trained"):
        assert rows[name][0] > 90
        assert rows[name][1] < 10
