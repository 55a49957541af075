"""Stephens's (2000) relabelling, his algorithm 2, for draws that differ in their number of
components. A draw with fewer than the most is taken to have empty ones."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError, check_count
from dpmix.parallel import serial_blas

SMALLEST = 1e-300  # keeps the logarithm of an empty column finite


class Relabelling(NamedTuple):
    probabilities: Floats
    """(n, K): the mean of the aligned draws."""
    columns: list[Ints]
    """For each draw, the column that each of its components went to."""
    converged: bool


def relabel(
    allocation: Callable[[int], Floats],
    n_draws: int,
    start: Floats | None = None,
    *,
    max_iter: int = 100,
    tol: float = 1e-6,
) -> Relabelling:
    """Permute each draw's components to bring it closest, by Kullback-Leibler, to the mean.

    `allocation(d)` gives draw d's (n, K_d) probabilities. It is called again in every round, so
    only one draw is in memory at a time. `start` is a first guess at the mean, by default the
    first draw. It ends when a round lowers the divergence by no more than `tol` an item.
    """
    from scipy.optimize import linear_sum_assignment

    check_count("n_draws", n_draws)
    mean = np.asarray(allocation(0) if start is None else start, dtype=float).T
    if mean.ndim != 2 or mean.size == 0:
        raise InputError("probabilities must be an (items, components) array")
    columns: list[Ints] = []
    entropy = np.inf
    with serial_blas():
        for _ in range(check_count("max_iter", max_iter)):
            surprise, total = -np.log(np.maximum(mean, SMALLEST)), np.zeros(mean.shape)
            columns.clear()
            for draw in range(n_draws):
                drawn = np.asarray(allocation(draw), dtype=float).T
                if (lacking := len(drawn) - len(total)) > 0:
                    more = ((0, lacking), (0, 0))
                    surprise = np.pad(surprise, more, constant_values=-np.log(SMALLEST))
                    total = np.pad(total, more)
                columns.append(linear_sum_assignment(drawn @ surprise.T)[1])
                total[columns[-1]] += drawn
            # The divergence from the draws' own mean is its entropy, less a constant.
            mean, before = total / n_draws, entropy
            entropy = -np.vdot(mean, np.log(np.maximum(mean, SMALLEST))) / mean.shape[1]
            if before - entropy <= tol:
                return Relabelling(mean.T, columns, True)
    return Relabelling(mean.T, columns, False)
