"""The Python package. MIXDEN_TOOL is the path of the command-line tool."""

import copy
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_regressors_train, parametrize_with_checks
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mixden
from mixden import MixtureDensityRegressor

QUICK: dict[str, Any] = {"hidden": (16,), "epochs": 60, "threads": 1}


def forked(rows: int) -> tuple[Any, Any]:
    """y = x ± 2, with noise of 0.1."""
    generator = np.random.default_rng(0)
    x = generator.uniform(-1, 1, (rows, 1))
    return x, x[:, 0] + generator.choice([-2, 2], rows) + generator.normal(0, 0.1, rows)


X, Y = forked(600)


@pytest.fixture(scope="module")
def fitted() -> MixtureDensityRegressor:
    return MixtureDensityRegressor(2, epochs=200, ensemble=1).fit(X, Y)


def tool(*arguments: object, text: str = "") -> str:
    return subprocess.check_output([os.environ["MIXDEN_TOOL"], *map(str, arguments)], input=text, text=True)


class ScoredByR2(MixtureDensityRegressor):
    score = RegressorMixin.score


# The checks' targets are a few whole numbers.
@pytest.mark.filterwarnings("ignore:.*reached the scale floor")
@parametrize_with_checks([MixtureDensityRegressor(2, **QUICK)])
def test_scikit_learns_checks(estimator: Any, check: Any) -> None:
    # This one takes score() for R², and ours is a log-likelihood.
    check(ScoredByR2(**estimator.get_params()) if check.func is check_regressors_train else estimator)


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
    prediction = MixtureDensityRegressor(2, epochs=200).fit(X, y).predict_distribution([[0.0]] * 3)
    assert prediction.sample(4).shape == (3, 4, 2)
    assert prediction.covariance().shape == (3, 2, 2)
    assert_array_equal(prediction.marginal(1).quantile(0.25), prediction.quantile(0.25)[:, 1])
    assert_allclose(prediction.conditional([0], [2, -2, 2]).mean(), [[-2], [2], [-2]], atol=0.2)


def test_a_frame_may_hold_texts_gaps_and_constants() -> None:
    side = np.where(Y > 0, "up", "down")
    frame = pd.DataFrame({"x": np.where(np.arange(len(X)) % 10, X[:, 0], np.nan), "side": side, "one": 1.0})
    frame.loc[1, "side"] = None
    regressor = MixtureDensityRegressor(1, **QUICK).fit(frame, Y)
    new = pd.DataFrame({"x": [0.5, 0.5], "side": ["up", "down"], "one": 1.0})
    assert_allclose(regressor.predict(new), [2.5, -1.5], atol=0.3)
    with pytest.warns(UserWarning, match="sideways"):
        regressor.predict(new.assign(side="sideways"))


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


def through_joblib(regressor: Any) -> Any:
    joblib.dump(regressor, file := io.BytesIO())
    file.seek(0)
    return joblib.load(file)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each)), through_joblib])
def test_a_copy_predicts_trains_and_logs_on(duplicate: Callable[[Any], Any], tmp_path: Path) -> None:
    original = MixtureDensityRegressor(2, hidden=(8,), log_dir=tmp_path).partial_fit(X, Y, epochs=3)
    before = original.predict(X)
    twin = duplicate(original)
    assert_array_equal(twin.predict(X), before)
    twin.partial_fit(X, Y, epochs=2)
    logged = [event.value for event in EventAccumulator(str(tmp_path)).Reload().Scalars("loss")]
    assert len(logged) == 5
    assert_allclose(logged, twin.history_["loss"], rtol=1e-6)
    assert_array_equal(original.predict(X), before)
    assert_array_equal(original.partial_fit(X, Y, epochs=2).predict(X), twin.predict(X))


def test_a_model_whose_features_the_tool_sorted_goes_by_names(tmp_path: Path) -> None:
    table = pd.DataFrame({"wide": X[:, 0], "tall": 100 * Y, "y": Y})
    table.to_csv(data := tmp_path / "data.csv", index=False)
    command = [os.environ["MIXDEN_TOOL"], "fit", data, "--target", "y", "--epochs", "2", "--output", tmp_path / "m.h5"]
    subprocess.run(command, check=True)
    loaded = mixden.load(tmp_path / "m.h5")
    assert_array_equal(loaded.predict(table[["wide", "tall"]]), loaded.predict(table[["tall", "wide"]]))
    with pytest.raises(ValueError, match="by name"):
        loaded.predict(table[["wide", "tall"]].to_numpy())


def test_any_option_of_the_estimator_goes_by_name() -> None:
    frame = pd.DataFrame({"x": np.where(Y > np.median(Y), -999, X[:, 0])})
    regressor = MixtureDensityRegressor(epochs=1, options={"missing": ["-999"]}).fit(frame, Y)
    with pytest.warns(UserWarning, match="missing in 2"):
        marked, absent = regressor.predict(pd.DataFrame({"x": [-999, np.nan]}))
    assert marked == absent
    for options, message in [({"mising": []}, "no option"), ({"epochs": 2}, "cannot hold"), ({"weight": 1}, "be 1")]:
        with pytest.raises(ValueError, match=message):
            MixtureDensityRegressor(options=options).fit(X, Y)


def test_columns_of_censoring_and_ignored_ones_are_no_features() -> None:
    frame = pd.DataFrame({"x": X[:, 0], "top": Y + 0.1, "copy": Y})
    regressor = MixtureDensityRegressor(epochs=1, options={"upper_bound": ["top"], "ignore": ["copy"]}).fit(frame, Y)
    assert_array_equal(regressor.predict(frame), regressor.predict(frame.assign(top=0.0, copy=0.0)))


def test_python_and_the_tool_fit_and_predict_the_same_bits(tmp_path: Path) -> None:
    table = pd.DataFrame({"width": X[:, 0], "height": Y})
    table.to_csv(data := tmp_path / "data.csv", index=False)
    regressor = MixtureDensityRegressor(2, hidden=[8], epochs=5, random_state=7).fit(table[["width"]], table["height"])
    regressor.save(tmp_path / "python.h5")
    options = "--target height --components 2 --hidden 8 --epochs 5 --seed 7 --quiet"
    tool("fit", data, *options.split(), "--output", tmp_path / "tool.h5")
    ours = regressor.predict_distribution(table[["width"]])
    for name in ("python.h5", "tool.h5"):
        printed = tool("predict", tmp_path / name, data, "--quantiles", "0.9")
        theirs = pd.read_csv(io.StringIO(printed), float_precision="round_trip")
        assert_array_equal(theirs["height_mean"], ours.mean())
        assert_array_equal(theirs["height_q0.9"], ours.quantile(0.9))
        loaded = mixden.load(tmp_path / name)
        assert loaded.get_params() == regressor.get_params()
        assert_array_equal(loaded.predict(table[["width"]]), ours.mean())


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
    for parameters, phrase in [({"components": -2}, "components is -2"), ({"hidden": "wide"}, "hidden cannot be")]:
        with pytest.raises(ValueError, match=phrase):
            MixtureDensityRegressor(**parameters).fit(X, Y)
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
    (tmp_path / "mypy.ini").write_text("[mypy]\nignore_missing_imports = True\n")
    # pybind11's own metaclass, and its constructor that only raises, are no part of the interface.
    (tmp_path / "allowed").write_text("mixden._core.[A-Za-z]+\nmixden._core.Distribution.__init__\n")
    options = ["--mypy-config-file", "mypy.ini", "--allowlist", "allowed"]
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "mixden._core", *options], cwd=tmp_path, check=True)
