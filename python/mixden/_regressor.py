"""Adapts the C++ estimator to scikit-learn's conventions."""

import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core

# The options whose columns of X are no features, since they would give the target away or are not wanted.
_BESIDE_THE_FEATURES = ("ignore", "weight", "right_censored", "left_censored", "upper_bound", "group")
# How C++ spells components="auto".
_AUTO_COMPONENTS = 0
# The library encodes texts and missing cells itself.
_AS_THEY_ARE = {"dtype": None, "ensure_all_finite": "allow-nan"}

_Columns = list[NDArray[np.float64] | list[str]]


def _columns(table: NDArray[Any]) -> _Columns:
    return [
        ["" if cell is None else str(cell) for cell in column]
        if column.dtype.kind in "OU" and any(isinstance(cell, str) for cell in column)
        else column.astype(np.float64)
        for column in table.T
    ]


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{k}" for k in range(count)]


def _target_names(y: object, count: int, features: list[str]) -> list[str]:
    """Those of a pandas object, if they can serve as columns beside the features."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    if all(isinstance(name, str) and name for name in names) and len(set(names) - set(features)) == count:
        return names
    prefix = "y"
    while set(names := [prefix] if count == 1 else _numbered(prefix, count)) & set(features):
        prefix += "y"
    return names


class MixtureDensityRegressor(RegressorMixin, BaseEstimator):
    """A network that predicts a mixture distribution over one or several targets.

    It standardises its data and trains as `mixden fit` does. A parameter that is None is chosen from the data.

    Parameters
    ----------
    components : The number of components; "auto" compares several.
    family : The components' family, such as "student_t" or "gamma"; None suits it to the targets.
    hidden : The widths of the hidden layers.
    epochs : If given, one run of this length takes the place of the trial fits that choose the regularisation.
    batch_size, learning_rate : For Adam.
    ensemble : The number of networks; 1 answers soonest.
    validation_split : The share of the rows that is held out.
    validate_on_tail : Whether those are the last rows, as a time series needs.
    trials : For the binomial family: a number, or the name of the feature that holds it.
    categorical : The names of features whose numbers are codes. Columns of text need not be named.
    options : Other options of the C++ estimator by name, such as {"not_missing": ["NA"]}.
    log_dir : A folder for TensorBoard.
    threads : The most threads to train on; None is all cores. The result does not depend on it.
    random_state : A seed, or a RandomState to draw one from. None is the seed 0, so that fits repeat.

    Attributes
    ----------
    history_ : Each series, such as "loss", with a value for each epoch.
    n_features_in_, feature_names_in_ : As elsewhere in scikit-learn.
    """

    _is_loaded: bool

    def __init__(
        self,
        components: int | Literal["auto"] | None = None,
        *,
        family: str | None = None,
        hidden: Sequence[int] | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        ensemble: int | None = None,
        validation_split: float | None = None,
        validate_on_tail: bool = False,
        trials: int | str | None = None,
        categorical: Sequence[str] | None = None,
        options: Mapping[str, Any] | None = None,
        log_dir: str | PathLike[str] | None = None,
        threads: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.components = components
        self.family = family
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.ensemble = ensemble
        self.validation_split = validation_split
        self.validate_on_tail = validate_on_tail
        self.trials = trials
        self.categorical = categorical
        self.options = options
        self.log_dir = log_dir
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains a new model. If that fails or is interrupted, the estimator stays as it was."""
        return self._train(X, y, None)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, epochs: int = 1) -> Self:
        """Trains on these rows for some epochs more. The first call fixes the network and the standardisation."""
        return self._train(X, y, epochs)

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each row's mean. Where the distribution has several modes, it may be an unlikely value."""
        return self.predict_distribution(X).mean()

    def predict_distribution(self, X: ArrayLike) -> _core.Distribution:
        """Each row's whole distribution, in the targets' own units."""
        check_is_fitted(self)
        x = validate_data(self, self._in_order(X), reset=False, **_AS_THEY_ARE)
        distribution, notices = self._estimator.predict((self._names(), _columns(x)))
        for message in notices:
            warnings.warn(message, stacklevel=2)
        return distribution

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean log-likelihood, so that a search compares whole distributions. scoring="r2" compares means."""
        check_is_fitted(self)
        return self._estimator.score(*self._validate(X, y, reset=False))

    def explain(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        row: int | None = None,
        target: str | None = None,
        quantile: float = 0.99,
        seed: int = 0,
    ) -> dict[str, Any]:
        """What drives the centre, the spread and a tail of the predictions, as `mixden explain --json` gives it.

        With `y`, the features also get scores. With `row`, a position in `X`, the result has contributions that add up
        to the prediction for that row.
        """
        check_is_fitted(self)
        if row is not None and row < 0:
            raise ValueError(f"row is {row}; it must be at least 0")
        if y is None:
            cells = validate_data(self, self._in_order(X), reset=False, **_AS_THEY_ARE)
            x, targets = (self._names(), _columns(cells)), None
        else:
            x, targets = self._validate(X, y, reset=False)
        text, notices = self._estimator.explain(x, targets, row, target or "", quantile, seed)
        for message in notices:
            warnings.warn(message, stacklevel=2)
        return dict(json.loads(text))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a file that `load`, the mixden tool and the C++ library open."""
        check_is_fitted(self)
        self._estimator.save(path)

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", _numbered("x", self.n_features_in_)))

    def _in_order(self, X: Any) -> Any:
        """A model from a file goes by names, since its user may not know in which order the tool put them."""
        if not getattr(self, "_is_loaded", False):
            return X
        if not hasattr(X, "columns") and not self._estimator.has_known_order():
            raise ValueError(f"this model takes its columns by name; give it a DataFrame with {self._names()}")
        return X[self._names()] if set(self._names()) <= set(getattr(X, "columns", [])) else X

    def _validate(self, X: ArrayLike, y: ArrayLike, reset: bool) -> tuple[tuple[list[str], _Columns], _Columns]:
        X = X if reset else self._in_order(X)
        x, targets = validate_data(self, X, y, reset=reset, multi_output=True, y_numeric=True, **_AS_THEY_ARE)
        return (self._names(), _columns(x)), _columns(targets.reshape(len(x), -1).astype(np.float64))

    def _named_options(self) -> dict[str, Any]:
        """The parameters that are options of the same name in C++. None leaves one at its default."""
        return {name: value for name, value in self.get_params().items() if name in _core.default_options()}

    def _options(self, y: object, count: int) -> dict[str, Any]:
        values = self._named_options()
        given = [(self.options or {}).get(name) or [] for name in _BESIDE_THE_FEATURES]
        aside = {name for names in given for name in np.atleast_1d(names).tolist() if isinstance(name, str)}
        if unknown := sorted(aside - {*self._names(), "none"}):
            raise ValueError(f"options name {unknown}, but X has the columns {self._names()}")
        values["features"] = [name for name in self._names() if name not in aside]
        values["targets"] = _target_names(y, count, self._names())
        if self.components == _AUTO_COMPONENTS:
            raise ValueError('components cannot be 0; "auto" compares several numbers')
        if self.components == "auto":
            values["components"] = _AUTO_COMPONENTS
        if isinstance(self.trials, Integral):
            values["trials"] = str(self.trials)
        is_seed = self.random_state is None or isinstance(self.random_state, Integral)
        values["seed"] = self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        if twice := sorted(values.keys() & (self.options or {}).keys()):
            raise ValueError(f"options cannot hold {twice}, which the parameters and the data give")
        return {name: value for name, value in (values | dict(self.options or {})).items() if value is not None}

    def _train(self, X: ArrayLike, y: ArrayLike, more_epochs: int | None) -> Self:
        afresh = more_epochs is None or not self.__sklearn_is_fitted__()
        before = vars(self).copy()
        try:
            x, targets = self._validate(X, y, reset=afresh)
            start = _core.Estimator(self._options(y, len(targets))) if afresh else self._estimator
            self._adopt(start.trained(x, targets, more_epochs, self.threads or 0, self.log_dir))
        except BaseException:
            self.__dict__ = before
            raise
        for message in self._estimator.warnings():
            warnings.warn(message, stacklevel=3)
        return self

    def _adopt(self, estimator: _core.Estimator) -> None:
        self._estimator: _core.Estimator = estimator
        self.history_ = {name: np.array(values) for name, values in estimator.history().items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_estimator")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_estimator" in state:
            with tempfile.TemporaryDirectory() as folder:
                self._estimator.save(file := Path(folder, "model.h5"))
                state["_estimator"] = file.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_estimator" in state:
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, "model.h5")).write_bytes(state["_estimator"])
                state = state | {"_estimator": _core.Estimator.load(file)}
        super().__setstate__(state)


def load(path: str | PathLike[str]) -> MixtureDensityRegressor:
    """Opens a file from `save`, `mixden fit` or `mixden import`, ready to predict and to train on."""
    estimator = _core.Estimator.load(path)
    options, defaults = estimator.options(), _core.default_options()
    named = MixtureDensityRegressor()._named_options()
    chosen = {name: options[name] for name in named if options[name] != defaults[name]}
    if options["components"] == _AUTO_COMPONENTS:
        chosen["components"] = "auto"
    if options["trials"].isdecimal():
        chosen["trials"] = int(options["trials"])
    marks = {name: options[name] for name in ("missing", "not_missing") if options[name]}
    regressor = MixtureDensityRegressor(**chosen, options=marks or None, random_state=options["seed"])
    regressor._adopt(estimator)
    regressor._is_loaded = True
    features = options["features"]
    regressor.n_features_in_ = len(features)
    if features != _numbered("x", len(features)):
        regressor.feature_names_in_ = np.array(features, dtype=object)
    return regressor
