"""A default sweep on one thread, timed through `fit`, against NumPy and against its own limit."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.blas import dgemm

import dpmix
from benchmarks.datasets import notch
from benchmarks.harness import Row, cpu_seconds, yardstick
from dpmix.arrays import Floats
from dpmix.kernel_types import BLOCK
from dpmix.timecourse.simulation import THESIS_MINUTES

SEED = 2027  # not one that the sampler was tuned on


def sweep_seconds(values: Floats, times: object, sweeps: int, **how: object) -> tuple[float, float]:
    """Per sweep of a whole call, set-up and start included; and the mean K."""
    counts = []

    def fit() -> None:
        result = dpmix.TimeCourseMixture().fit(
            values, times, seed=SEED, sweeps=sweeps, chains=1, threads=1, **how
        )
        counts.append(result.trace["n_components"].mean())

    return cpu_seconds(fit) / sweeps, counts[0]


def limit_seconds(n_items: int, n_components: int, n_times: int) -> float:
    """One dgemm and one exponential for every item and component, all in cache, and no more."""
    rng = np.random.default_rng(0)
    features = np.asfortranarray(rng.normal(size=(4 * BLOCK, n_times + 4)))
    coefficients = np.asfortranarray(rng.normal(size=(n_times + 4, n_components)))
    scores = np.asfortranarray(features @ coefficients)

    def blocks() -> None:
        for _ in range(500):
            dgemm(0.1, features, coefficients, c=scores, overwrite_c=True)
            np.exp(scores, out=scores)

    return cpu_seconds(blocks) / (500 * len(features)) * n_items


def compare(
    name: str, values: Floats, times: object, k: int, sweeps: int, target: float | None
) -> Iterator[Row]:
    n_items, n_times, _ = values.shape
    seconds, found = sweep_seconds(values, times, sweeps)
    baseline = yardstick().reassignment(n_items, k, n_times)
    detail = f"{seconds * 1e6:,.1f} us against {baseline * 1e6:,.0f} us; K = {found:.1f}"
    yield Row(f"{name}: yardstick / sweep", baseline / seconds, at_least=target, detail=detail)
    yield Row(f"{name}: sweep / (dgemm + exp)", seconds / limit_seconds(n_items, k, n_times))
    lost = np.random.default_rng(SEED).random(values.shape) < 0.1
    gappy, _ = sweep_seconds(np.where(lost, np.nan, values), times, sweeps // 2)
    yield Row(
        f"{name}: 10% missing / complete",
        gappy / seconds,
        at_most=target and 3,
        detail=f"{gappy * 1e6:,.0f} us; yardstick / that = {baseline / gappy:.2f}",
    )


def measure() -> Iterator[Row]:
    for n_items, k, sweeps, target in (
        (2_000, 6, 10_000, 4),
        (20_000, 6, 2_000, 4),
        (20_000, 30, 2_000, 5),
    ):
        values = dpmix.simulate(n_items, k, seed=SEED).values
        yield from compare(f"N {n_items:,}, K {k}", values, THESIS_MINUTES, k, sweeps, target)
    for n_times, sweeps in (4, 2_000), (100, 600):
        times = np.arange(n_times)
        values = dpmix.simulate(20_000, 6, times=times, curves=1.0, seed=SEED).values
        yield from compare(f"N 20,000, K 6, J {n_times}", values, times, 6, sweeps, None)

    values = notch()
    yield from compare("Notch, K 24", values, THESIS_MINUTES, 24, 20_000, 2)
    settled = dpmix.TimeCourseMixture().fit(values, THESIS_MINUTES, seed=SEED, sweeps=2_000)
    for sampler in "gibbs", "fu", "neal":
        compiled, _ = sweep_seconds(values, THESIS_MINUTES, 10_000, sampler=sampler)
        python, _ = sweep_seconds(
            values, THESIS_MINUTES, 40, sampler=sampler, start=settled, warmup=0, backend="python"
        )
        detail = f"{compiled * 1e6:.0f} us against {python * 1e3:.1f} ms"
        yield Row(f"Notch, {sampler}: reference / compiled", python / compiled, detail=detail)
