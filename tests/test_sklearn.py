import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import estimator_checks

import dpmix
from dpmix.labels import adjusted_rand_index
from dpmix.sklearn import SequenceClusterer, TimeCourseClusterer

TRUTH = dpmix.simulate(150, 3, missing=0.05, seed=1)
FLAT = TRUTH.values.reshape(150, -1)


def families():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=240)
    letters = rng.integers(4, size=(3, 20))[labels]
    letters = np.where(
        rng.random(letters.shape) < 0.2, rng.integers(4, size=letters.shape), letters
    )
    return ["".join(row) for row in np.array(list("ACGT"))[letters]], labels


SEQUENCES, FAMILIES = families()


@estimator_checks.parametrize_with_checks(
    [TimeCourseClusterer(sweeps=120, chains=2), TimeCourseClusterer(method="em")]
)
def test_time_courses_pass_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    ["no_attributes_set_in_init", "parameters_default_constructible", "get_params_invariance",
     "set_params", "estimator_cloneable", "estimator_repr", "valid_tag_types", "mixin_order"],
)  # fmt: skip
def test_sequences_pass_the_checks_that_need_no_numbers(check):
    getattr(estimator_checks, f"check_{check}")("SequenceClusterer", SequenceClusterer())


def test_the_estimator_gives_the_models_result():
    estimator = TimeCourseClusterer(times=TRUTH.times, n_replicates=4, sweeps=200, random_state=3)
    result = dpmix.TimeCourseMixture().fit(TRUTH.values, TRUTH.times, sweeps=200, seed=3)
    for values in FLAT, TRUTH.values:
        np.testing.assert_array_equal(estimator.fit(values).probabilities_, result.probabilities)


@pytest.mark.parametrize(
    ("first_step", "estimator", "items", "labels"),
    [
        (StandardScaler(), TimeCourseClusterer(n_replicates=4, sweeps=200), FLAT, TRUTH.labels),
        (FunctionTransformer(), SequenceClusterer(), pd.DataFrame({"s": SEQUENCES}), FAMILIES),
    ],
)
def test_pipelines_clone_and_pickle(first_step, estimator, items, labels):
    pipeline = clone(make_pipeline(first_step, estimator.set_params(random_state=0))).fit(items)
    assert adjusted_rand_index(pickle.loads(pickle.dumps(pipeline)).predict(items), labels) > 0.95


@pytest.mark.parametrize(
    ("estimator", "items"),
    [(TimeCourseClusterer(method="em", n_replicates=4), FLAT), (SequenceClusterer(), SEQUENCES)],
)
def test_a_grid_search_finds_the_number_of_clusters(estimator, items):
    search = GridSearchCV(estimator.set_params(random_state=0), {"n_clusters": [1, 2, 3]}, cv=3)
    assert search.fit(items).best_params_ == {"n_clusters": 3}
