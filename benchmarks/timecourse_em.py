"""`fit_em` with K chosen, against scikit-learn's spherical mixture with a BIC search."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

import dpmix
from benchmarks.harness import Row, Unavailable, cpu_seconds, shared_file
from dpmix.labels import adjusted_rand_index
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.simulation import Simulation

DESIGNS = (163, 6, 0.6), (2000, 6, 0.6), (20_000, 6, 0.6), (2000, 10, 0.2), (20_000, 30, 0.3)
"""Items, clusters, and the spread of their curves."""


def ours(truth: Simulation | TimeCourses) -> np.ndarray:
    return dpmix.TimeCourseMixture().fit_em(truth.values, truth.times, seed=1, threads=1).labels


def scikit_learn(truth: Simulation | TimeCourses) -> np.ndarray:
    from sklearn.mixture import GaussianMixture

    means = truth.values.mean(axis=2)
    mixtures = [
        GaussianMixture(k, covariance_type="spherical", random_state=0) for k in range(1, 13)
    ]
    return min((each.fit(means) for each in mixtures), key=lambda each: each.bic(means)).predict(
        means
    )


def speed(name: str, data: Simulation | TimeCourses) -> Row:
    mine, theirs = (cpu_seconds(partial(method, data)) for method in (ours, scikit_learn))
    detail = f"{mine * 1e3:.3g} ms against {theirs * 1e3:.3g}"
    return Row(f"{name}: speed to labels / scikit-learn", theirs / mine, at_least=2, detail=detail)


def measure() -> Iterator[Row]:
    if find_spec("sklearn") is None:
        raise Unavailable("scikit-learn is not installed")
    for n_items, n_clusters, spread in DESIGNS:
        truth = dpmix.simulate(n_items, n_clusters, curves=spread, seed=11)
        own, peer, best = (
            adjusted_rand_index(truth.labels, method(truth))
            for method in (ours, scikit_learn, Simulation.classify)
        )
        yield speed(f"N {n_items:,}, K {n_clusters}", truth)
        yield Row(
            "  accuracy", own, "ARI", at_least=peer, detail=f"true parameters give {best:.3f}"
        )
        if n_items == 20_000:
            yield Row("  below the true-parameter classifier", best - own, "ARI", at_most=0.02)
    gappy = dpmix.simulate(20_000, 6, missing=0.1, seed=11)
    yield Row("N 20,000, K 6, a tenth missing", cpu_seconds(partial(ours, gappy)) * 1e3, "ms")
    yield speed("Notch", dpmix.read_table(shared_file("data/notch/expression.tsv")))
