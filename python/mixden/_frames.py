"""Takes data frames and matrices apart into columns, and puts results into the caller's kind of frame."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ._cells import as_array, is_from, read_column
from ._core import Column

Table: TypeAlias = dict[str, Column]


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{k}" for k in range(count)]


def is_frame(data: Any) -> bool:
    """Whether the data have labelled columns, unlike a matrix or a single column."""
    if is_from("pandas", data, "Series") or is_from("polars", data, "Series") or sparse.issparse(data):
        return False
    if is_from("pandas", data, "DataFrame") or isinstance(data, Mapping):
        return True
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return hasattr(data, "__arrow_c_stream__") and not is_from("pyarrow", data, "ChunkedArray")


class Frame:
    """The columns of a data frame or a matrix. One that is never read may be of any type.

    `names` is None unless the columns have texts for names.
    """

    def __init__(self, data: Any, what: str = "X") -> None:
        if is_from("polars", data, "LazyFrame"):
            raise TypeError(f"{what} is a LazyFrame; collect() it first")
        labels, self._columns = _labelled_columns(data) if is_frame(data) else ([], _matrix_columns(data, what))
        self.what = what
        self.width = len(self._columns)
        if self.width == 0:
            raise ValueError(f"{what} has no columns")
        others = [label for label in labels if not isinstance(label, str)]
        if 0 < len(others) < len(labels):
            raise TypeError(
                f"the names of {what}'s columns must all be texts, or none of them, but one is {others[0]!r}"
            )
        self.names = [str(label) for label in labels] if labels and not others else None

    def read(self, wanted: Iterable[str], names: list[str] | None = None) -> Table:
        """Reads the wanted columns, and skips absent ones. `names` take the place of the frame's own."""
        names = names or self.names or []
        places, counts = {name: k for k, name in enumerate(names)}, Counter(names)
        table = {}
        for name in wanted:
            if counts[name] > 1:
                raise ValueError(f'{self.what} has {counts[name]} columns named "{name}"')
            if name in places:
                values = self._columns[places[name]]
                table[name] = read_column(name, values() if callable(values) else values)
        return table


def _labelled_columns(frame: Any) -> tuple[list[Any], list[Any]]:
    if is_from("pandas", frame, "DataFrame") or isinstance(frame, Mapping):
        return list(frame), [values for _, values in frame.items()]
    if isinstance(frame, np.ndarray):
        fields = list(frame.dtype.names or ())
        return fields, [frame[field] for field in fields]
    # The index that pandas leaves in a table of Arrow has no name.
    columns = [column for column in Column.of_stream(frame.__arrow_c_stream__()) if column.name]
    return [column.name for column in columns], columns


def _matrix_columns(data: Any, what: str) -> list[Any]:
    given = data if sparse.issparse(data) else as_array(data)
    matrix = check_array(given, accept_sparse="csc", dtype=None, ensure_all_finite=False, input_name=what)
    if sparse.issparse(matrix):
        # One at a time, so that there is no second dense copy beside the library's.
        return [lambda k=k: matrix[:, [k]].toarray()[:, 0] for k in range(matrix.shape[1])]
    # check_array drops a mask.
    return list((given if np.ma.isMaskedArray(given) else matrix).T)


def frame_like(pattern: Any, columns: dict[str, Any], keeps_index: bool = False) -> Any:
    """A frame of pandas, Polars or pyarrow if `pattern` is one, and otherwise the dict itself."""
    if is_from("pandas", pattern, "DataFrame"):
        return sys.modules["pandas"].DataFrame(columns, index=pattern.index if keeps_index else None)
    # Arrow has lists where Python has tuples.
    columns = {name: _with_lists(values) for name, values in columns.items()} if is_frame(pattern) else columns
    if is_from("polars", pattern, "DataFrame"):
        return sys.modules["polars"].DataFrame(columns)
    if is_from("pyarrow", pattern, "Table", "RecordBatch", "RecordBatchReader"):
        return sys.modules["pyarrow"].table(columns)
    return columns


def _with_lists(values: Any) -> Any:
    return [_with_lists(each) for each in values] if isinstance(values, list | tuple) else values
