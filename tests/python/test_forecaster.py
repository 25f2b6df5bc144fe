"""The forecaster."""

import datetime
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from common import tool, tool_table
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import mixden
from mixden import MixtureDensityForecaster

SMALL = {"hidden": [16], "ensemble": 1, "epochs": 1, "threads": 1, "random_state": 0}
COLUMNS = {"target": "units", "time": "day", "series": "shop", "horizon": 3}
FLAGS = "--target units --time day --series shop --horizon 3 --known price --hidden 16 --ensemble 1 --epochs 1".split()
DAYS = pd.date_range("2024-01-01", periods=93)
AHEAD = DAYS[-3:]


def sales():
    """Two shops, of which the second sells ten times as much. The last three days have only a price."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": np.repeat([10, 9], len(DAYS)), "day": np.tile(DAYS, 2)})
    frame["price"] = generator.uniform(1, 2, len(frame))
    frame["units"] = np.where(frame["shop"] == 9, 200, 20) * generator.lognormal(0, 0.05, len(frame))
    frame.loc[frame["day"] >= AHEAD[0], "units"] = np.nan
    return frame.sample(frac=1, random_state=0)


SALES = sales()


@pytest.fixture(scope="module")
def forecaster():
    return MixtureDensityForecaster(**COLUMNS, known=["price"], **SMALL).fit(SALES)


@pytest.fixture(scope="module")
def plain():
    return MixtureDensityForecaster(**COLUMNS, ignore="price", **SMALL).fit(SALES.assign(price=[[1]] * len(SALES)))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    SALES.to_csv(file := tmp_path_factory.mktemp("series") / "sales.csv", index=False)
    return file


def test_a_forecast_has_each_shops_next_days_and_level(forecaster):
    ahead = forecaster.forecast(SALES, quantiles=0.5)
    assert_frame_equal(ahead[["shop", "day"]], pd.DataFrame({"shop": [9] * 3 + [10] * 3, "day": np.tile(AHEAD, 2)}))
    assert_allclose(ahead["units_q0.5"], [200] * 3 + [20] * 3, rtol=0.1)
    assert_allclose(forecaster.forecast(SALES, total=True, horizon=2)["units_mean"], [400, 40], rtol=0.1)
    assert "price" in forecaster.summary()


def test_an_interval_ends_at_its_quantiles_and_is_asked_for_once(forecaster):
    ahead = forecaster.forecast(SALES, quantiles=[0.25, 0.75], intervals=0.5)
    assert_array_equal(ahead[["units_low0.5", "units_high0.5"]], ahead[["units_q0.25", "units_q0.75"]])
    with pytest.raises(ValueError, match=r"interval's level is 0\.8; it must be given only once"):
        forecaster.forecast(SALES, intervals=[0.8, 0.5, 0.8])


def test_fit_and_forecast_give_the_bits_of_the_tool(forecaster, data):
    tool("fit", data, *FLAGS, "--quiet", "--output", file := data.with_name("model.h5"))
    loaded = mixden.load(file)
    assert loaded.get_params() == forecaster.get_params() | {"threads": None}
    for flags, asked in [
        ([], {}),
        (["--intervals", "0.5,0.9"], {"intervals": [0.5, 0.9]}),
        (["--paths", 2, "--seed", 5], {"paths": 2, "seed": 5}),
    ]:
        theirs = tool_table("forecast", file, data, *flags).astype({"day": SALES["day"].dtype})
        for model in (forecaster, loaded):
            assert_frame_equal(model.forecast(SALES, **asked), theirs, check_exact=True)


def test_a_backtest_gives_the_scores_and_forecasts_of_the_tool(forecaster, data):
    result = forecaster.backtest(SALES, windows=2)
    flags = [*FLAGS, "--windows", 2, "--quiet", "--json", "--output", file := data.with_name("forecasts.csv")]
    assert result.scores == json.loads(tool("backtest", data, *flags))
    theirs = pd.read_csv(file, float_precision="round_trip").astype({"day": SALES["day"].dtype})
    assert_frame_equal(result.forecasts, theirs, check_exact=True)
    assert "&lt;svg" in result._repr_html_()


@pytest.mark.parametrize(
    "retyped",
    [
        lambda days: days.dt.as_unit("s"),
        lambda days: days.dt.date,
        lambda days: days.dt.to_period("D"),
        lambda days: days.dt.strftime("%Y-%m-%d"),
        lambda days: days.astype(pd.ArrowDtype(pa.date32())),
    ],
    ids=["seconds", "dates", "periods", "texts", "Arrow's dates"],
)
def test_times_and_series_come_back_in_their_types(forecaster, retyped):
    shops = pd.CategoricalDtype([10, 9, 8])
    ahead = forecaster.forecast(SALES.assign(day=retyped(SALES["day"])).astype({"shop": shops}))
    pd.testing.assert_series_equal(ahead["day"][:3], retyped(AHEAD.to_series(range(3), name="day")))
    assert ahead["shop"].dtype == shops
    assert_array_equal(ahead["units_mean"], forecaster.forecast(SALES)["units_mean"])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.to_dict("list")])
def test_other_frames_get_their_own_kind_back(forecaster, convert):
    def named(frame):
        return frame.assign(shop=frame["shop"].map({9: "NA", 10: "SE"}), day=frame["day"].dt.date)

    given = convert(named(SALES))
    ahead = forecaster.forecast(given)
    assert type(ahead) is type(given)
    assert pa.table(ahead).to_pydict() == named(forecaster.forecast(SALES)).to_dict("list")


def test_hours_in_a_zone_keep_it_across_a_change_of_the_clocks():
    hours = pd.date_range("2024-03-25", "2024-03-31 04:00", freq="h", tz="Europe/Oslo", name="hour")
    load = pd.DataFrame({"load": np.sin(np.arange(len(hours)))}, index=hours)[:-3]
    model = MixtureDensityForecaster("load", time="hour", horizon=3, **SMALL).fit(load)
    assert model.forecast(load)["hour"].array.equals(hours[-3:].array)
    assert model.forecast(pl.from_pandas(load.reset_index()))["hour"].to_pandas().array.equals(hours[-3:].array)
    assert [hour.utcoffset() for hour in hours[-3:]] == [datetime.timedelta(hours=k) for k in (1, 2, 2)]


def test_a_pickle_forecasts_the_same_and_a_clone_is_unfitted(plain):
    past = SALES.dropna().drop(columns="price")
    assert_frame_equal(pickle.loads(pickle.dumps(plain)).forecast(past), plain.forecast(past), check_exact=True)
    with pytest.raises(NotFittedError):
        clone(plain).forecast(past)


# The other checks fit to arrays without times.
@pytest.mark.parametrize(
    "name",
    """estimator_cloneable estimator_tags_renamed valid_tag_types estimator_repr no_attributes_set_in_init mixin_order
    do_not_raise_errors_in_init_or_set_params parameters_default_constructible get_params_invariance
    set_params""".split(),
)
def test_scikit_learns_checks_of_parameters(name):
    getattr(estimator_checks, f"check_{name}")("MixtureDensityForecaster", MixtureDensityForecaster(**COLUMNS))


def test_what_cannot_serve_is_refused_by_name(forecaster):
    for model, frame, phrase in [
        (MixtureDensityForecaster("units", time="day"), SALES, "horizon"),
        (MixtureDensityForecaster(**COLUMNS, season="week"), SALES, "season cannot be"),
        (MixtureDensityForecaster(**COLUMNS, ignore="units"), SALES, '"units" is named twice'),
        (MixtureDensityForecaster(**COLUMNS | {"target": "Units"}, ignore="units"), SALES, "no rows with a value"),
        (forecaster, SALES.drop(columns="day"), 'no column "day"'),
        (forecaster, pd.concat([SALES, SALES[:1]]), "twice"),
        (forecaster, SALES.to_numpy(), "data frame"),
    ]:
        with pytest.raises((ValueError, TypeError), match=phrase):
            model.fit(frame)
    with pytest.raises(ValueError, match="needs .price"):
        forecaster.forecast(SALES.dropna())
