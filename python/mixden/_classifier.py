"""The estimator for a target of classes."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_consistent_length

from . import _core
from ._labels import Labels, classes_from, matched
from ._results import heeded
from ._tabular import TabularModel


class MixtureDensityClassifier(ClassifierMixin, TabularModel):
    """A network that predicts the probability of each class, as `mixden fit` trains it for a target of classes.

    The parameters are those of `MixtureDensityRegressor` that apply to classes. A label may be of any type that can be
    sorted; None, NaN and "" are missing ones.

    Attributes
    ----------
    classes_ : The sorted labels.
    history_ : A dict of arrays, such as "loss", with a value for each epoch.
    n_features_in_, feature_names_in_ : As elsewhere in scikit-learn.
    """

    classes_: NDArray[Any]
    # The library's text for each of the classes.
    _texts: list[str]

    def __init__(
        self,
        *,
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
        features: str | Sequence[str] | None = None,
        ignore: str | Sequence[str] | None = None,
        categorical: str | Sequence[str] | None = None,
        missing: str | float | Sequence[str | float] | None = None,
        not_missing: str | Sequence[str] | None = None,
        weight: str | None = None,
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
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Trains a new model, as `MixtureDensityRegressor.fit` does."""
        labels, held_out = self._labels(y), None if y_val is None else self._labels(y_val)
        sides = {"sample_weight": sample_weight, "groups": groups}
        notes = self._train(X, labels, sides, held_out=(X_val, held_out, sample_weight_val))
        self._name_classes(labels.classes if held_out is None else np.union1d(labels.classes, held_out.classes))
        return heeded((self, notes))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, *, epochs: int = 1, sample_weight: Any = None) -> Self:
        """Trains on for some epochs more. The first call fixes the network, the encoding and the classes.

        Those are `classes`, or else the labels of these rows.
        """
        labels, stated = self._labels(y), None if classes is None else self._labels(classes)
        is_first = not self.__sklearn_is_fitted__()
        if stated and not is_first and stated.classes.tolist() != self.classes_.tolist():
            raise ValueError(f"classes are {stated.classes.tolist()}, but the model has {self.classes_.tolist()}")
        if stated and (others := set(labels.classes.tolist()) - set(stated.classes.tolist())):
            raise ValueError(f"y holds {sorted(others)}, which are not among the classes")
        sides = {"sample_weight": sample_weight}
        notes = self._train(X, labels, sides, more_epochs=epochs, classes=stated.column() if stated else None)
        if is_first:
            self._name_classes((stated or labels).classes)
        return heeded((self, notes))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        columns = heeded(self._fitted().predict_table(self._features(X), {}))
        target = self._estimator.options()["targets"][0]
        return np.column_stack([columns[f"{target}_p_{text}"] for text in self._texts])

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label. scoring="neg_log_loss" compares the probabilities."""
        likeliest, labels = self.predict_proba(X).argmax(axis=1), self._labels(y)
        check_consistent_length(likeliest, labels.codes, sample_weight)
        places = {label: k for k, label in enumerate(labels.classes.tolist())}
        if not places.keys() & set(self.classes_.tolist()):
            raise ValueError(f"y holds none of the model's classes, {self.classes_.tolist()}")
        predicted = np.array([places.get(label, -1) for label in self.classes_.tolist()])[likeliest]
        rows = labels.codes >= 0
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(accuracy_score(labels.codes[rows], predicted[rows], sample_weight=weights))

    def conformal_set(self, X: Any, level: float = 0.9) -> list[list[Any]]:
        """Each row's classes, the likeliest first. On average they hold the label of at least `level` of new rows."""
        *_, sets = heeded(self._calibrated().predict_table(self._features(X), {"intervals": [level]})).values()
        labels = dict(zip(self._texts, self.classes_.tolist(), strict=True))
        return [[labels[text] for text in row] for row in sets]

    def _labels(self, y: Any) -> Labels:
        labels = y if isinstance(y, Labels) else Labels(self._required(y))
        labels.refuse_continuous()
        return labels

    def _targets(self, y: Any) -> list[tuple[Any, _core.Column]]:
        labels = self._labels(y)
        return [(labels.name, labels.column())]

    def _name_classes(self, classes: NDArray[Any]) -> None:
        self.classes_, self._texts = matched(classes, self._estimator.classes(0))

    @classmethod
    def _of(cls, estimator: _core.Estimator) -> Self:
        model = super()._of(estimator)
        # A classifier's target is always categorical, so the parameter names only features.
        model.categorical = [
            name for name in model.categorical or [] if name in estimator.options()["features"]
        ] or None
        model._name_classes(classes_from(estimator.classes(0)))
        return model
