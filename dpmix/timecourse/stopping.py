"""How long a run goes on. Nothing here reads a clock, so a seed always gives the same length."""

from collections.abc import Mapping

from dpmix.arrays import Floats
from dpmix.diagnostics import ess, rhat
from dpmix.kernel_types import Features

GOOD_RHAT = 1.01
ENOUGH_EFFECTIVE_DRAWS = 400
MONITORED = ("n_components", "loglik")

FIRST_CHECK = 250  # sweeps after warm-up
MOST_SWEEPS = 100_000
WORK_LIMIT = 13.0  # for all chains together, in the nominal seconds of sweep_cost


def default_warmup(n_items: int, sweeps: int | None, max_sweeps: int | None) -> int:
    if sweeps is not None:
        return sweeps // 4
    return min(max(5_000_000 // n_items, 150), 1000, (max_sweeps or MOST_SWEEPS) // 2)


def sweep_cost(features: Features, n_components: int) -> float:
    """Roughly the seconds that a compiled sweep takes."""
    n_items, n_gappy = len(features.rows), len(features.gappy_means)
    pairs = (n_items + 2 * n_gappy + 400 * (1 + 2 * (n_gappy > 0))) * (n_components + 4)
    return 0.06e-9 * pairs * (features.n_times + 14)


def sweep_limit(features: Features, n_components: int, n_chains: int, warmup: int) -> int:
    affordable = int(WORK_LIMIT / n_chains / sweep_cost(features, n_components))
    return max(min(affordable, MOST_SWEEPS), warmup + FIRST_CHECK)


def next_check(n_sampled: int) -> int:
    """The first checking point that is not before `n_sampled` sweeps after warm-up."""
    check = FIRST_CHECK
    while check < n_sampled:
        check += max(check // 3, FIRST_CHECK)
    return check


def has_converged(trace: Mapping[str, Floats]) -> bool:
    """A trace that never varies has no R-hat, and passes."""
    return all(
        ess(trace[name]) >= ENOUGH_EFFECTIVE_DRAWS and not rhat(trace[name]) > GOOD_RHAT
        for name in MONITORED
    )
