"""Programs against what is new in release 2.0.0 of the Python package. Never edit them to suit a change."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mixden

BRIEF = {"hidden": [8], "ensemble": 1, "epochs": 60, "batch_size": 32, "learning_rate": 0.03, "random_state": 1}
ROW = np.arange(303)
# y = 2x ± 0.1, whatever the region.
x = (ROW * 37 % 101 - 50) / 50
y = 2 * x + (ROW * 11 % 103 - 51) / 510
X = {"x": x, "region": np.where(ROW % 3 == 0, "NA", "west")}
MIDDLE = {"x": [0.5], "region": ["west"]}


@pytest.fixture(scope="module")
def regressor():
    return mixden.MixtureDensityRegressor(1, not_missing="NA", conformal=0.2, **BRIEF).fit(X, y, groups=ROW % 20)


def test_the_regressor_gives_tables_sets_and_scores(regressor, tmp_path):
    table = regressor.predict_table(
        MIDDLE, quantiles=[0.5], intervals=[0.8], regions=[0.8], modes=1, above=[-9], shortfall=[0.1]
    )
    for name in ("y_mean", "y_q0.5", "y_low0.8", "y_high0.8", "y_mode1", "y_above-9", "y_shortfall0.1"):
        assert_allclose(table[name], 1, atol=0.3)
    assert list(regressor.sample_table(MIDDLE, draws=2, seed=1)["draw"]) == [0, 1]
    low, high = regressor.conformal_interval(X, 0.8)
    assert abs(np.mean((low <= y) & (y <= high)) - 0.8) < 0.2
    assert_allclose(regressor.conformal_region(MIDDLE, 0.8)[0][0], 1, atol=0.3)

    scores = regressor.evaluate(X, y, levels=[0.8], seed=1)
    assert isinstance(scores, mixden.Result) and scores["baseline"]["is_beaten"] and str(scores)
    assert_allclose(scores["nll"], -regressor.log_prob(X, y).mean(), atol=1e-6)
    assert_allclose(regressor.score(X, y, sample_weight=ROW == 0), regressor.log_prob(X, y)[0], atol=1e-6)
    report = regressor.report(X, y)
    report.save(tmp_path / "report.html")
    assert isinstance(report, mixden.Report) and report.scores["rows"] == 303

    driver = regressor.explain(X, y)["features"][0]
    assert driver["name"] == "x" and abs(driver["centre"] - 2 / np.sqrt(3)) < 0.25
    assert regressor.explain(X, row=7)["features"][0]["name"] == "x"
    assert len(regressor.cross_validate(X, y, folds=2)["fold_nlls"]) == 2
    assert regressor.chosen()["components"] == 1 and len(regressor.history_["loss"]) == 60
    assert "region" in regressor.summary()


def test_the_regressor_takes_facts_of_its_targets(tmp_path):
    def new(**options):
        return mixden.MixtureDensityRegressor(1, **{**BRIEF, "epochs": 1, **options})

    years = 1 + ROW % 2
    counts = new(family="poisson", exposure="years", weight="w", group="g", checkpoint=tmp_path / "run.h5")
    counts.fit({"x": x, "years": years, "w": years, "g": ROW % 20}, years * (2 + ROW % 3))
    one, three = counts.predict({"x": [0, 0], "years": [1, 3]})
    assert_allclose(three / one, 3, rtol=1e-3)

    bounded = new(bounds=(-3, 3), time="day", features=["x"], missing=-999, verbose=False)
    bounded.fit({"x": x, "day": ROW // 2}, y)
    assert_allclose(bounded.predict_distribution({"x": [0]}).cdf(-3), 0, atol=1e-9)

    gappy = np.column_stack([y, np.where(ROW % 9 == 0, np.nan, x**2 + y / 9)])
    assert new(joint="mixture", ignore=["row"]).fit({"x": x, "row": ROW}, gappy).predict({"x": [0]}).shape == (1, 2)

    rows = {"x": x}
    assert "val_loss" in new().fit(rows, y, X_val=rows, y_val=y).calibrate(rows, y).history_
    censored = new(family="normal").fit(rows, y, right_censored=ROW % 9 == 0)
    normal = censored.predict_distribution(rows)
    for side, expected in [
        ({"right_censored": ROW >= 0}, normal.log_survival(y)),
        ({"left_censored": ROW >= 0}, normal.log_cdf(y)),
        ({"upper_bound": y + 1}, np.log(normal.cdf(y + 1) - normal.cdf(y))),
    ]:
        assert_allclose(censored.log_prob(rows, y, **side), expected, atol=1e-3)


def test_the_classifier_finds_the_sign(tmp_path):
    sign = np.where(x > 0, "plus", "minus")
    fitted = mixden.MixtureDensityClassifier(conformal=0.2, **BRIEF).fit(x[:, None], sign)
    fitted.save(tmp_path / "model.h5")
    classifier = mixden.load(tmp_path / "model.h5")
    assert list(classifier.classes_) == ["minus", "plus"] and list(classifier.predict([[0.8]])) == ["plus"]
    assert_allclose(classifier.predict_proba([[0.8]]), [[0, 1]], atol=0.2)
    assert classifier.conformal_set([[0.8]], 0.8) == [["plus"]]
    assert classifier.score(x[:, None], sign) > 0.9 and classifier.evaluate(x[:, None], sign)["auc"] > 0.9
    begun = mixden.MixtureDensityClassifier(hidden=[2], ensemble=1).partial_fit([[0], [1]], [0, 1], classes=[0, 1, 2])
    assert list(begun.classes_) == [0, 1, 2]


def test_the_forecaster_finds_the_level_of_each_series(tmp_path):
    pandas = pytest.importorskip("pandas")
    months = pandas.date_range("2020-01-01", periods=42, freq="MS")
    sales = pandas.DataFrame({"shop": np.repeat(["a", "b"], 42), "month": months.append(months), "price": ROW[:84] % 3})
    sales["units"] = np.where(ROW[:84] % 42 < 40, np.repeat([20, 50], 42) + x[:84], np.nan)
    options = {**BRIEF, "epochs": 1, "batch_size": 500}
    fitted = mixden.MixtureDensityForecaster(
        "units", time="month", series="shop", horizon=2, season=1, known="price", **options
    ).fit(sales)
    assert len(fitted.history_["loss"]) == 1 and "price" in fitted.summary()
    fitted.save(tmp_path / "model.h5")
    forecaster = mixden.load(tmp_path / "model.h5")
    ahead = forecaster.forecast(sales, quantiles=[0.5], horizon=1)
    assert list(ahead["month"]) == [months[40]] * 2
    assert_allclose(ahead["units_q0.5"], [20, 50], atol=2)
    assert_allclose(forecaster.forecast(sales, total=True)["units_mean"], [40, 100], atol=4)
    assert len(forecaster.forecast(sales, paths=3, seed=1)) == 12
    backtest = forecaster.backtest(sales, windows=2)
    backtest.save(tmp_path / "fans.html")
    assert isinstance(backtest, mixden.Backtest) and backtest.scores["wql"] < 0.1 and len(backtest.forecasts) == 8


def test_files_are_inspected_and_imported_and_queries_answered(regressor, tmp_path):
    regressor.save(tmp_path / "model.h5")
    assert "region" in str(mixden.inspect(tmp_path / "model.h5"))
    normal = {"family": "normal", "loc": 1, "scale": 2}
    assert mixden.query({"distribution": normal, "query": "cdf", "at": 1})["value"] == pytest.approx(0.5)
    imported = mixden.import_keras(
        Path(__file__).parents[1] / "data/keras/cases/keras3_dicts.keras",
        layout="tfp-normal",
        components=1,
        features=["t", "w"],
        targets=["y"],
        inputs=["temp", "wind"],
        outputs=["mu", "log_sigma"],
    )
    # What Keras itself gave.
    assert_allclose(imported.predict({"t": [1.3], "w": [-1.27]}), -0.280799, atol=1e-5)


def test_an_export_predicts_alike(regressor, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    regressor.export_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    row = {"x": np.array([0.5]), "region": np.array(["west"], dtype=object)}
    mean, stddev, _ = session.run(["y_mean", "y_stddev", "parameters"], row)
    assert_allclose(mean, regressor.predict(MIDDLE), atol=1e-4)
    assert_allclose(stddev, regressor.predict_distribution(MIDDLE).stddev(), atol=1e-4)
    assert "parameters_layout" in session.get_modelmeta().custom_metadata_map


@pytest.mark.skipif("MIXDEN_TOOL" not in os.environ, reason="MIXDEN_TOOL does not name the tool")
def test_the_tool_exports(regressor, tmp_path):
    regressor.save(tmp_path / "model.h5")
    command = [os.environ["MIXDEN_TOOL"], "export", tmp_path / "model.h5", "--output", tmp_path / "model.onnx"]
    for flags in ([], ["--no-moments"]):
        subprocess.run(command + flags, check=True)
        assert (b"y_mean" in (tmp_path / "model.onnx").read_bytes()) == (not flags)
