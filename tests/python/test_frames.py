"""Data frames and matrices arrive with their types."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from common import TINY, TINY_FLAGS, X, Y, tool, tool_table
from every_type import every_type
from numpy.testing import assert_array_equal
from scipy import sparse

from mixden import MixtureDensityRegressor

pytestmark = pytest.mark.filterwarnings("ignore:.*is missing in")

FRAME, TARGET, KINDS = every_type()
# Arrow has no type for the others.
IN_ARROW = FRAME.drop(columns=["sparse", "cut", "period", "dateutil", "datetime_objects"])


def predictions(features, y=TARGET):
    return MixtureDensityRegressor(2, **TINY).fit(features, y).predict(features)


def fitted_by_the_tool(file, columns, *flags):
    model = file.with_suffix(".h5")
    options = ["--target", "target", "--components", 2, "--features", ",".join(columns), *TINY_FLAGS, *flags]
    tool("fit", file, *options, "--output", model)
    return tool_table("predict", model, file)["target_mean"]


def test_each_type_becomes_numbers_categories_or_dates():
    summary = MixtureDensityRegressor(**TINY).fit(FRAME, TARGET).summary()
    assert dict(re.findall(r'feature +"(\w+)": \d* ?(a number|categories|a date)', summary)) == KINDS


def test_every_type_gives_the_bits_of_its_csv_file(tmp_path):
    seconds = FRAME["duration"].dt.total_seconds()
    FRAME.assign(duration=seconds, target=TARGET).to_csv(file := tmp_path / "table.csv", index=False)
    assert_array_equal(predictions(FRAME), fitted_by_the_tool(file, FRAME, "--categorical", "int_category"))


def test_a_frame_gives_the_bits_of_its_parquet_file(tmp_path):
    IN_ARROW.assign(target=TARGET).to_parquet(file := tmp_path / "table.parquet")
    probe = [os.environ["MIXDEN_TOOL"], "fit", file, "--target", "absent", "--output", tmp_path / "none.h5"]
    if "has no column" not in (refusal := subprocess.run(probe, capture_output=True, text=True).stderr):
        pytest.skip(refusal)
    assert_array_equal(predictions(IN_ARROW), fitted_by_the_tool(file, IN_ARROW))


def as_polars(table):
    """Its categories can only be texts."""
    codes = pl.col("int_category").cast(pl.Int64).cast(pl.String).cast(pl.Categorical)
    # Nor does it know zones that are an offset.
    return pl.from_arrow(table.drop_columns("offset")).with_columns(codes)


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: pa.concat_tables([table[:7], table[7:]]),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: dict(zip(table.column_names, table.columns, strict=True)),
        as_polars,
    ],
    ids=["pyarrow", "chunks", "pandas with Arrow's types", "dict", "Polars"],
)
def test_other_frames_give_the_same_bits_as_pandas(convert):
    other = convert(pa.Table.from_pandas(IN_ARROW))
    columns = other.columns if isinstance(other, pl.DataFrame) else IN_ARROW.columns
    assert_array_equal(predictions(other, pl.Series(TARGET.to_numpy())), predictions(IN_ARROW[columns]))


def test_a_stream_is_read_once_and_the_index_that_pandas_left_is_no_feature():
    table = pa.Table.from_pandas(IN_ARROW.set_axis(np.arange(len(FRAME)) ** 2))
    regressor = MixtureDensityRegressor(2, **TINY).fit(table.to_reader(), pa.array(TARGET))
    assert_array_equal(regressor.predict(table.to_reader()), predictions(IN_ARROW))
    with pytest.raises(ValueError, match="int8"):
        regressor.predict(table.drop_columns("int8").to_reader())


def test_pandas_needs_no_pyarrow():
    program = """
import sys
class NoArrow:
    def find_spec(name, path, target=None):
        if name == "pyarrow":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoArrow)
import mixden, common, every_type
frame, y, _ = every_type.every_type()
print(mixden.MixtureDensityRegressor(2, **common.TINY).fit(frame, y).predict(frame).tolist())
"""
    printed = subprocess.check_output([sys.executable, "-Wignore", "-c", program], cwd=Path(__file__).parent, text=True)
    assert printed.strip() == str(predictions(FRAME).tolist())


def test_matrices_of_every_kind_give_the_bits_of_a_plain_one():
    plain = np.column_stack([X[:, 0], np.where(Y > 0, 1.5, 0)])
    plain[3, 0] = np.nan
    masked = np.ma.array(np.nan_to_num(plain, nan=99), mask=np.isnan(plain))
    others = [sparse.csr_array(plain), sparse.coo_matrix(plain), plain.tolist(), plain.astype(object), masked]
    for other in [*others, np.rec.fromarrays(plain.T), pd.DataFrame(plain)]:
        assert_array_equal(predictions(other, Y), predictions(plain, Y))


def test_a_list_of_rows_may_mix_numbers_texts_and_gaps():
    frame = FRAME[["float", "object_texts", "date_objects"]]
    assert_array_equal(predictions(frame.to_numpy().tolist()), predictions(frame))


@pytest.mark.parametrize("unit", ["D", "h", "s", "ns"])
def test_a_matrix_of_dates_keeps_its_gaps(unit):
    days = FRAME["time_s"].dt.floor("D")
    assert_array_equal(predictions(days.to_numpy().astype(f"M8[{unit}]")[:, None]), predictions(days.to_frame()))


def test_a_model_that_took_booleans_and_codes_for_numbers_takes_their_types():
    typed = FRAME[["bool", "int_category"]]
    regressor = MixtureDensityRegressor(**TINY).fit(typed.astype(float), TARGET)
    assert_array_equal(regressor.predict(typed), regressor.predict(typed.astype(float)))


def test_an_unseen_category_is_a_warning():
    regressor = MixtureDensityRegressor(**TINY).fit(FRAME[["int_category"]], TARGET)
    with pytest.warns(UserWarning, match='"int_category" has a category that is unseen.*"15"'):
        regressor.predict(pd.DataFrame({"int_category": [15]}))


@pytest.mark.parametrize(
    ("frame", "phrase"),
    [
        (pd.DataFrame({"odd": [1.0, [2.0]]}), 'column "odd" holds a list'),
        (pd.DataFrame({"odd": [b"a", b"b"]}), 'column "odd" holds a bytes'),
        (pd.DataFrame({"odd": [1j, 2j]}), 'column "odd" holds complex'),
        (pd.DataFrame({"odd": [1.0, np.inf]}), 'row 1, column "odd": inf'),
        (pd.DataFrame({"odd": [np.nan, np.nan]}), 'column "odd" has no values'),
        (pd.DataFrame({"odd": pd.Series(["\ud800", "a"], dtype=object)}), 'column "odd".*not valid Unicode'),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["odd", "odd"]), '2 columns named "odd"'),
        (pd.DataFrame({"odd": [1, 2], 7: [3, 4]}), "one is 7"),
        (pl.DataFrame({"odd": [[1], [2]]}), 'column "odd": it holds lists'),
        (pl.LazyFrame({"odd": [1, 2]}), "collect"),
        ({"odd": [1, 2, 3]}, '"odd" has 3'),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_error_names_the_column(frame, phrase):
    with pytest.raises((ValueError, TypeError), match=phrase):
        MixtureDensityRegressor(**TINY).fit(frame, [1.0, 2.0])


def test_a_table_comes_back_in_the_kind_of_frame_that_was_given():
    frame = pd.DataFrame({"x": X[:, 0]}, index=np.arange(len(X))[::-1])
    regressor = MixtureDensityRegressor(2, **TINY).fit(frame, Y)
    expected = regressor.predict_distribution(frame[:3]).highest_density_region(0.5)
    table = regressor.predict_table(frame[:3], regions=0.5)
    assert (table.index.tolist(), table["y_region0.5"].tolist()) == ([599, 598, 597], expected)
    for other in (pl.from_pandas(frame[:3]), pa.table({"x": X[:3, 0]})):
        table = regressor.predict_table(other, regions=0.5)
        assert type(table) is type(other)
        assert pa.table(table)["y_region0.5"].to_pylist() == [list(map(list, region)) for region in expected]
    assert regressor.predict(frame[:0]).shape == (0,)
    assert regressor.predict_table(frame[:0]).shape == (0, 5)
