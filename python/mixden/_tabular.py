"""What the regressor and the classifier share."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._cells import blank_column, read_column
from ._features import choose_features, columns_used, read_features, remember_columns
from ._frames import Frame, Table, frame_like, numbered
from ._options import as_list, options_of, parameters_of
from ._results import Report, Result, heeded, warn
from ._saving import SavedModel
from ._sides import WEIGHT_PLACEHOLDER, censoring_names, joined, side_names, sides_of

_LEVELS = (0.5, 0.8, 0.9, 0.95)


def _target_names(given: list[Any], taken: list[str]) -> list[str]:
    """y's own names if they are distinct texts that X lacks, and otherwise names such as y, or y0 and y1."""
    if all(isinstance(name, str) and name for name in given) and len(set(given) - set(taken)) == len(given):
        return given
    prefix = "y"
    while set(names := [prefix] if len(given) == 1 else numbered(prefix, len(given))) & set(taken):
        prefix += "y"
    return names


class TabularModel(SavedModel):
    """Where a call takes `**sides`, they are those of `fit`: `sample_weight`, `groups` and the censoring."""

    _core_class = _core.Estimator
    _estimator: _core.Estimator
    # Whether it came from a file, and so takes columns by name, in any order.
    _is_loaded = False

    def predict_distribution(self, X: Any) -> _core.Distribution:
        """Each row's whole distribution, in the targets' own units."""
        return heeded(self._fitted().predict(self._features(X)))

    def predict_table(
        self,
        X: Any,
        y: Any = None,
        *,
        quantiles: Sequence[float] | float = (0.05, 0.5, 0.95),
        intervals: Sequence[float] | float = (),
        regions: Sequence[float] | float = (),
        modes: int = 0,
        above: Sequence[float] | float = (),
        shortfall: Sequence[float] | float = (),
        uncertainty: bool = False,
    ) -> Any:
        """The columns of `mixden predict`, in a frame of X's kind, or else in a dict. With `y`, also `log_prob`."""
        lists = {"quantiles": quantiles, "intervals": intervals, "regions": regions, "above": above}
        options = {name: as_list(value) for name, value in (lists | {"shortfall": shortfall}).items()}
        options |= {"modes": modes, "uncertainty": uncertainty, "log_prob": y is not None}
        estimator, table = self._with_or_without_targets(X, y, {})
        return frame_like(X, heeded(estimator.predict_table(table, options)), keeps_index=True)

    def sample_table(self, X: Any, draws: int = 1, seed: int = 0) -> Any:
        """The columns of `mixden sample`: the row's position in X, the number of the draw, and the targets."""
        if draws < 1:
            raise ValueError(f"draws is {draws}; it must be positive")
        columns = heeded(self._fitted().sample_table(self._features(X), draws, seed))
        return frame_like(X, columns | {name: np.asarray(columns[name], np.int64) for name in ("row", "draw")})

    def log_prob(self, X: Any, y: Any, **sides: Any) -> NDArray[np.float64]:
        """The log-likelihood of what each row observed. It is 0 for a row without any target."""
        estimator, table = self._observed(X, y, sides)
        return estimator.log_prob(table)

    def evaluate(self, X: Any, y: Any, *, levels: Sequence[float] = _LEVELS, seed: int = 0, **sides: Any) -> Result:
        """The scores of `mixden evaluate`, with the central intervals of these levels."""
        estimator, table = self._observed(X, y, sides)
        return Result(*heeded(estimator.evaluate(table, as_list(levels), seed)))

    def report(
        self, X: Any, y: Any, *, title: str = "", levels: Sequence[float] = _LEVELS, seed: int = 0, **sides: Any
    ) -> Report:
        """As `evaluate`, with a page of plots."""
        estimator, table = self._observed(X, y, sides)
        scores, page = heeded(estimator.report(table, as_list(levels), seed, title))
        return Report(Result(*scores), page)

    def explain(
        self,
        X: Any,
        y: Any = None,
        *,
        row: int | None = None,
        target: str | None = None,
        quantile: float = 0.99,
        seed: int = 0,
        **sides: Any,
    ) -> Result:
        """What drives the centre, the spread and a tail of the predictions, as `mixden explain` gives it.

        With `y`, the features also get scores. With `row`, a position in `X`, the result has contributions that add up
        to the prediction for that row.
        """
        if row is not None and row < 0:
            raise ValueError(f"row is {row}; it must be at least 0")
        estimator, table = self._with_or_without_targets(X, y, sides)
        return Result(*heeded(estimator.explain(table, row, target or "", quantile, seed)))

    def cross_validate(
        self, X: Any, y: Any, *, folds: int = 5, levels: Sequence[float] = _LEVELS, **sides: Any
    ) -> Result:
        """The scores of `mixden cross-validate`, for a new fit on each fold. The model stays as it is."""
        estimator, table = self._unfitted(Frame(X), y, sides)
        return Result(*heeded(estimator.cross_validate(table, folds, as_list(levels), self._run())))

    def calibrate(self, X: Any, y: Any) -> Self:
        """Prepares conformal sets, from rows that the model was not trained on. Further training undoes it."""
        table = self._with_targets(X, y)
        self._estimator = self._estimator.calibrated(table)
        return self

    def export_onnx(self, path: str | PathLike[str], moments: bool = True) -> None:
        """Writes the file of `mixden export`. Without `moments` it gives only the distribution's parameters."""
        _core.export_onnx(self._fitted(), path, moments)

    def chosen(self) -> dict[str, Any]:
        """The family, the number of components and the other settings that the fit settled on."""
        return self._fitted().chosen()

    def summary(self) -> str:
        """How each column was understood, which settings were compared, and the model."""
        return "\n".join([*self._fitted().describe_columns(), "", self._estimator.summary()])

    def _targets(self, y: Any) -> list[tuple[Any, _core.Column]]:
        """Each target's name, which need not be a text, and its cells."""
        raise NotImplementedError

    def _fitted(self) -> _core.Estimator:
        super()._fitted()
        return self._estimator

    def _calibrated(self) -> _core.Estimator:
        if not self._fitted().is_calibrated():
            raise ValueError("the model is not calibrated; fit it with conformal=0.2, or call calibrate on new rows")
        return self._estimator

    def _features(self, X: Any) -> Table:
        return read_features(self, X, with_sides=False)

    def _required(self, y: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return y

    def _target_table(self, y: Any, names: list[str]) -> Table:
        given = self._targets(self._required(y))
        if len(given) != len(names):
            raise ValueError(f"y has {len(given)} column(s), but the model predicts {names}")
        if {name for name, _ in given} == set(names):
            return dict(given)
        return {name: column for name, (_, column) in zip(names, given, strict=True)}

    def _with_targets(self, X: Any, y: Any) -> Table:
        names = self._fitted().options()["targets"]
        return read_features(self, X, with_sides=True) | self._target_table(y, names)

    def _observed(self, X: Any, y: Any, arguments: Mapping[str, Any]) -> tuple[_core.Estimator, Table]:
        """The fitted estimator, set to read this call's weights and censoring, and the rows with their targets."""
        table, options = self._with_targets(X, y), self._estimator.options()
        sides, columns = joined(options, arguments)
        table |= columns
        if (flags := censoring_names(options)) and not any(name in table for name in censoring_names(sides)):
            warn(f"the model was fitted with the censoring {flags}; without it, no target counts as censored")
        return self._estimator if sides == sides_of(options) else self._estimator.with_side_columns(**sides), table

    def _with_or_without_targets(self, X: Any, y: Any, sides: Mapping[str, Any]) -> tuple[_core.Estimator, Table]:
        if y is None and sides:
            raise ValueError(f"{sorted(sides)} need y")
        return (self._fitted(), self._features(X)) if y is None else self._observed(X, y, sides)

    def _unfitted(self, frame: Frame, y: Any, arguments: Mapping[str, Any]) -> tuple[_core.Estimator, Table]:
        """A new estimator with these parameters, and its rows."""
        names, given = frame.names or numbered("x", frame.width), self._targets(self._required(y))
        targets = _target_names([name for name, _ in given], names)
        options = options_of(self.get_params(), targets)
        options["features"] = choose_features(options, names)
        table = frame.read(columns_used(options), names)
        sides, columns = joined(options, arguments)
        table |= {name: column for name, (_, column) in zip(targets, given, strict=True)} | columns
        return _core.Estimator(options | sides), table

    def _validation(self, options: Mapping[str, Any], frame: Frame, X: Any, y: Any, weights: Any) -> Table | None:
        """The rows of `X_val`, for an estimator with these options that is fitted to `frame`."""
        if X is None and y is None and weights is None:
            return None
        if X is None or y is None:
            raise ValueError("give both X_val and y_val, or neither")
        rows, names = Frame(X, "X_val"), frame.names or numbered("x", frame.width)
        is_named = bool(rows.names and frame.names)
        if not is_named and rows.width != frame.width:
            raise ValueError(f"X_val has {rows.width} column(s), but X has {frame.width}")
        table = rows.read(columns_used(options), None if is_named else names)
        table |= self._target_table(y, options["targets"])
        if options["weight"] == WEIGHT_PLACEHOLDER:
            ones = np.ones(len(table[options["targets"][0]]))
            table[WEIGHT_PLACEHOLDER] = read_column("sample_weight_val", ones if weights is None else weights)
        elif weights is not None:
            raise ValueError("sample_weight_val needs sample_weight")
        if absent := [name for name in side_names(options) if name not in table]:
            raise ValueError(f"X_val lacks {absent}; with it, groups and censoring must be columns of X and of X_val")
        return table

    def _train(
        self,
        X: Any,
        y: Any,
        sides: Mapping[str, Any],
        *,
        more_epochs: int | None = None,
        held_out: tuple[Any, Any, Any] = (None, None, None),
        classes: _core.Column | None = None,
    ) -> list[str]:
        """Changes nothing unless it succeeds. Gives the notes of the fit. A new model also gets the `classes`."""
        run = self._run(saves_checkpoints=more_epochs is None)
        if more_epochs is not None and self.__sklearn_is_fitted__():
            start, table = self._observed(X, y, sides)
            trained, notes = start.trained(table, None, more_epochs, run)
        else:
            start, table = self._unfitted(frame := Frame(X), y, sides)
            validation = self._validation(start.options(), frame, *held_out)
            if classes is not None:
                # The model learns of classes that these rows lack from a table with one blank row for each.
                blanks = dict.fromkeys(table, blank_column(len(classes)))
                ones = dict.fromkeys(side_names(start.options()), read_column("", np.ones(len(classes))))
                start = start.untrained(
                    table, blanks | ones | {start.options()["targets"][0]: classes}, more_epochs or 1
                )
            trained, notes = start.trained(table, validation, more_epochs, run)
            remember_columns(self, frame.names, frame.width)
            self._is_loaded = False
        self._adopt(trained)
        return notes

    @classmethod
    def _of(cls, estimator: _core.Estimator) -> Self:
        """Wraps an estimator that was loaded from a file."""
        options = estimator.options()
        model = cls(**parameters_of(options, cls._get_param_names()))
        model._adopt(estimator)
        model._is_loaded = True
        features = options["features"]
        remember_columns(model, None if features == numbered("x", len(features)) else features, len(features))
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
