"""What every model of the package shares: a fitted part in C++, which goes into files and pickles."""

import inspect
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core


class SavedModel(BaseEstimator):
    _core_class: ClassVar[Any]
    # Absent until a fit. Pickles know it by this name.
    _estimator: Any

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a file that `mixden.load`, the mixden tool and the C++ library open."""
        self._fitted().save(path)

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Stores a constructor's arguments as they are, as scikit-learn asks."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self._estimator

    def _adopt(self, estimator: Any) -> None:
        self._estimator = estimator
        self.history_ = {name: np.array(values) for name, values in estimator.history().items()}

    def _run(self, saves_checkpoints: bool = True) -> _core.Run:
        return _core.Run(
            self.threads or 0, bool(self.verbose), self.log_dir, self.checkpoint if saves_checkpoints else None
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_estimator")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_estimator" in state:
            with tempfile.TemporaryDirectory() as folder:
                self._estimator.save(file := Path(folder, "model.h5"))
                state["_estimator"] = file.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of an earlier release lacks the parameters that came later.
        parameters = inspect.signature(type(self)).parameters.values()
        state = {each.name: each.default for each in parameters if each.default is not each.empty} | state
        if "_estimator" in state:
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, "model.h5")).write_bytes(state["_estimator"])
                state["_estimator"] = self._core_class.load(file)
        super().__setstate__(state)
