"""Reads one column of NumPy, pandas, Polars or Arrow.

Columns are put into Arrow's layout, so the library alone decides what a type means, as for a Parquet file. pandas
is never imported, since it is optional, and pyarrow is not needed for it.
"""

import datetime
import sys
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from ._core import Column

# Arrow's format, the length and the buffers.
_Layout: TypeAlias = tuple[str, int, list[NDArray[Any]]]
_Mask: TypeAlias = NDArray[np.bool_]

_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}
_NUMBERS = (Real, Decimal)
_TRUTHS = (bool, np.bool_)


def is_from(library: str, value: object, *classes: str) -> bool:
    """Whether `value` is an instance of one of these classes of a library, without importing the library."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def are_missing(cells: NDArray[np.object_]) -> _Mask:
    """Which cells are None, NaN, NaT or pandas' NA."""
    if pandas := sys.modules.get("pandas"):
        return np.asarray(pandas.isna(cells))
    unequal = (float, np.floating, Decimal, np.datetime64, np.timedelta64)
    return np.array([cell is None or (isinstance(cell, unequal) and cell != cell) for cell in cells], dtype=bool)


def as_array(values: Any) -> NDArray[Any]:
    """As `np.asanyarray`, except that the numbers and NaN in a list with texts do not become texts."""
    array = np.asanyarray(values)
    return np.array(values, dtype=object) if array.dtype.kind == "U" and isinstance(values, list | tuple) else array


def read_column(name: str, values: Any) -> Column:
    """`values` has one dimension. The name is for errors."""
    if isinstance(values, Column):
        return values
    if is_from("pandas", values, "Series", "Index"):
        return _read_pandas(name, values)
    if hasattr(values, "__arrow_c_stream__"):
        columns = Column.of_stream(values.__arrow_c_stream__())
        if len(columns) != 1:
            raise ValueError(f'"{name}" must be one column, but it has {len(columns)}')
        return columns[0]
    if is_from("pyarrow", values, "Array"):
        return read_column(name, sys.modules["pyarrow"].chunked_array([values]))
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f'"{name}" must be one column, but it has the shape {array.shape}')
    return Column.of_layout(name, _layout(name, np.asarray(array), np.ma.getmaskarray(array)), None)


def blank_column(rows: int) -> Column:
    """A column in which every cell is missing."""
    return read_column("", np.full(rows, np.nan))


def read_codes(name: str, codes: NDArray[np.intp], entries: NDArray[Any]) -> Column:
    """Categories, as positions among the entries. A negative one is missing."""
    return Column.of_layout(name, _layout(name, codes, codes < 0), _layout(name, entries, np.zeros(len(entries), bool)))


def _read_pandas(name: str, values: Any) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(values.array, pandas.arrays.ArrowExtensionArray):
        return read_column(name, values.array.__arrow_array__())
    if not isinstance(values.dtype, pandas.CategoricalDtype):
        return Column.of_layout(name, _pandas_layout(name, values.array), None)
    codes = values.array.codes
    return Column.of_layout(name, _layout(name, codes, codes < 0), _pandas_layout(name, values.dtype.categories.array))


def _pandas_layout(name: str, array: Any) -> _Layout:
    pandas = sys.modules["pandas"]
    missing = np.asarray(array.isna())
    if isinstance(array.dtype, pandas.PeriodDtype):
        array = array.to_timestamp()
    if isinstance(array.dtype, pandas.DatetimeTZDtype) and (zone := _zone_name(array.tz)):
        return _times(np.asarray(array.tz_convert(None)), missing, zone)
    if isinstance(array, pandas.arrays.IntegerArray | pandas.arrays.FloatingArray | pandas.arrays.BooleanArray):
        return _layout(name, array.to_numpy(array.dtype.numpy_dtype, na_value=0), missing)
    return _layout(name, np.asarray(array), missing)


def _zone_name(zone: datetime.tzinfo) -> str | None:
    """The zone's name for Arrow. A zone of dateutil has none, and its times then travel as texts with offsets."""
    if isinstance(zone, datetime.timezone):
        return datetime.time(tzinfo=zone).isoformat()[len("00:00:00") :]
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def _bits(flags: _Mask) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _fixed_width(form: str, values: NDArray[Any], dtype: type, missing: _Mask) -> _Layout:
    return form, len(values), [_bits(~missing), np.ascontiguousarray(values, dtype)]


def _layout(name: str, values: NDArray[Any], missing: _Mask) -> _Layout:
    match values.dtype.kind:
        case "f":
            return _fixed_width("g", values, np.float64, missing)
        case "i":
            return _fixed_width("l", values, np.int64, missing)
        case "u":
            return _fixed_width("L", values, np.uint64, missing)
        case "b":
            return "b", len(values), [_bits(~missing), _bits(values)]
        case "M" | "m":
            return _times(values, missing | np.isnat(values))
        case "c":
            raise ValueError(f'Complex data not supported: the column "{name}" holds complex numbers')
    cells = values.astype(object)
    return _objects(name, cells, missing | are_missing(cells))


def _times(values: NDArray[Any], missing: _Mask, zone: str = "") -> _Layout:
    unit = np.datetime_data(values.dtype)[0]
    is_duration = values.dtype.kind == "m"
    if unit not in _UNITS:
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = values.astype(f"{values.dtype.kind}8[{unit}]").view(np.int64)
    return _fixed_width(f"tD{_UNITS[unit]}" if is_duration else f"ts{_UNITS[unit]}:{zone}", ticks, np.int64, missing)


def _objects(name: str, cells: NDArray[np.object_], missing: _Mask) -> _Layout:
    kinds = set(map(type, cells[~missing]))
    if all(issubclass(kind, _TRUTHS) for kind in kinds):
        return _layout(name, np.where(missing, False, cells).astype(bool), missing)
    # NumPy counts its durations among the integers.
    if np.timedelta64 not in kinds and all(issubclass(kind, _NUMBERS) for kind in kinds):
        numbers = np.where(missing, 0, cells).astype(np.float64)
        # Longer whole numbers, such as identifiers, keep their digits as texts.
        if np.all(np.abs(numbers) < 2**53) or not all(issubclass(kind, Integral) for kind in kinds):
            return _layout(name, numbers, missing)
    texts = [b"" if gap else _text(name, cell) for cell, gap in zip(cells.tolist(), missing.tolist(), strict=True)]
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    return "U", len(texts), [_bits(~missing), offsets, np.frombuffer(b"".join(texts), np.uint8)]


def _text(name: str, cell: object) -> bytes:
    """The cell as a CSV file would have it."""
    if not isinstance(cell, str):
        if isinstance(cell, datetime.timedelta):
            cell = cell.total_seconds()
        elif isinstance(cell, np.timedelta64):
            cell = cell / np.timedelta64(1, "s")
        elif isinstance(cell, Enum):
            cell = cell.name
        elif is_from("pandas", cell, "Period"):
            cell = cell.start_time  # type: ignore[attr-defined]
        known = (str, *_NUMBERS, *_TRUTHS, datetime.date, datetime.time, np.datetime64, UUID)
        if not isinstance(cell, known) and not is_from("pandas", cell, "Interval"):
            raise TypeError(
                f'the column "{name}" holds a {type(cell).__name__}; '
                "each cell of the argument must be a string, a number, a date or missing"
            )
        cell = str(cell)
    try:
        return cell.encode()
    except UnicodeEncodeError:
        raise ValueError(f'the column "{name}" holds {cell!r}, which is not valid Unicode') from None
