"""The regressor's `explain`."""

import numpy as np
import pandas as pd
import pytest

from mixden import MixtureDensityRegressor


def test_explain_names_what_moves_the_centre_and_the_spread() -> None:
    generator = np.random.default_rng(0)
    x = pd.DataFrame(generator.uniform(-1, 1, (3000, 3)), columns=["idle", "level", "noise"])
    y = generator.normal(2 * x["level"], 1 + 0.8 * x["noise"])
    model = MixtureDensityRegressor(2, hidden=(16,), epochs=30, ensemble=2, threads=1).fit(x, y)

    features = model.explain(x, y)["features"]
    assert [feature["name"] for feature in features] == ["level", "noise", "idle"]
    assert max(features, key=lambda feature: feature["spread"])["name"] == "noise"
    assert model.explain(x)["features"][0]["score"] is None

    row = model.explain(x, row=5)
    total = row["typical"]["centre"] + sum(feature["centre"] for feature in row["features"])
    assert total == pytest.approx(model.predict(x[5:6])[0], abs=1e-5)
    for wrong in (-1, 3000):
        with pytest.raises(ValueError, match=str(wrong)):
            model.explain(x, row=wrong)
