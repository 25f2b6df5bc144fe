"""Gives a forecast's series and times, which the library writes as texts or numbers, the types of the caller's."""

import datetime
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._cells import as_array, is_from
from ._core import Column


def series_like(given: Any, cells: Column, labels: list[str]) -> Any:
    """The caller's own value for each label. `given` is the caller's column, and `cells` the library's form of it."""
    row_of = {label: row for row, label in enumerate(cells.labels())}
    rows = np.array([row_of[label] for label in labels], dtype=np.int64)
    if is_from("pandas", given, "Series"):
        return given.array.take(rows)
    if is_from("polars", given, "Series"):
        return given.gather(rows)
    return given.take(rows) if is_from("pyarrow", given, "Array", "ChunkedArray") else as_array(given)[rows]


def times_like(given: Any, times: NDArray[np.float64] | list[str]) -> Any:
    """The times in the type of the caller's column `given`. Texts stay texts, in the form of ISO 8601."""
    if isinstance(times, np.ndarray):
        return times.astype(np.int64)
    if is_from("pandas", given, "Series"):
        return _for_pandas(given, times)
    if is_from("polars", given, "Series"):
        is_temporal = given.dtype.is_temporal()
        return sys.modules["polars"].Series(_instants(times)).cast(given.dtype) if is_temporal else times
    if is_from("pyarrow", given, "Array", "ChunkedArray"):
        pyarrow = sys.modules["pyarrow"]
        return pyarrow.array(_instants(times)).cast(given.type) if pyarrow.types.is_temporal(given.type) else times
    array = as_array(given)
    return _instants(times).astype(array.dtype) if array.dtype.kind == "M" else _objects_like(array[0], times)


def _instants(times: list[str]) -> NDArray[np.datetime64]:
    """Parses times of ISO 8601. Those with an offset are converted to UTC."""
    distinct, places = np.unique(times, return_inverse=True)
    moments = [datetime.datetime.fromisoformat(text) for text in distinct]
    plain = [each.astimezone(datetime.UTC).replace(tzinfo=None) if each.tzinfo else each for each in moments]
    return np.array(plain, dtype="M8[ms]")[places]


def _objects_like(first: object, times: list[str]) -> list[Any]:
    if not isinstance(first, datetime.date):
        return times
    moments = [datetime.datetime.fromisoformat(text) for text in times]
    if not isinstance(first, datetime.datetime):
        return [each.date() for each in moments]
    return [each.astimezone(first.tzinfo) for each in moments] if first.tzinfo else moments


def _for_pandas(given: Any, times: list[str]) -> Any:
    pandas, dtype = sys.modules["pandas"], given.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        # The times ahead are not among the categories.
        return _for_pandas(given.astype(dtype.categories.dtype), times)
    if isinstance(dtype, pandas.ArrowDtype):
        return pandas.array(times_like(given.array.__arrow_array__(), times), dtype)
    if isinstance(dtype, pandas.PeriodDtype):
        return pandas.DatetimeIndex(_instants(times)).to_period(dtype.freq).array
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return pandas.DatetimeIndex(_instants(times), tz="UTC").astype(dtype).array
    return _instants(times).astype(dtype) if dtype.kind == "M" else _objects_like(given.iloc[0], times)
