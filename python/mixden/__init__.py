"""Mixture density networks, as a scikit-learn estimator."""

from ._core import Distribution, __version__
from ._regressor import MixtureDensityRegressor, load

__all__ = ["Distribution", "MixtureDensityRegressor", "__version__", "load"]
