"""The regressor, its parameters and its distributions."""

import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import QUICK, TINY, X, Y, forked
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mixden
from mixden import MixtureDensityRegressor


@pytest.fixture(scope="module")
def fitted() -> MixtureDensityRegressor:
    return MixtureDensityRegressor(2, epochs=200, ensemble=1).fit(X, Y)


def test_queries_agree_with_scipy_and_find_both_branches(fitted: MixtureDensityRegressor) -> None:
    prediction = fitted.predict_distribution([[0.5], [-0.5]])
    assert (len(prediction), prediction.event_shape) == (2, ())
    assert_allclose(prediction.quantile([0.25, 0.75]), [[-1.5, 2.5], [-2.5, 1.5]], atol=0.1)
    assert_allclose(np.sort(prediction.modes(2)[0]), [[-1.5, 2.5], [-2.5, 1.5]], atol=0.1)
    assert [len(region) for region in prediction.highest_density_region(0.9)] == [2, 2]

    form = json.loads(prediction.to_json()[1])
    weights = np.exp(form["logits"]) if "logits" in form else np.array(form["weights"])
    parts = [stats.Normal(mu=part["loc"], sigma=part["scale"]) for part in form["components"]]
    expected = stats.Mixture(parts, weights=weights / weights.sum())
    for ours, theirs in [
        (prediction.log_prob([0, 1.4]), expected.logpdf(1.4)),
        (prediction.cdf(1.4), expected.cdf(1.4)),
        (prediction.log_cdf(1.4), expected.logcdf(1.4)),
        (prediction.survival([[0], [1.4]]), expected.ccdf(1.4)),
        (prediction.log_survival(1.4), expected.logccdf(1.4)),
        (prediction.quantile(0.9), expected.icdf(0.9)),
        (prediction.mean(), expected.mean()),
        (prediction.variance(), expected.variance()),
        (prediction.stddev(), expected.standard_deviation()),
    ]:
        assert ours.shape == (2,)
        assert_allclose(ours[1], theirs, rtol=1e-5, atol=1e-5)
    draws = prediction.sample(20_000, seed=1)[1]
    assert stats.kstest(draws, expected.cdf).pvalue > 1e-6
    assert_allclose(prediction.entropy()[1], -expected.logpdf(draws).mean(), atol=0.05)
    assert_allclose(prediction.expected_shortfall(0.1, upper=False)[1], np.sort(draws)[:2000].mean(), atol=0.02)
    assert_allclose(prediction.crps(0)[1], np.abs(draws).mean() - np.abs(np.diff(draws)).mean() / 2, atol=0.05)


def test_one_target_given_another() -> None:
    y = np.column_stack([Y, -Y + np.random.default_rng(1).normal(0, 0.1, len(Y))])
    prediction = (
        MixtureDensityRegressor(2, epochs=200, ensemble=1, joint="mixture").fit(X, y).predict_distribution([[0.0]] * 3)
    )
    assert prediction.sample(4).shape == (3, 4, 2)
    assert prediction.covariance().shape == (3, 2, 2)
    assert_array_equal(prediction.marginal(1).quantile(0.25), prediction.quantile(0.25)[:, 1])
    assert_allclose(prediction.conditional([0], [2, -2, 2]).mean(), [[-2], [2], [-2]], atol=0.2)


def test_a_search_over_a_pipeline_on_two_processes_prefers_a_mixture() -> None:
    pipeline = make_pipeline(StandardScaler(), MixtureDensityRegressor(**QUICK))
    search = GridSearchCV(pipeline, {"mixturedensityregressor__components": [1, 2]}, cv=2, n_jobs=2).fit(X, Y)
    single, mixture = search.cv_results_["mean_test_score"]
    assert single == pytest.approx(stats.norm(scale=2).logpdf(2), abs=0.1)
    assert mixture > single + 0.5


def test_components_are_chosen_by_the_tools_word(tmp_path: Path) -> None:
    regressor = MixtureDensityRegressor("auto", hidden=[4], epochs=1, random_state=0).fit(X, Y)
    regressor.save(tmp_path / "model.h5")
    assert mixden.load(tmp_path / "model.h5").get_params() == regressor.get_params()


def test_partial_fit_goes_on_from_where_it_was() -> None:
    regressor = MixtureDensityRegressor(2, hidden=(16,)).partial_fit(X, Y)
    first = regressor.score(X, Y)
    for rows in np.split(np.arange(len(X)), 3):
        regressor.partial_fit(X[rows], Y[rows], epochs=50)
    assert len(regressor.history_["loss"]) == 151
    assert regressor.score(X, Y) > first + 0.5


@pytest.mark.parametrize("given", [{"missing": -999}, {"options": {"missing": ["-999"]}}])
def test_an_option_is_a_parameter_or_goes_by_name(given):
    frame = pd.DataFrame({"x": np.where(Y > np.median(Y), -999, X[:, 0])})
    regressor = MixtureDensityRegressor(**TINY, **given).fit(frame, Y)
    with pytest.warns(UserWarning, match="missing in 2") as caught:
        marked, absent = regressor.predict(pd.DataFrame({"x": [-999, np.nan]}))
    assert marked == absent
    assert caught[0].filename == __file__


@pytest.mark.parametrize("bounds", [(-3.5, 3.5), {"y": (-3.5, 3.5)}, ["y=-3.5:3.5"]])
def test_nothing_is_predicted_beyond_the_bounds(bounds):
    prediction = MixtureDensityRegressor(1, **TINY, bounds=bounds).fit(X, Y).predict_distribution(X[:1])
    assert_allclose(prediction.quantile([0, 1]), [[-3.5, 3.5]])


def test_an_exposure_scales_the_mean_and_ignored_columns_do_nothing():
    frame = pd.DataFrame({"x": X[:, 0], "years": 1 + np.abs(Y), "notes": [[row] for row in range(len(X))]})
    counts = np.random.default_rng(0).poisson(frame["years"])
    regressor = MixtureDensityRegressor(**TINY, family="poisson", exposure="years", ignore="notes").fit(frame, counts)
    doubled = frame[["x", "years"]].assign(years=2 * frame["years"])
    assert_allclose(regressor.predict(doubled), 2 * regressor.predict(frame), rtol=1e-5)


def test_a_missing_target_is_marginalised_out_and_a_row_without_any_is_left_out():
    y = pd.DataFrame({"a": Y, "b": pd.array(-Y, dtype="Float64")})
    y.loc[:99, "b"] = pd.NA
    y.loc[:9, "a"] = np.nan
    with pytest.warns(UserWarning, match="left out 10 of 600 rows"):
        regressor = MixtureDensityRegressor(2, **TINY).fit(X, y)
    of_a = regressor.predict_distribution(X[10:100]).marginal(0).log_prob(Y[10:100])
    assert_allclose(regressor.log_prob(X[10:100], y[["b", "a"]][10:100]), of_a, rtol=1e-4)


def test_one_of_several_targets_may_hold_classes():
    y = pd.DataFrame({"size": Y, "side": np.where(X[:, 0] > 0, "right", "left")})
    regressor = MixtureDensityRegressor(2, **QUICK).fit(X, y)
    assert regressor.predict_table([[-0.8], [0.8]])["side_class"] == ["left", "right"]
    assert_array_equal(np.isnan(regressor.predict([[0.0]])), [[False, True]])


def test_conformal_sets_cover_although_the_model_is_poor():
    x, y = forked(3000)
    poor = MixtureDensityRegressor(1, **TINY).fit(X, Y / 3)
    with pytest.raises(ValueError, match="not calibrated"):
        poor.conformal_interval(x)
    assert np.mean(poor.predict_distribution(x).cdf(y) > 0.95) > 0.3
    low, high = poor.calibrate(x[:1500], y[:1500]).conformal_interval(x[1500:], 0.8)
    assert np.mean((low <= y[1500:]) & (y[1500:] <= high)) == pytest.approx(0.8, abs=0.04)

    good = MixtureDensityRegressor(2, **QUICK, conformal=0.4).fit(X, Y)
    regions = good.conformal_region(x[:500], 0.8)
    is_inside = [any(a <= value <= b for a, b in region) for region, value in zip(regions, y[:500], strict=True)]
    assert np.mean(is_inside) == pytest.approx(0.8, abs=0.08)
    assert {len(region) for region in regions} == {2}


@pytest.mark.parametrize("epochs", [None, 10**6], ids=["in trial fits", "in the last fit"])
def test_another_thread_runs_meanwhile_and_ctrl_c_keeps_the_old_model(epochs: int | None) -> None:
    regressor = MixtureDensityRegressor(2, **QUICK).fit(X, Y)
    before = regressor.predict(X)
    wide = np.random.default_rng(0).normal(size=(5000, 3))

    def interrupt(start: float) -> None:
        while time.process_time() < start + 0.5:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    # A parent may have left the signal ignored. Either fit would take far longer than the tests may.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, args=[time.process_time()], daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        regressor.set_params(hidden=(1000,) * 4, epochs=epochs, threads=2).fit(wide, wide.sum(axis=1))
    assert_array_equal(regressor.predict(X), before)


def test_bad_input_is_a_python_error_that_names_it(fitted: MixtureDensityRegressor, tmp_path: Path) -> None:
    for parameters, phrase in [
        ({"components": -2}, "components is -2"),
        ({"hidden": "wide"}, "hidden cannot be"),
        ({"bounds": (0, 1, 2)}, "bounds cannot be"),
        ({"ignore": "x7"}, "x7"),
        ({"ignore": "x0"}, "no column of X is left"),
        ({"options": {"mising": []}}, "no option"),
        ({"options": {"weight": 1}}, "weight cannot be 1"),
        ({"options": {"epochs": 2}, "epochs": 3}, "cannot hold"),
    ]:
        with pytest.raises(ValueError, match=phrase):
            MixtureDensityRegressor(**parameters).fit(X, Y)
    with pytest.raises(ValueError, match='"up"; use MixtureDensityClassifier'):
        MixtureDensityRegressor().fit(X, ["up"] * len(X))
    with pytest.raises(ValueError, match="gamma"):
        MixtureDensityRegressor(family="gamma").fit(X, Y)
    with pytest.raises(ValueError, match=r"shape \(3,\), but 2 row"):
        fitted.predict_distribution(X[:2]).log_prob(Y[:3])
    with pytest.raises(ValueError, match="probability"):
        fitted.predict_distribution(X).quantile(2)
    with pytest.raises(OSError, match="absent.h5"):
        mixden.load(tmp_path / "absent.h5")
    with pytest.raises(NotFittedError):
        MixtureDensityRegressor().save(tmp_path / "model.h5")


def test_the_stubs_match_the_module(tmp_path: Path) -> None:
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nignore_missing_imports = True\n[mypy-sklearn.*,scipy.*,pytest.*]\nfollow_imports = skip\n"
    )
    # pybind11's own metaclass, and its constructor that only raises, are no part of the interface.
    (tmp_path / "allowed").write_text("mixden._core.[A-Z][a-z]+\nmixden._core.(Column|Distribution).__init__\n")
    options = ["--mypy-config-file", "mypy.ini", "--allowlist", "allowed"]
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "mixden._core", *options], cwd=tmp_path, check=True)
