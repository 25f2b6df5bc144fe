"""Translates between scikit-learn's parameters and the options of the C++ estimator."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from . import _core
from ._sides import CENSORING, is_placeholder

# How C++ spells components="auto".
_AUTO_COMPONENTS = 0
_DEFAULTS = _core.default_options()
_LISTS_OF_NAMES = ("features", "ignore", "categorical", "not_missing", "known")


def as_list(value: Any) -> Any:
    """One text or number stands for a list of it."""
    if isinstance(value, str | Real):
        return [value]
    return value.tolist() if hasattr(value, "tolist") else value


def seed_of(random_state: int | np.random.RandomState | None) -> int | None:
    if random_state is None or isinstance(random_state, Integral):
        return None if random_state is None else int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def _bounds(given: Any, targets: list[str]) -> Any:
    if isinstance(given, tuple | list) and given and not any(isinstance(end, str) for end in given):
        given = dict.fromkeys(targets, given)
    if not isinstance(given, Mapping):
        return as_list(given)
    try:
        return [f"{name}={_end(low)}:{_end(high)}" for name, (low, high) in given.items()]
    except (TypeError, ValueError):
        raise ValueError(f"bounds cannot be {given!r}; each target takes (low, high)") from None


def _end(value: float | None) -> str:
    return "" if value is None or np.isinf(value) else repr(float(value))


def translated(name: str, value: Any, targets: list[str]) -> Any:
    """A parameter's value as the library's option takes it. A wrong value passes, for the library to refuse by name."""
    if name == "components" and value == _AUTO_COMPONENTS:
        raise ValueError('components cannot be 0; "auto" compares several numbers')
    if name == "components" and value == "auto":
        return _AUTO_COMPONENTS
    if name == "trials" and isinstance(value, Integral):
        return str(value)
    if name == "family" and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if name == "bounds":
        return _bounds(value, targets)
    if name == "missing":
        return [str(mark) for mark in as_list(value)]
    if name in CENSORING:
        return ["none" if column is None else column for column in as_list(value)]
    return as_list(value) if name in _LISTS_OF_NAMES else value


def options_of(parameters: Mapping[str, Any], targets: list[str]) -> dict[str, Any]:
    """The library's options that the parameters set. None leaves an option at its default."""
    named = {name: value for name, value in parameters.items() if name in _DEFAULTS}
    named = {name: value for name, value in named.items() if value is not None and value is not _DEFAULTS[name]}
    further = {name: value for name, value in (parameters["options"] or {}).items() if value is not None}
    if twice := sorted(further.keys() & {*named, "targets", "seed"}):
        raise ValueError(f"options cannot hold {twice}, which the parameters and the data give")
    options = {name: translated(name, value, targets) for name, value in (named | further).items()}
    return options | {"targets": targets, "seed": seed_of(parameters["random_state"]) or 0}


def parameters_of(options: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """The parameters, among `names`, with which a new fit would have a saved model's options."""
    changed = {name: value for name, value in options.items() if value != _DEFAULTS[name]}
    # A placeholder names no column of X, and the features are simply X's columns, so neither becomes a parameter.
    parameters = {name: changed[name] for name in names if name in changed and not is_placeholder(changed[name])}
    parameters.pop("features", None)
    if options["components"] == _AUTO_COMPONENTS and "components" in names:
        parameters["components"] = "auto"
    if options["trials"].isdecimal():
        parameters["trials"] = int(options["trials"])
    return parameters | {"random_state": options["seed"]}
