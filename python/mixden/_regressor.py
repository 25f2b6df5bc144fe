"""The estimator for targets of numbers."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from ._cells import as_array, read_column
from ._core import Column
from ._frames import Frame, is_frame, numbered
from ._results import heeded
from ._tabular import TabularModel

_Names: TypeAlias = str | Sequence[str] | None
_NameForEachTarget: TypeAlias = str | Sequence[str | None] | None
_Limits: TypeAlias = tuple[float | None, float | None]


class MixtureDensityRegressor(RegressorMixin, TabularModel):
    """A network that predicts a mixture distribution over one or several targets.

    It encodes its data and trains as `mixden fit` does. A parameter that is None is chosen from the data.

    Parameters
    ----------
    components : The number of components; "auto" seeks the fewest that serve.
    family : Such as "student_t" or "gamma", or a list with one for each target; "auto" compares more than None does.
    joint : How several targets depend on each other: "mixture", "autoregressive" or "flow".
    bounds : (low, high), with None for an open end, or a dict of those by the targets' names.
    trials : For the binomial family: a number, or the column that holds it.
    exposure : The column that the expected count or amount is proportional to.
    hidden : The widths of the hidden layers.
    ensemble : The number of networks; 1 answers soonest.
    epochs : If given, one run of this length takes the place of the trial fits that choose the regularisation.
    batch_size, learning_rate : For Adam.
    validation_split : The share of the rows that is held out.
    validate_on_tail : Whether the held-out rows are the last ones.
    conformal : A further share to hold out, and to calibrate conformal sets on.
    group : A column; rows with the same value in it stay together in every split.
    time : A column by which every split holds out the latest rows.
    features, ignore : The columns to predict from, or those to leave out.
    categorical : Columns whose numbers are codes. Those of texts or of a categorical type need not be named.
    missing : Values that mark a missing cell, such as -999.
    not_missing : Texts such as "NA" that are a category.
    weight, right_censored, left_censored, upper_bound : Columns of X, in place of those arguments of `fit`.
    options : Options of the C++ estimator by name, in place of parameters.
    log_dir : A folder for TensorBoard.
    checkpoint : A file that `fit` saves to after each epoch. If it holds an unfinished run, `fit` goes on from there.
    verbose : Whether to show the progress on standard error.
    threads : The most threads to train on; None is all cores. The result does not depend on it.
    random_state : A seed, or a RandomState to draw one from. None is the seed 0, so that fits repeat.

    Attributes
    ----------
    history_ : A dict of arrays, such as "loss", with a value for each epoch.
    n_features_in_, feature_names_in_ : As elsewhere in scikit-learn.
    """

    def __init__(
        self,
        components: int | Literal["auto"] | None = None,
        *,
        family: str | Sequence[str] | None = None,
        joint: str | None = None,
        bounds: _Limits | Mapping[str, _Limits] | Sequence[str] | None = None,
        trials: int | str | None = None,
        exposure: str | None = None,
        hidden: Sequence[int] | None = None,
        ensemble: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        validation_split: float | None = None,
        validate_on_tail: bool = False,
        conformal: float | None = None,
        group: str | None = None,
        time: str | None = None,
        features: _Names = None,
        ignore: _Names = None,
        categorical: _Names = None,
        missing: str | float | Sequence[str | float] | None = None,
        not_missing: _Names = None,
        weight: str | None = None,
        right_censored: _NameForEachTarget = None,
        left_censored: _NameForEachTarget = None,
        upper_bound: _NameForEachTarget = None,
        options: Mapping[str, Any] | None = None,
        log_dir: str | PathLike[str] | None = None,
        checkpoint: str | PathLike[str] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self._keep(locals())

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        right_censored: Any = None,
        left_censored: Any = None,
        upper_bound: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Trains a new model. If that fails or is interrupted, the estimator stays as it was.

        NaN in `y` is a missing target. `right_censored` is true where the real value is at least the recorded one, and
        `left_censored` where it is at most that. With `upper_bound`, the real value lies between `y` and the bound.
        Each of the three has the shape of `y`. Rows with the same value in `groups` stay together in every split.
        `X_val` and `y_val` take the place of a held-out share.
        """
        sides = _sides(sample_weight, right_censored, left_censored, upper_bound) | {"groups": groups}
        return heeded((self, self._train(X, y, sides, held_out=(X_val, y_val, sample_weight_val))))

    def partial_fit(
        self,
        X: Any,
        y: Any,
        epochs: int = 1,
        *,
        sample_weight: Any = None,
        right_censored: Any = None,
        left_censored: Any = None,
        upper_bound: Any = None,
    ) -> Self:
        """Trains on these rows for some epochs more. The first call fixes the network and the encoding."""
        sides = _sides(sample_weight, right_censored, left_censored, upper_bound)
        return heeded((self, self._train(X, y, sides, more_epochs=epochs)))

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's mean, which between modes may be an unlikely value. Classes among several targets get NaN."""
        means = self.predict_distribution(X).mean()
        if means.ndim == 2:
            means[:, [bool(self._estimator.classes(k)) for k in range(means.shape[1])]] = np.nan
        return means

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        right_censored: Any = None,
        left_censored: Any = None,
        upper_bound: Any = None,
    ) -> float:
        """The mean log-likelihood, so that a search compares whole distributions. scoring="r2" compares means."""
        estimator, table = self._observed(X, y, _sides(sample_weight, right_censored, left_censored, upper_bound))
        return estimator.score(table)

    def conformal_interval(self, X: Any, level: float = 0.9) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The low and high ends, each shaped as by `predict`. On average they hold at least `level` of new rows."""
        return heeded(self._calibrated().conformal_interval(self._features(X), level))

    def conformal_region(
        self, X: Any, level: float = 0.9, target: str | None = None
    ) -> list[list[tuple[float, float]]]:
        """Each row's intervals for one target, by default the first. They leave out the gaps between modes."""
        targets = self._calibrated().options()["targets"]
        if target is not None and target not in targets:
            raise ValueError(f'"{target}" is not a target; the model predicts {targets}')
        return heeded(self._estimator.conformal_region(self._features(X), level, targets.index(target or targets[0])))

    def _targets(self, y: Any) -> list[tuple[Any, Column]]:
        names: list[Any] = [getattr(y, "name", None)]
        if is_frame(y) or (not hasattr(y, "__arrow_c_stream__") and as_array(y).ndim > 1):
            frame = Frame(y, "y")
            names = frame.names or [""] * frame.width
            places = numbered("y", frame.width)
            columns = list(frame.read(places, places).values())
        else:
            columns = [read_column("y", y)]
        if len(columns) == 1 and np.isnan(columns[0].numbers()).all() and (word := columns[0].first_word()):
            raise ValueError(
                f'y holds no numbers, but texts such as "{word}"; use MixtureDensityClassifier for classes'
            )
        return [(name, _as_numbers(column)) for name, column in zip(names, columns, strict=True)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        # `score` is no R², so scikit-learn's threshold for that does not apply.
        tags.regressor_tags.poor_score = True
        return tags


def _sides(sample_weight: Any, right_censored: Any, left_censored: Any, upper_bound: Any) -> dict[str, Any]:
    return dict(locals())


def _as_numbers(column: Column) -> Column:
    """Booleans and categories of numbers would otherwise be classes."""
    return column if column.problem or column.first_word() else read_column("y", column.numbers())
