"""Each command of the tool has a call that gives the same."""

import html
import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from common import TINY, TINY_FLAGS, X, Y, tool, tool_table
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import stats

import mixden
from mixden import MixtureDensityClassifier, MixtureDensityRegressor

TABLE = pd.DataFrame({"wide": X[:, 0], "tall": 100 * Y, "y": Y, "kind": np.where(Y > 1, 10, 9)})
FEATURES = TABLE[["wide", "tall"]]
FLAGS = "--target y --features wide,tall --components 2 --hidden 8 --epochs 2 --ensemble 2 --seed 7 --quiet".split()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    TABLE.to_csv(file := tmp_path_factory.mktemp("tool") / "data.csv", index=False)
    return file


@pytest.fixture(scope="module")
def file(data):
    tool("fit", data, *FLAGS, "--conformal", 0.2, "--output", model := data.with_name("model.h5"))
    return model


@pytest.fixture(scope="module")
def regressor():
    settings = {"hidden": [8], "epochs": 2, "ensemble": 2, "conformal": 0.2, "random_state": 7}
    return MixtureDensityRegressor(2, **settings).fit(FEATURES, TABLE["y"])


def test_each_opens_the_file_of_the_other(regressor, file, data, tmp_path):
    regressor.save(tmp_path / "python.h5")
    assert tool("predict", tmp_path / "python.h5", data) == tool("predict", file, data)
    loaded = mixden.load(file)
    assert loaded.get_params() == regressor.get_params()
    assert_array_equal(loaded.predict(TABLE), regressor.predict(FEATURES))
    assert loaded.chosen()["components"] == 2


def test_predict(regressor, file, data):
    flags = "--quantiles 0.1,0.9 --intervals 0.8 --regions 0.8 --modes 2 --above 1 --shortfall 0.9 --uncertainty"
    theirs = tool_table("predict", file, data, *flags.split(), "--log-prob")
    theirs["y_region0.8"] = [list(map(tuple, json.loads(region))) for region in theirs["y_region0.8"]]
    asked = {"quantiles": [0.1, 0.9], "intervals": 0.8, "regions": 0.8, "modes": 2, "above": 1, "shortfall": 0.9}
    assert_frame_equal(regressor.predict_table(FEATURES, Y, **asked, uncertainty=True), theirs, check_exact=True)
    assert_array_equal(regressor.conformal_interval(FEATURES, 0.8), theirs[["y_low0.8", "y_high0.8"]].T)


def test_sample(regressor, file, data):
    theirs = tool_table("sample", file, data, "--draws", 3, "--seed", 5)
    assert_frame_equal(regressor.sample_table(FEATURES, 3, seed=5), theirs, check_exact=True)


def test_evaluate_and_its_report(regressor, file, data, tmp_path):
    scores = regressor.evaluate(FEATURES, Y)
    assert scores == json.loads(tool("evaluate", file, data, "--json"))
    assert str(scores) == tool("evaluate", file, data, "--report", tmp_path / "theirs.html")
    assert regressor.evaluate(FEATURES[:1], Y[:1])["nll_error"] == np.inf

    report = regressor.report(FEATURES, Y, title="model.h5 on data.csv")
    report.save(tmp_path / "ours.html")
    # The tool names a row by its line in the file.
    theirs = re.sub(r": line (\d+)", lambda line: f": row {int(line[1]) - 2}", (tmp_path / "theirs.html").read_text())
    assert (tmp_path / "ours.html").read_text() == theirs
    assert report.scores == scores
    assert html.unescape(report._repr_html_().split('"')[1]) == report.html
    with pytest.raises(OSError, match="data.csv"):
        report.save(data)


def test_explain(regressor, file, data):
    assert regressor.explain(FEATURES, row=3) == json.loads(tool("explain", file, data, "--row", 3, "--json"))


def test_cross_validate(regressor, data):
    theirs = tool("cross-validate", data, *FLAGS, "--conformal", 0.2, "--folds", 2, "--json")
    assert regressor.cross_validate(FEATURES, Y, folds=2) == json.loads(theirs)


def test_inspect_and_query(file):
    assert str(mixden.inspect(file)) == tool("inspect", file)
    assert mixden.inspect(file)["features"] == ["wide", "tall"]
    normal = {"family": "normal", "loc": 0, "scale": 2}
    assert mixden.query({"distribution": normal, "query": "cdf", "at": 1})["value"] == pytest.approx(
        stats.norm.cdf(0.5)
    )
    assert mixden.query({"distribution": normal, "query": "quantile", "at": 1})["value"] == np.inf


def test_import():
    saved = Path(__file__).parents[1] / "data/keras/tfp.h5"
    keras = json.loads(saved.with_suffix(".h5.json").read_text())
    names = {"features": ["x0", "x1", "x2"], "targets": ["a", "b"]}
    imported = mixden.import_keras(saved, layout="tfp-mixture-normal", components=3, **names)
    found = imported.log_prob(np.reshape(keras["inputs"], (2, 3)), np.reshape(keras["y"], (2, 2)))
    assert_allclose(found, keras["log_prob"], rtol=1e-5)


def test_export(regressor, tmp_path):
    classifier = MixtureDensityClassifier(**TINY).fit(FEATURES, TABLE["kind"])
    for model, output, expected in [
        (regressor, "y_mean", regressor.predict(FEATURES)),
        (classifier, "kind_probabilities", classifier.predict_proba(FEATURES)),
    ]:
        model.export_onnx(tmp_path / "model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(tmp_path / "model.onnx", options)
        assert_allclose(
            session.run([output], {name: FEATURES[name].to_numpy() for name in FEATURES})[0], expected, atol=1e-4
        )


def test_a_target_of_classes_gives_the_same_bits_and_opens_as_a_classifier(data, tmp_path):
    flags = "--target kind --categorical kind --features wide,tall".split()
    tool("fit", data, *flags, *TINY_FLAGS, "--output", model := tmp_path / "model.h5")
    theirs, loaded = tool_table("predict", model, data), mixden.load(model)
    for classifier in (loaded, MixtureDensityClassifier(**TINY).fit(FEATURES, TABLE["kind"])):
        assert_array_equal(classifier.predict_proba(FEATURES), theirs[["kind_p_9", "kind_p_10"]])
        assert_array_equal(classifier.predict(FEATURES), theirs["kind_class"])
    assert_array_equal(loaded.fit(FEATURES, TABLE["kind"].to_numpy()).predict(FEATURES), theirs["kind_class"])


def test_a_model_whose_features_the_tool_sorted_goes_by_names_until_it_is_fitted_anew(data, tmp_path):
    tool("fit", data, "--target", "y", "--ignore", "kind", *TINY_FLAGS, "--output", tmp_path / "model.h5")
    loaded = mixden.load(tmp_path / "model.h5")
    assert_array_equal(loaded.predict(FEATURES), loaded.predict(TABLE[["tall", "wide"]]))
    with pytest.raises(ValueError, match="by name"):
        loaded.predict(FEATURES.to_numpy())
    with pytest.raises(ValueError, match="same order"):
        loaded.fit(FEATURES, Y).predict(TABLE[["tall", "wide"]])
