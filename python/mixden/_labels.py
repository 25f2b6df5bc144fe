"""Matches a classifier's labels, which may be of any type, with the texts that the library has for them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from ._cells import are_missing, as_array, is_from, read_codes
from ._core import Column

# Leading zeros make a label a code, such as 007, and not a number.
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?")


class Labels:
    """The labels of some rows: `classes`, sorted, and each row's position among them in `codes`, or -1 for a gap."""

    def __init__(self, y: Any) -> None:
        self.name = _name_of(y)
        if is_from("pyarrow", y, "Array", "ChunkedArray"):
            y = y.to_pylist()
        elif is_from("pandas", y, "Series") or is_from("polars", y, "Series"):
            # As an array, whole numbers with a gap would become fractions.
            y = y if isinstance(y.dtype, np.dtype) else np.array(y.to_list(), dtype=object)
        given = as_array(y)
        cells = given if given.ndim == 1 else column_or_1d(given.astype(object), warn=True)
        if given.dtype.kind == "c":
            raise ValueError("Complex data not supported: y holds complex numbers")
        objects = np.asarray(cells).astype(object)
        is_there = ~(are_missing(objects) | np.ma.getmaskarray(given).ravel())
        is_there[is_there] = objects[is_there] != ""
        present = np.asarray(given).ravel()[is_there]
        try:
            self.classes, positions = np.unique(_plain(present), return_inverse=True)
        except TypeError:
            kinds = sorted({type(cell).__name__ for cell in present})
            raise ValueError(f"y holds labels that cannot be sorted, of the types {kinds}") from None
        self.codes = np.full(len(cells), -1)
        self.codes[is_there] = positions

    def refuse_continuous(self) -> None:
        if self.classes.dtype.kind != "f":
            return
        if others := self.classes[~np.isfinite(self.classes) | (self.classes != np.round(self.classes))].tolist():
            raise ValueError(f"y holds continuous values such as {others[0]}; use MixtureDensityRegressor for those")

    def column(self) -> Column:
        if self.classes.dtype.kind in "biuf":
            return read_codes("y", self.codes, self.classes)
        texts = [*map(str, self.classes), ""]
        return Column.of_labels([texts[code] for code in self.codes.tolist()])


def _name_of(y: Any) -> Any:
    names = getattr(y, "column_names", getattr(y, "columns", None))
    return getattr(y, "name", None) if names is None else next(iter(names), None)


def _plain(cells: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers or booleans get a type of NumPy."""
    if cells.dtype == object and all(isinstance(cell, int | float | np.number | np.bool_) for cell in cells):
        return np.array(cells.tolist())
    return cells


def _key(text: str, kind: str) -> object:
    """What two spellings of a class share, for classes of that kind of dtype."""
    if kind == "b":
        return text.lower()
    return Decimal(text) if kind in "iuf" else unicodedata.normalize("NFC", text)


def matched(classes: NDArray[Any], texts: Sequence[str]) -> tuple[NDArray[Any], list[str]]:
    """Those of the classes that the library has, and its text for each."""
    kind = classes.dtype.kind
    known = {_key(text, kind): text for text in texts}
    found = [known.pop(_key(str(each.item() if kind in "biuf" else each), kind), None) for each in classes]
    return classes[[text is not None for text in found]], [text for text in found if text is not None]


def classes_from(texts: Sequence[str]) -> NDArray[Any]:
    """A file holds only texts, so the type is what they look like."""
    if sorted(text.lower() for text in texts) in (["false"], ["true"], ["false", "true"]):
        return np.unique([text.lower() == "true" for text in texts])
    if all(_NUMBER.fullmatch(text) for text in texts):
        are_whole = all(text.lstrip("-").isdigit() for text in texts)
        numbers = np.unique([int(text) if are_whole else float(text) for text in texts])
        if numbers.dtype != object and len(matched(numbers, texts)[1]) == len(texts):
            return numbers
    return np.array(sorted(texts), dtype=object)
