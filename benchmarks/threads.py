"""Two threads against one, across chains and within one."""

from collections.abc import Iterator
from functools import partial

import dpmix
from benchmarks.harness import Row, wall_seconds


def measure() -> Iterator[Row]:
    for n_items, k, chains, sweeps, target in (
        (163, 24, 4, 20_000, 1.8),
        (20_000, 30, 4, 800, 1.8),
        (20_000, 30, 1, 3_000, 1.5),
        (200_000, 30, 1, 600, 1.5),
    ):
        data = dpmix.simulate(n_items, k, seed=2027).data
        fit = partial(dpmix.TimeCourseMixture().fit, data, seed=1, sweeps=sweeps, chains=chains)
        one, two = (wall_seconds(partial(fit, threads=threads), repeats=2) for threads in (1, 2))
        yield Row(
            f"N {n_items:,}, K {k}, {chains} chain(s): one thread / two",
            one / two,
            at_least=target,
            detail=f"{one:.2f} s against {two:.2f} s",
        )
