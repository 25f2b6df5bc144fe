"""Mixture density networks, as scikit-learn estimators."""

from ._classifier import MixtureDensityClassifier
from ._commands import import_keras, inspect, load, query
from ._core import Distribution, __version__
from ._forecaster import Backtest, MixtureDensityForecaster
from ._regressor import MixtureDensityRegressor
from ._results import Report, Result

__all__ = [
    "Backtest",
    "Distribution",
    "MixtureDensityClassifier",
    "MixtureDensityForecaster",
    "MixtureDensityRegressor",
    "Report",
    "Result",
    "__version__",
    "import_keras",
    "inspect",
    "load",
    "query",
]
