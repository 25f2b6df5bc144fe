"""Weights, groups and censoring: the columns that say how a row counts, and are no features.

The library finds each by a name in its options. That is a column of X, or else a placeholder under which an argument of
the call, such as `sample_weight`, joins the table.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._cells import read_column
from ._frames import Frame, Table, is_frame

# Each argument, with its option.
_OPTIONS = {
    "sample_weight": "weight",
    "groups": "group",
    "right_censored": "right_censored",
    "left_censored": "left_censored",
    "upper_bound": "upper_bound",
}
CENSORING = ("right_censored", "left_censored", "upper_bound")
WEIGHT_PLACEHOLDER = "<sample_weight>"


def _names(value: Any) -> list[str]:
    """The columns that an option names: it holds one name, or for each target a name or "none"."""
    listed = [name for name in value if name != "none"] if isinstance(value, list | tuple) else [value]
    return [name for name in listed if isinstance(name, str) and name]


def is_placeholder(value: Any) -> bool:
    """Whether an option's value stands for an argument."""
    return any(name.startswith(f"<{argument}>") for name in _names(value) for argument in _OPTIONS)


def side_names(options: Mapping[str, Any]) -> list[str]:
    return [name for option in _OPTIONS.values() for name in _names(options.get(option))]


def censoring_names(options: Mapping[str, Any]) -> list[str]:
    return [name for option in CENSORING for name in _names(options.get(option))]


def sides_of(options: Mapping[str, Any]) -> dict[str, Any]:
    return {option: options.get(option, [] if option in CENSORING else "") for option in _OPTIONS.values()}


def joined(options: Mapping[str, Any], arguments: Mapping[str, Any]) -> tuple[dict[str, Any], Table]:
    """The side options for a call with these arguments, and the arguments' columns."""
    if unknown := sorted(arguments.keys() - _OPTIONS.keys()):
        raise TypeError(f"there is no argument {unknown[0]!r}; rows can have {list(_OPTIONS)}")
    sides = sides_of(options)
    table: Table = {}
    for argument, option in _OPTIONS.items():
        if is_placeholder(sides[option]):
            sides[option] = [] if option in CENSORING else ""
        if (values := arguments.get(argument)) is None:
            continue
        if names := _names(sides[option]):
            raise ValueError(f"{argument} cannot be given, since the model takes its {option} from {names} in X")
        if option in CENSORING:
            columns = _for_each_target(argument, values, len(options["targets"]))
            sides[option] = list(columns)
        else:
            sides[option] = f"<{argument}>"
            columns = {sides[option]: read_column(argument, values)}
        table |= columns
    if WEIGHT_PLACEHOLDER in table and not np.any(table[WEIGHT_PLACEHOLDER].numbers()):
        raise ValueError("every sample_weight is zero; at least one must be positive")
    return sides, table


def _for_each_target(argument: str, values: Any, targets: int) -> Table:
    if not is_frame(values) and targets == 1 and np.asarray(values).ndim == 1:
        return {f"<{argument}>": read_column(argument, values)}
    frame = Frame(values, argument)
    if frame.width != targets:
        raise ValueError(f"{argument} has {frame.width} column(s), but there are {targets} target(s)")
    names = [f"<{argument}>{k}" for k in range(targets)]
    return frame.read(names, names)
