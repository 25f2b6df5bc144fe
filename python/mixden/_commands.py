"""What the tool does without a model at hand."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from . import _core
from ._classifier import MixtureDensityClassifier
from ._forecaster import MixtureDensityForecaster
from ._options import as_list
from ._regressor import MixtureDensityRegressor
from ._results import Result, with_numbers


def load(path: str | PathLike[str]) -> Any:
    """Opens a file from `save`, the tool or C++, ready to predict and to train on.

    It gives a forecaster for a model of series, a classifier for one target of classes, and otherwise a regressor.
    """
    estimator = _core.load(path)
    if isinstance(estimator, _core.Forecaster):
        return MixtureDensityForecaster._of(estimator)
    has_classes = len(estimator.options()["targets"]) == 1 and estimator.classes(0)
    return (MixtureDensityClassifier if has_classes else MixtureDensityRegressor)._of(estimator)


def inspect(path: str | PathLike[str]) -> Result:
    """The columns, layers, history and entries of any file that mixden saved, as `mixden inspect` gives them."""
    return Result(*_core.describe_file(path))


def import_keras(
    path: str | PathLike[str],
    *,
    layout: str,
    features: str | Sequence[str],
    targets: str | Sequence[str],
    components: int = 1,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> MixtureDensityRegressor:
    """A regressor of a network that Keras saved, as `mixden import` makes it. Keras need not be installed."""
    estimator = _core.import_keras(path, layout, components, as_list(features), as_list(targets), inputs, outputs)
    return MixtureDensityRegressor._of(estimator)


def query(request: Mapping[str, Any]) -> dict[str, Any]:
    """Answers one request about a distribution, as `mixden query` does."""
    answer = json.loads(_core.answer_query(json.dumps(request)))
    return {name: with_numbers(value) for name, value in answer.items()}
