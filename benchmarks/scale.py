"""A default fit with its labels, at 20,000 and 200,000 items, each in a process of its own."""

import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import dpmix
from benchmarks.harness import Row


def fit_once(n_items: int) -> tuple[float, float, float, float, int]:
    truth = dpmix.simulate(n_items, 30, curves=0.3, seed=2027)
    best = dpmix.adjusted_rand_index(truth.classify(), truth.labels)
    start = time.process_time()
    result = dpmix.TimeCourseMixture().fit(truth.values, truth.times, seed=1, progress=False)
    result.describe()
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ours = dpmix.adjusted_rand_index(result.labels, truth.labels)
    return ours, best, seconds, peak / 1024, result.run.sweeps


def measure() -> Iterator[Row]:
    costs = []
    for n_items in (20_000, 200_000):
        with ProcessPoolExecutor(1) as pool:
            ours, best, seconds, peak, sweeps = pool.submit(fit_once, n_items).result()
        name, detail = f"N {n_items:,}, K 30", f"{ours:.4f} against {best:.4f}"
        yield Row(f"{name}: ARI short of the true classifier", best - ours, "", None, 0.02, detail)
        yield Row(f"{name}: CPU time", seconds, "s", detail=f"{sweeps:,} sweeps a chain")
        yield Row(f"{name}: peak memory, the data included", peak, "MiB", at_most=2048)
        costs.append((seconds, peak))
    for what, small, large in zip(("time", "memory"), *costs, strict=True):
        yield Row(f"ten times the items: {what}", large / small, at_most=10)
