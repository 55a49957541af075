import numpy as np
import pytest
from dense_oracle import item_covariance

import dpmix


def test_the_default_is_the_design_of_the_thesis():
    truth = dpmix.simulate(seed=1)
    assert truth.values.shape == (120, 18, 4)
    assert len(truth.means) == 6
    assert (np.diff(np.bincount(truth.labels)) <= 0).all()
    np.testing.assert_array_equal(truth.values, dpmix.simulate(seed=1).values)


def test_values_have_the_models_mean_and_covariance():
    sds = 0.5, 0.7, 0.4
    truth = dpmix.simulate(
        100_000, 1, times=[0, 1, 5], n_replicates=2, curves=[[1, 2, 3]], sds=sds, seed=0
    )
    values = truth.values.reshape(-1, 6)
    np.testing.assert_allclose(values.mean(axis=0), [1, 1, 2, 2, 3, 3], atol=0.015)
    np.testing.assert_allclose(np.cov(values.T), item_covariance(np.ones((3, 2)), sds), atol=0.015)


def test_the_true_parameters_classify_despite_gaps():
    truth = dpmix.simulate(5000, 4, missing=0.2, seed=0)
    assert np.isnan(truth.values).mean() == pytest.approx(0.2, abs=0.01)
    assert np.mean(truth.classify() == truth.labels) > 0.98


@pytest.mark.parametrize(
    "setting",
    [
        {"n_items": 10**12},
        {"missing": "some"},
        {"n_clusters": 500},
        {"missing": 1},
        {"sds": [1, 2]},
        {"weights": -1},
        {"curves": 0},
    ],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(dpmix.InputError):
        dpmix.simulate(**setting)
