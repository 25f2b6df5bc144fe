"""Finds a model's features among the columns of X, by scikit-learn's rules."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from ._frames import Frame, Table, numbered
from ._sides import is_placeholder, side_names


def remember_columns(model: Any, names: list[str] | None, count: int) -> None:
    model.n_features_in_ = count
    vars(model).pop("feature_names_in_", None)
    if names is not None:
        model.feature_names_in_ = np.array(names, dtype=object)


def choose_features(options: Mapping[str, Any], names: list[str]) -> list[str]:
    """All columns in their order, but those that would give the target away or are not wanted."""
    if "features" in options and "ignore" in options:
        raise ValueError("give features or ignore, not both")
    aside = [*side_names(options), *options.get("ignore", [])]
    if unknown := [name for name in [*aside, *options.get("features", [])] if name not in names]:
        raise ValueError(f"the parameters name {unknown}, but X has the columns {names}")
    if features := options.get("features", [name for name in names if name not in aside]):
        return list(features)
    raise ValueError(f"no column of X is left to predict from; it has {names}")


def columns_used(options: Mapping[str, Any], with_sides: bool = True) -> list[str]:
    """The columns of X that a model reads. The time, the exposure and the trials need not be features."""
    others = [options.get(option) for option in ("time", "exposure", "trials")]
    sides = [name for name in side_names(options) if with_sides and not is_placeholder(name)]
    return [*options["features"], *sides, *(name for name in others if isinstance(name, str) and name)]


def read_features(model: Any, X: Any, with_sides: bool) -> Table:
    """The columns of X that a fitted model reads. Only the features must be there, as new rows seldom have others."""
    frame, options = Frame(X), model._estimator.options()
    wanted, features = columns_used(options, with_sides), options["features"]
    known = list(getattr(model, "feature_names_in_", numbered("x", model.n_features_in_)))
    # The user of a file may not know in which order the tool put the columns.
    is_loaded = model._is_loaded
    if frame.names is not None and set(features) <= (present := set(frame.names)):
        if is_loaded or frame.names == [name for name in known if name in present]:
            return frame.read(wanted)
    if frame.names is None and is_loaded and not model._estimator.has_known_order():
        raise ValueError(f"this model takes its columns by name; give it a DataFrame with {known}")
    # scikit-learn gives its usual errors and warnings. It cannot check a dict or a stream, which has no shape.
    if frame.names is None or hasattr(X, "shape"):
        validate_data(model, X, reset=False, skip_check_array=True)
    has_other_names = frame.names is not None and hasattr(model, "feature_names_in_")
    if has_other_names or frame.width != len(known):
        raise ValueError(f"X has the columns {frame.names or frame.width}, but the model takes {known}")
    return frame.read(wanted, known)
