from collections.abc import Sequence
from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Array: TypeAlias = NDArray[np.float64]
_Columns: TypeAlias = list[_Array | list[str]]
_Path: TypeAlias = str | PathLike[str]

__version__: str

class Distribution:
    """A predicted distribution for each row. Results have the rows on their first axis.

    `y` is one number for all rows, or an array with a value for each.
    """

    def __len__(self) -> int: ...
    @property
    def event_shape(self) -> tuple[int, ...]:
        """Empty for one target."""
    def log_prob(self, y: ArrayLike) -> _Array: ...
    def cdf(self, y: ArrayLike) -> _Array: ...
    def log_cdf(self, y: ArrayLike) -> _Array: ...
    def survival(self, y: ArrayLike) -> _Array: ...
    def log_survival(self, y: ArrayLike) -> _Array: ...
    def crps(self, y: ArrayLike) -> _Array: ...
    def mean(self) -> _Array: ...
    def variance(self) -> _Array: ...
    def stddev(self) -> _Array: ...
    def covariance(self) -> _Array: ...
    def entropy(self) -> _Array: ...
    def quantile(self, probability: ArrayLike) -> _Array:
        """A list of probabilities adds a last axis."""
    def expected_shortfall(self, probability: ArrayLike, upper: bool = True) -> _Array:
        """The mean of the quantiles above, or below, each level."""
    def modes(self, count: int = 1) -> tuple[_Array, _Array]:
        """The highest modes and their log_prob, along the second axis. Places that no mode fills hold NaN."""
    def highest_density_region(self, level: float) -> list[list[tuple[float, float]]]:
        """Each row's intervals, from left to right."""
    def sample(self, draws: int = 1, seed: int = 0) -> _Array:
        """The draws lie along the second axis. One seed gives the same draws."""
    def marginal(self, coordinate: int) -> Distribution: ...
    def conditional(self, coordinates: Sequence[int], values: ArrayLike) -> Distribution:
        """The other targets, given that these, in ascending order, have the values."""
    def to_json(self) -> list[str]:
        """Each row as `mixden query` reads it."""

class Options:
    features: list[str]
    targets: list[str]
    family: str
    components: int
    hidden: list[int]
    epochs: int
    batch_size: int
    learning_rate: float
    ensemble: int
    validation_split: float | None
    validate_on_tail: bool
    trials: str
    categorical: list[str]
    seed: int
    def __init__(self) -> None: ...

class Estimator:
    def __init__(self, options: Options, log_dir: _Path | None) -> None: ...
    @staticmethod
    def load(path: _Path) -> Estimator: ...
    def save(self, path: _Path) -> None: ...
    def trained(self, x: _Columns, y: _Columns, more_epochs: int | None, threads: int) -> Estimator: ...
    def predict(self, x: _Columns) -> tuple[Distribution, list[str]]: ...
    def score(self, x: _Columns, y: _Columns) -> float: ...
    def options(self) -> Options: ...
    def warnings(self) -> list[str]: ...
    def history(self) -> dict[str, list[float]]: ...
