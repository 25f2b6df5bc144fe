"""A program against release 1.0.0 of the Python package. Never edit it to suit a change."""

import json

import numpy as np

import mixden


def test_the_regressor_fits_saves_and_answers(tmp_path):
    random = np.random.default_rng(1)
    X = np.column_stack([random.uniform(size=400), np.arange(400) % 2])
    y = 2 * X[:, 0] + 0.1 * random.normal(size=400)
    regressor = mixden.MixtureDensityRegressor(
        1,
        family="normal",
        hidden=[8],
        epochs=60,
        batch_size=16,
        learning_rate=0.02,
        ensemble=1,
        validation_split=0.1,
        validate_on_tail=False,
        trials=None,
        categorical=["x1"],
        log_dir=tmp_path / "logs",
        threads=1,
        random_state=1,
    )
    regressor.fit(X, y).partial_fit(X, y, epochs=1)
    regressor.save(tmp_path / "model.h5")
    loaded = mixden.load(tmp_path / "model.h5")
    assert abs(loaded.score(X, y) - 0.88) < 0.2
    assert abs(loaded.predict([[0.5, 1]])[0] - 1) < 0.1

    normal = loaded.predict_distribution([[0.5, 1]])
    assert isinstance(normal, mixden.Distribution) and len(normal) == 1 and normal.event_shape == ()
    mean, stddev = normal.mean()[0], normal.stddev()[0]
    peak = -np.log(stddev * np.sqrt(2 * np.pi))
    pairs = [
        (normal.log_prob(y=mean), peak),
        (normal.cdf(mean) + normal.survival(mean), 1),
        (normal.log_cdf(mean) + normal.log_survival(mean), np.log(0.25)),
        (normal.crps(mean), 0.233695 * stddev),
        (normal.variance() + normal.covariance().ravel(), 2 * stddev**2),
        (normal.entropy(), 0.5 - peak),
        (normal.marginal(coordinate=0).quantile(probability=[0.5]), mean),
        (normal.expected_shortfall(0.5, upper=False), mean - np.sqrt(2 / np.pi) * stddev),
        (normal.modes(count=1)[0], mean),
        (normal.highest_density_region(level=0.682689)[0][0][1], mean + stddev),
    ]
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert normal.sample(draws=3, seed=1).shape == (1, 3)
    assert "family" in json.loads(normal.to_json()[0])
    assert mixden.__version__


def test_two_targets_have_conditionals():
    X = np.linspace(0, 1, 100)[:, None]
    joint = mixden.MixtureDensityRegressor(epochs=1).fit(X, np.hstack([X, X**2])).predict_distribution(X[:1])
    assert joint.event_shape == (2,)
    assert joint.conditional(coordinates=[0], values=[[0.5]]).mean().size == 1
