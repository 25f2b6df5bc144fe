"""The classifier."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from common import QUICK, TINY, forked
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import mixden
from mixden import MixtureDensityClassifier

X = np.linspace(-1, 1, 300)[:, None]
THIRDS = np.arange(300) // 100
MIDDLES = [[-0.7], [0.0], [0.7]]
SHORT = QUICK | {"epochs": 20, "learning_rate": 0.03, "batch_size": 32}


def noisy(rows):
    x = forked(rows)[0]
    return x, np.where(np.random.default_rng(1).random(rows) < expit(3 * x[:, 0]), "yes", "no")


def test_probabilities_and_scores_agree_with_the_truth_and_scikit_learn():
    x, y = noisy(3000)
    classifier = MixtureDensityClassifier(**QUICK).fit(x, y)
    assert_allclose(classifier.predict_proba(MIDDLES)[:, 1], expit([-2.1, 0, 2.1]), atol=0.06)
    x, y = noisy(500)
    probabilities, scores = classifier.predict_proba(x), classifier.evaluate(x, y)
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-9)
    assert scores["nll"] == pytest.approx(log_loss(y, probabilities), rel=1e-5)
    assert scores["targets"]["y"]["auc"] == pytest.approx(roc_auc_score(y, probabilities[:, 1]), abs=1e-3)
    assert classifier.score(x, y) == np.mean(classifier.predict(x) == y)


@pytest.mark.parametrize(
    "labels",
    [
        ["10", "9", "x"],
        ["NA", "null", " padded"],
        ["1", "1.0", "01"],
        ["e\u0301", "z", "a"],
        [7, -1, 2**60 + 1],
        [3.0, 1e16, -2.0],
        [True, False, True],
        [datetime.date(2024, month, 1) for month in (3, 1, 2)],
        list(pd.interval_range(0, 3)),
    ],
    ids=str,
)
def test_labels_come_back_as_they_were_given(labels):
    classifier = MixtureDensityClassifier(**SHORT).fit(X, pd.Series([labels[k] for k in THIRDS]))
    assert classifier.classes_.tolist() == sorted(set(labels))
    predicted = classifier.predict(MIDDLES).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize("kind", [list, pl.Series, pa.array, lambda cells: pd.Series(cells, dtype="category")])
@pytest.mark.parametrize("labels", [["a", "b", None], [1, 2, None]], ids=str)
def test_rows_without_a_label_are_left_out(kind, labels):
    y = kind([labels[k] for k in THIRDS])
    with pytest.warns(UserWarning, match="left out 100 of 300 rows"):
        classifier = MixtureDensityClassifier(**SHORT).fit(X, y)
    assert repr(classifier.classes_.tolist()) == repr(labels[:2])
    assert classifier.score(X, y) > 0.9


def test_partial_fit_learns_a_class_that_the_first_rows_lack():
    y = np.array(["c", "a", "b"])[THIRDS]
    classifier = MixtureDensityClassifier(**SHORT).partial_fit(X[:150], y[:150], classes=["a", "b", "c"])
    assert classifier.predict_proba(X[:1]).shape == (1, 3)
    assert {name: len(values) for name, values in classifier.history_.items()} == {"loss": 1, "learning_rate": 1}
    assert classifier.partial_fit(X, y, epochs=30).predict(MIDDLES).tolist() == ["c", "a", "b"]
    with pytest.raises(ValueError, match='"d" is not a class of the model'):
        classifier.partial_fit(X[:1], ["d"])
    with pytest.raises(ValueError, match="but the model has"):
        classifier.partial_fit(X, y, classes=["a", "b", "c", "d"])


def test_conformal_sets_hold_the_label_as_often_as_promised():
    x, y = noisy(3000)
    classifier = MixtureDensityClassifier(**SHORT, conformal=0.5).fit(x[:2000], y[:2000] == "yes")
    sets = classifier.conformal_set(x[2000:], 0.9)
    assert np.mean([label in each for label, each in zip(y[2000:] == "yes", sets, strict=True)]) > 0.87
    assert {len(each) for each in sets} == {1, 2}
    assert_array_equal([each[0] for each in sets], classifier.predict(x[2000:]))


@pytest.mark.parametrize("labels", [["b", "10", "9"], ["007", "8", "9"], [10, 9, -1], [True, False, True]], ids=str)
def test_a_file_opens_as_a_classifier_with_the_same_classes(labels, tmp_path):
    y = [labels[k] for k in THIRDS]
    classifier = MixtureDensityClassifier(**TINY).fit(X, y)
    classifier.save(tmp_path / "model.h5")
    loaded = mixden.load(tmp_path / "model.h5")
    assert repr(loaded.classes_.tolist()) == repr(sorted(set(labels)))
    assert_array_equal(loaded.predict_proba(X), classifier.predict_proba(X))
    assert_array_equal(loaded.partial_fit(X, y).predict_proba(X), classifier.partial_fit(X, y).predict_proba(X))


def test_labels_that_cannot_serve_are_refused():
    with pytest.raises(ValueError, match=r"cannot be sorted.*\['int', 'str'\]"):
        MixtureDensityClassifier().fit(X, [1, "a"] * 150)
    with pytest.raises(ValueError, match="none of the model's classes"):
        MixtureDensityClassifier(**TINY).fit(X, THIRDS).score(X, THIRDS.astype(str))
