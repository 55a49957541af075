"""Whether the sweeps are worth having: time to good diagnostics, and effective draws a second."""

import time
from collections.abc import Iterator

import numpy as np

import dpmix
from benchmarks.datasets import notch
from benchmarks.harness import Row, yardstick
from dpmix.diagnostics import ess, rhat
from dpmix.timecourse.simulation import THESIS_MINUTES
from dpmix.timecourse.stopping import MONITORED

SEEDS = range(101, 111)


def timed_run(values: np.ndarray, **how: object) -> tuple[float, dict]:
    start = time.process_time()
    result = dpmix.TimeCourseMixture().fit(values, THESIS_MINUTES, threads=1, **how)
    result.labels  # noqa: B018  (the answer is part of the wait)
    return time.process_time() - start, dict(result.trace)


def measure() -> Iterator[Row]:
    values, unit = notch(), yardstick().reassignment(163, 24)
    seconds, traces = zip(*(timed_run(values, seed=seed) for seed in SEEDS), strict=True)
    for name, pick in ("median", np.median), ("slowest", np.max):
        yield Row(
            f"Notch default run / yardstick, {name} of {len(SEEDS)} seeds",
            pick(seconds) / unit,
            at_most=60_000,
            detail=f"{pick(seconds):.2f} s",
        )
    watched = [trace[name] for trace in traces for name in MONITORED]
    yield Row("  their worst R-hat", max(map(rhat, watched)), "", at_most=1.01)
    yield Row("  their fewest effective draws", min(map(ess, watched)), "", at_least=400)
    for sampler, sweeps in ("gibbs", 60_000), ("fu", 20_000), ("neal", 20_000):
        taken, trace = timed_run(values, seed=SEEDS[0], sweeps=sweeps, sampler=sampler)
        for name in MONITORED:
            yield Row(
                f"Notch, {sampler}: effective draws of {name}",
                ess(trace[name]) / taken,
                "/s",
                detail=f"R-hat {rhat(trace[name]):.3f}",
            )
