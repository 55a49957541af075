"""Chains and restarts give the same result in other processes."""

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

import dpmix

TRUTH = dpmix.simulate(300, 5, curves=0.25, missing=0.02, seed=1)
SEQUENCES = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (200, 12))]


def fits(threads):
    model = dpmix.TimeCourseMixture()
    return [
        model.fit(TRUTH.data, seed=1, sweeps=200, threads=threads).trace["loglik"],
        model.fit_em(TRUTH.data, seed=1, threads=threads).probabilities,
        dpmix.SequenceMixture(3).fit(SEQUENCES, seed=1, threads=threads).probabilities,
    ]


@pytest.fixture(params=["loky", "dask"])
def joblib_backend(request):
    if request.param == "loky":
        yield "loky"
        return
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        yield "dask"
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0


def test_the_result_is_that_of_threads(joblib_backend):
    with joblib.parallel_config(backend=joblib_backend):
        elsewhere = fits("joblib")
    for found, expected in zip(elsewhere, fits(1), strict=True):
        np.testing.assert_array_equal(found, expected)
