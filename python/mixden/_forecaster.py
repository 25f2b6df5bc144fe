"""The estimator for series in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np

from . import _core
from ._cells import blank_column, is_from
from ._frames import Frame, Table, frame_like, is_frame
from ._keys import series_like, times_like
from ._options import as_list, seed_of, translated
from ._results import Report, Result, heeded
from ._saving import SavedModel


@dataclass(frozen=True)
class Backtest(Report):
    """Scores, a page with fan charts, and the `forecasts` beside the observed values."""

    forecasts: Any = field(repr=False)


class MixtureDensityForecaster(SavedModel):
    """One network for many series, which predicts the next steps of each from its past, as `mixden fit --horizon` does.

    Its data are a long frame, with a row for each series and time, in any order.

    Parameters
    ----------
    target : The column of numbers to forecast.
    time : The column of dates or whole numbers. It may be a level of a pandas index, and so may `series`.
    series : The column that tells the series apart; None for a single one.
    horizon : How many steps ahead.
    season : The steps in a season; 1 means none, and None finds it.
    known : The columns that are known ahead, such as a price. Of all others a forecast sees only the past.

    The others are as for `MixtureDensityRegressor`.

    Attributes
    ----------
    history_ : A dict of arrays, such as "loss", with a value for each epoch.
    """

    _core_class = _core.Forecaster
    _estimator: _core.Forecaster

    def __init__(
        self,
        target: str | None = None,
        *,
        time: str | None = None,
        series: str | None = None,
        horizon: int | None = None,
        season: int | None = None,
        known: str | Sequence[str] | None = None,
        features: str | Sequence[str] | None = None,
        ignore: str | Sequence[str] | None = None,
        categorical: str | Sequence[str] | None = None,
        missing: str | float | Sequence[str | float] | None = None,
        not_missing: str | Sequence[str] | None = None,
        hidden: Sequence[int] | None = None,
        ensemble: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        log_dir: str | PathLike[str] | None = None,
        checkpoint: str | PathLike[str] | None = None,
        verbose: bool = False,
        threads: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: None = None) -> Self:
        """Trains a new model. If that fails or is interrupted, the forecaster stays as it was."""
        if y is not None:
            raise ValueError("a forecaster takes no y; its values are the column of X that target names")
        start = self._unfitted()
        trained, notes = start.trained(_Rows(X, start.options()).table, self._run())
        self._adopt(trained)
        return heeded((self, notes))

    def forecast(
        self,
        X: Any,
        *,
        quantiles: Sequence[float] | float = (0.05, 0.5, 0.95),
        intervals: Sequence[float] | float = (),
        horizon: int | None = None,
        paths: int = 0,
        total: bool = False,
        seed: int = 0,
    ) -> Any:
        """The steps that follow each series of X, as `mixden forecast` writes them, in a frame of X's kind.

        With `known` columns, X also has the rows ahead, in which the target is missing. `paths` gives so many draws of
        each series' whole future, in place of means and quantiles. `total` is for the sum over the horizon.
        """
        rows = _Rows(X, self._fitted().options())
        levels = {"quantiles": as_list(quantiles), "intervals": as_list(intervals)}
        asked = levels | {"horizon": horizon or 0, "paths": paths, "total": total, "seed": seed}
        return rows.framed(heeded(self._estimator.forecast(rows.table, asked)), counters=1 if paths else 0)

    def backtest(self, X: Any, *, windows: int | None = None, title: str = "") -> Backtest:
        """Forecasts the last horizons of X with a new fit to the earlier rows. The forecaster stays as it is."""
        start = self._unfitted()
        rows = _Rows(X, start.options())
        scores, page, forecasts = heeded(start.backtest(rows.table, windows or 0, title, self._run()))
        return Backtest(Result(*scores), page, rows.framed(forecasts, counters=2))

    def summary(self) -> str:
        """The step and the seasons that were found, and how each column is used."""
        return "\n".join(self._fitted().describe_columns())

    def _unfitted(self) -> _core.Forecaster:
        given = {name: translated(name, value, []) for name, value in self.get_params().items() if value is not None}
        if absent := [name for name in ("target", "time", "horizon") if name not in given]:
            raise ValueError(f"a forecaster needs the parameter(s) {absent}")
        return _core.Forecaster(given | {"seed": seed_of(self.random_state) or 0})

    @classmethod
    def _of(cls, forecaster: _core.Forecaster) -> Self:
        """Wraps a forecaster that was loaded from a file."""
        options = forecaster.options()
        model = cls(random_state=options.pop("seed"), **{name: value for name, value in options.items() if value})
        model._adopt(forecaster)
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        return tags


class _Rows:
    """A frame of series: as a table for the library, and as the pattern for the results."""

    def __init__(self, X: Any, options: dict[str, Any]) -> None:
        self._series, self._time = options["series"], options["time"]
        if is_from("pandas", X, "DataFrame"):
            levels = [name for name in (self._series, self._time) if name in X.index.names and name not in X]
            X = X.reset_index(levels) if levels else X
        if not is_frame(X) or (frame := Frame(X)).names is None:
            raise TypeError("a forecaster takes a data frame whose columns have names")
        if absent := [name for name in (self._series, self._time) if name and name not in frame.names]:
            raise ValueError(f'X has no column "{absent[0]}"; its columns are {frame.names}')
        self._frame = X
        needed = (self._series, self._time, *options["known"])
        ignored = [name for name in options["ignore"] if name in frame.names and name not in needed]
        self.table: Table = frame.read(name for name in frame.names if name not in ignored)
        # An ignored column may be of any type, so it is not read. The library still checks that its name exists.
        self.table |= dict.fromkeys(ignored, blank_column(len(self.table[self._time])))

    def framed(self, columns: dict[str, Any], counters: int) -> Any:
        """The library's result in the caller's kind of frame. The `counters` columns after the time become integers."""
        names = list(columns)
        columns |= {name: columns[name].astype(np.int64) for name in names[names.index(self._time) + 1 :][:counters]}
        # A stream has been used up, so its types are no longer known.
        if hasattr(self._frame, "__getitem__"):
            columns[self._time] = times_like(self._frame[self._time], columns[self._time])
            if self._series:
                series = self._frame[self._series]
                columns[self._series] = series_like(series, self.table[self._series], columns[self._series])
        return frame_like(self._frame, columns)
