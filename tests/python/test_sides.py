"""Weights, groups, censoring and rows to validate on."""

import numpy as np
import pandas as pd
import pytest
from common import QUICK, TINY, X, Y
from numpy.testing import assert_allclose, assert_array_equal

import mixden
from mixden import MixtureDensityRegressor

WEIGHTS = np.where(Y > 0, 3.0, 1.0)
FRAME = pd.DataFrame({"x": X[:, 0]})
NORMAL = QUICK | {"components": 1, "family": "normal", "learning_rate": 0.02}


def test_weights_move_the_fit_to_the_weighted_mean():
    regressor = MixtureDensityRegressor(**NORMAL).fit(X, Y, sample_weight=WEIGHTS)
    assert regressor.predict(X).mean() == pytest.approx(np.average(Y, weights=WEIGHTS), abs=0.2)
    assert abs(np.average(Y, weights=WEIGHTS) - Y.mean()) > 0.8


def test_a_row_of_weight_zero_is_as_good_as_absent():
    is_kept = np.arange(len(X)) % 3 > 0
    weighted = MixtureDensityRegressor(2, **TINY).fit(X, np.where(is_kept, Y, 1e6), sample_weight=is_kept)
    without = MixtureDensityRegressor(2, **TINY).fit(X[is_kept], Y[is_kept], sample_weight=is_kept[is_kept])
    assert_array_equal(weighted.predict(X), without.predict(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weights_in_fit", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_scores_take_the_weights_of_the_call_whatever_the_fit_had(weights_in_fit, weights):
    regressor = MixtureDensityRegressor(2, **TINY).fit(X, Y, weights_in_fit)
    expected = np.average(regressor.predict_distribution(X).log_prob(Y), weights=weights)
    assert regressor.score(X, Y, weights) == pytest.approx(expected, rel=1e-5)
    assert regressor.evaluate(X, Y, sample_weight=weights)["nll"] == pytest.approx(-expected, rel=1e-5)


def test_weights_may_come_and_go_between_partial_fits():
    regressor = MixtureDensityRegressor(**NORMAL).partial_fit(X, Y)
    assert regressor.partial_fit(X, Y, 40, sample_weight=Y > 0).predict(X).mean() == pytest.approx(2, abs=0.3)
    assert regressor.partial_fit(X, Y, 40).predict(X).mean() == pytest.approx(0, abs=0.4)
    assert len(regressor.history_["loss"]) == 81


TRUE = np.random.default_rng(0).normal(10, 1, len(X))
CENSORED = {
    "right_censored": (np.minimum(TRUE, 10), TRUE > 10),
    "left_censored": (np.maximum(TRUE, 10), TRUE < 10),
    "upper_bound": (np.floor(TRUE), np.floor(TRUE) + 1),
}


@pytest.mark.parametrize("kind", CENSORED)
def test_censoring_as_an_argument_or_a_column_finds_the_true_mean(kind):
    y, side = CENSORED[kind]
    assert abs(y.mean() - 10) > 0.35
    by_argument = MixtureDensityRegressor(**NORMAL).fit(FRAME, y, **{kind: side})
    assert by_argument.predict(FRAME).mean() == pytest.approx(10, abs=0.15)

    by_column = MixtureDensityRegressor(**NORMAL, **{kind: "side"}).fit(FRAME.assign(side=side), y)
    assert_array_equal(by_column.predict(FRAME), by_argument.predict(FRAME))
    assert by_column.score(FRAME.assign(side=side), y) == by_argument.score(FRAME, y, **{kind: side})
    for regressor in (by_argument, by_column):
        with pytest.warns(UserWarning, match="no target counts as censored"):
            regressor.score(FRAME, y)


def test_each_of_several_targets_has_its_own_censoring():
    y, flags = np.column_stack([Y, TRUE]), np.column_stack([np.zeros(len(Y)), np.ones(len(Y))])
    regressor = MixtureDensityRegressor(1, **TINY, family=["normal", "logistic"]).fit(X, y)
    prediction = regressor.predict_distribution(X)
    expected = prediction.marginal(0).log_prob(Y) + prediction.marginal(1).log_survival(TRUE)
    assert_allclose(regressor.log_prob(X, y, right_censored=flags), expected, rtol=1e-4)


def test_groups_as_an_argument_or_a_column_change_the_held_out_rows():
    groups = [f"patient {row // 30}" for row in range(len(X))]
    settings = TINY | {"validation_split": 0.3}
    by_argument = MixtureDensityRegressor(**settings).fit(FRAME, Y, groups=groups).predict(FRAME)
    by_column = MixtureDensityRegressor(**settings, group="g").fit(FRAME.assign(g=groups), Y).predict(FRAME)
    assert_array_equal(by_argument, by_column)
    assert not np.array_equal(by_argument, MixtureDensityRegressor(**settings).fit(FRAME, Y).predict(FRAME))


def test_rows_to_validate_on_give_the_validation_loss():
    regressor = MixtureDensityRegressor(**NORMAL | {"epochs": 5})
    near = regressor.fit(X, Y, WEIGHTS, X_val=X[:40], y_val=Y[:40]).history_["val_loss"]
    far = regressor.fit(X, Y, WEIGHTS, X_val=X[:40], y_val=Y[:40] + 20).history_["val_loss"]
    assert far.min() > near.max() + 2


def test_a_loaded_model_keeps_columns_as_parameters_and_forgets_arguments(tmp_path):
    frame = FRAME.assign(w=WEIGHTS)
    MixtureDensityRegressor(**TINY, weight="w").fit(frame, Y, right_censored=Y > 2).save(tmp_path / "model.h5")
    loaded = mixden.load(tmp_path / "model.h5")
    assert (loaded.weight, loaded.right_censored) == ("w", None)
    assert len(loaded.partial_fit(frame, Y, right_censored=Y > 2).history_["loss"]) == 3


@pytest.mark.parametrize(
    ("parameters", "arguments", "phrase"),
    [
        ({}, {"sample_weight": -WEIGHTS}, "row 0, column .<sample_weight>.*at least 0"),
        ({}, {"sample_weight": WEIGHTS[1:]}, "<sample_weight>. has 599 rows"),
        ({"weight": "w"}, {"sample_weight": WEIGHTS}, "takes its weight from"),
        ({}, {"right_censored": Y}, "<right_censored>.*must be 1 for a censored row"),
        ({}, {"upper_bound": np.ones((600, 2))}, "upper_bound has 2 column"),
        ({}, {"X_val": FRAME}, "both X_val and y_val"),
        ({}, {"X_val": FRAME.assign(w=1), "y_val": Y, "groups": Y > 0}, "X_val lacks"),
    ],
)
def test_wrong_sides_are_refused_by_name(parameters, arguments, phrase):
    with pytest.raises(ValueError, match=phrase):
        MixtureDensityRegressor(**TINY, **parameters).fit(FRAME.assign(w=WEIGHTS), Y, **arguments)


def test_a_misspelt_argument_is_not_overlooked():
    with pytest.raises(TypeError, match="sample_weights"):
        MixtureDensityRegressor(**TINY).cross_validate(X, Y, sample_weights=WEIGHTS)
