"""Pickles, copies and checkpoints."""

import copy
import io
import json
import pickle
import signal
import threading
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from common import QUICK, TINY, X, Y
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mixden
from mixden import MixtureDensityClassifier, MixtureDensityRegressor

FROZEN = Path(__file__).parents[1] / "frozen/format_1"


def through_joblib(model):
    joblib.dump(model, file := io.BytesIO())
    file.seek(0)
    return joblib.load(file)


def logged_losses(folder):
    return [event.value for event in EventAccumulator(str(folder)).Reload().Scalars("loss")]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each)), through_joblib])
def test_a_copy_predicts_trains_and_logs_on(duplicate, tmp_path):
    original = MixtureDensityRegressor(2, hidden=(8,), threads=1, log_dir=tmp_path).partial_fit(X, Y, epochs=3)
    before = original.predict(X)
    twin = duplicate(original)
    assert_array_equal(twin.predict(X), before)
    twin.partial_fit(X, Y, epochs=2)
    assert len(twin.history_["loss"]) == 5
    assert_allclose(logged_losses(tmp_path), twin.history_["loss"], rtol=1e-6)
    assert_array_equal(original.predict(X), before)
    assert_array_equal(original.partial_fit(X, Y, epochs=2).predict(X), twin.predict(X))


def test_a_search_over_a_pipeline_with_a_logging_classifier_goes_through_joblib_and_trains_on(tmp_path):
    labels = np.where(X[:, 0] > 0, "right", "left")
    pipeline = make_pipeline(StandardScaler(), MixtureDensityClassifier(**TINY, log_dir=tmp_path))
    grid = {"mixturedensityclassifier__epochs": [1, 30]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise").fit(X, labels)
    twin = through_joblib(search)
    assert_array_equal(twin.predict_proba(X), search.predict_proba(X))

    for each in (search, twin):
        scaler, classifier = each.best_estimator_
        classifier.partial_fit(scaler.transform(X), labels, epochs=3)
    assert_array_equal(twin.predict_proba(X), search.predict_proba(X))
    assert len(classifier.history_["loss"]) == 33
    assert_allclose(logged_losses(tmp_path), classifier.history_["loss"], rtol=1e-6)
    assert twin.predict([[-0.5], [0.5]]).tolist() == ["left", "right"]


def test_an_interrupted_fit_goes_on_from_its_checkpoint_to_the_same_bits(tmp_path):
    settings = QUICK | {"epochs": 100, "components": 2}
    regressor = MixtureDensityRegressor(**settings, checkpoint=(file := tmp_path / "run.h5"))

    def interrupt():
        while not file.exists():
            time.sleep(0.001)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        regressor.fit(X, Y)
    with pytest.raises((OSError, ValueError), match="other data"):
        regressor.fit(X, -Y)
    assert_array_equal(regressor.fit(X, Y).predict(X), MixtureDensityRegressor(**settings).fit(X, Y).predict(X))


def test_a_checkpoint_does_not_replace_a_file_of_another_kind(tmp_path):
    (file := tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(OSError, match="thesis.txt"):
        MixtureDensityRegressor(**TINY, checkpoint=file).fit(X, Y)
    assert file.read_text() == "years of work"


class PickleOfRelease1:
    """Pickles as a fitted regressor of release 1.0.0 did, with a file that that release wrote."""

    def __reduce__(self):
        state = dict.fromkeys("epochs batch_size learning_rate validation_split trials categorical log_dir".split())
        state |= {"components": 2, "family": "normal", "hidden": [4], "ensemble": 1, "validate_on_tail": False}
        state |= {"threads": None, "random_state": None, "history_": {}, "n_features_in_": 3}
        state["feature_names_in_"] = np.array(["colour", "day", "size"], dtype=object)
        state["_estimator"] = (FROZEN / "estimator.h5").read_bytes()
        return object.__new__, (MixtureDensityRegressor,), state


def test_what_release_1_pickled_or_saved_predicts_as_it_did():
    # The first row of the table in tests/frozen/format_1_runs.hpp.
    x = pd.DataFrame({"colour": ["red"], "day": ["2020-01-10"], "size": [-0.40625]})
    y = pd.DataFrame({"price": [9.21875], "grade": ["good"]})
    expected = json.loads((FROZEN / "expected.json").read_text())["estimator"]["log_prob"][0]
    for old in (pickle.loads(pickle.dumps(PickleOfRelease1())), mixden.load(FROZEN / "estimator.h5")):
        assert old.log_prob(x, y) == pytest.approx([expected], abs=1e-4)
        assert clone(old).components == 2
    assert mixden.MixtureDensityRegressor.__module__ == "mixden._regressor"


def test_a_model_that_a_program_built_opens_as_a_regressor_if_it_predicts_a_distribution():
    x = np.reshape([((k + 1) * 53 % 127 - 63) / 64 for k in range(4)], (2, 2))
    expected = json.loads((FROZEN / "expected.json").read_text())["models"]["ensemble.h5"]["conformal_high"]
    assert_allclose(mixden.load(FROZEN / "ensemble.h5").conformal_interval(x, 0.8)[1].ravel(), expected, atol=1e-4)
    for name in ("module.h5", "sequences.h5", "weights.h5"):
        with pytest.raises(OSError, match=name):
            mixden.load(FROZEN / name)
