"""scikit-learn's own checks, and its pipelines, searches and metadata routing."""

import numpy as np
import pytest
import sklearn
from common import QUICK, TINY, X, Y
from numpy.testing import assert_array_equal
from sklearn.base import RegressorMixin, clone
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_regressors_train,
    parametrize_with_checks,
)

from mixden import MixtureDensityClassifier, MixtureDensityRegressor

# The checks' tables are tiny, and their targets a few whole numbers.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHORT = QUICK | {"epochs": 10, "learning_rate": 0.03, "batch_size": 32}
ESTIMATORS = [MixtureDensityRegressor(2, **TINY), MixtureDensityClassifier(**SHORT)]
NOISY = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"],
    "a weighted row and its copies fall into different random batches, as in scikit-learn's SGDRegressor",
)


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda estimator: NOISY)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=["regressor", "classifier"])
def test_names_of_columns_are_checked_as_in_scikit_learn(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


class ScoredByR2(MixtureDensityRegressor):
    score = RegressorMixin.score

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = False
        return tags


def test_the_means_reach_the_r2_that_scikit_learn_asks_for():
    check_regressors_train("ScoredByR2", ScoredByR2(2, **QUICK))


def test_weights_groups_and_censoring_are_routed_through_a_pipeline():
    generator = np.random.default_rng(0)
    scored = {"sample_weight": generator.uniform(0.5, 2, len(X)), "right_censored": generator.random(len(X)) < 0.3}
    fitted = scored | {"groups": np.arange(len(X)) // 20}
    regressor = MixtureDensityRegressor(2, **TINY)
    with sklearn.config_context(enable_metadata_routing=True):
        asking = clone(regressor).set_fit_request(**dict.fromkeys(fitted, True))
        asking.set_score_request(**dict.fromkeys(scored, True))
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), asking)
        routed = cross_validate(pipeline, X, Y, cv=GroupKFold(2), params=fitted, error_score="raise")["test_score"]

    def by_hand(kept, held):
        scaler = StandardScaler().fit(X[kept])
        regressor.fit(scaler.transform(X[kept]), Y[kept], **{name: each[kept] for name, each in fitted.items()})
        return regressor.score(
            scaler.transform(X[held]), Y[held], **{name: each[held] for name, each in scored.items()}
        )

    assert_array_equal(routed, [by_hand(*fold) for fold in GroupKFold(2).split(X, Y, fitted["groups"])])


def test_a_classifier_gets_weights_under_an_alias():
    # The second class is the rarer one, but has most of the weight.
    labels = np.arange(len(X)) % 4 == 0
    with sklearn.config_context(enable_metadata_routing=True):
        classifier = MixtureDensityClassifier(**SHORT).set_fit_request(sample_weight="cost")
        classifier.set_score_request(sample_weight=False)
        scores = cross_validate(classifier, X, labels, cv=KFold(2), params={"cost": 1 + 30 * labels})["test_score"]
    assert_array_equal(scores, [0.25, 0.25])
