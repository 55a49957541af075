"""Each item's probability in each component, averaged over the draws' mixtures."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.backends import kernel
from dpmix.limits import check_memory
from dpmix.parallel import serial_blas
from dpmix.partitions import evenly_spaced
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.matching import Links, spans

DENSITIES_AT_ONCE = 250_000
ITEMS_AT_ONCE = 896
AFFORDABLE_DENSITIES = 120_000_000
FEWEST_DRAWS, MOST_DRAWS = 32, 500


def affordable_draws(draws: Draws, budget: float = AFFORDABLE_DENSITIES) -> Ints:
    """As many draws as can be scored in a moment. Many items pin the parameters down, and then
    few draws are needed."""
    per_draw = draws.labels.shape[1] * len(draws.sizes) / len(draws)
    return evenly_spaced(len(draws), int(np.clip(budget / per_draw, FEWEST_DRAWS, MOST_DRAWS)))


def memberships(
    items: Items, draws: Draws, links: Links, n_targets: int, backend: str
) -> tuple[Floats, Floats]:
    """(n, targets) probabilities, and each item's log density under the known components.

    The density is the mean over draws of Σ n_k N(y | Θ_k, λ_k) / (n + α).
    """
    chosen, step = links.chosen, min(len(items), ITEMS_AT_ONCE)
    n_batches = -(-int(np.diff(draws.offsets)[chosen].sum()) * step // DENSITIES_AT_ONCE)
    link_offsets = np.searchsorted(links.rows, draws.offsets)
    batches = []
    for batch in np.array_split(chosen, min(n_batches, len(chosen))):
        (rows, offsets), (own, _) = spans(draws.offsets, batch), spans(link_offsets, batch)
        totals = np.repeat(draws.labels.shape[1] + draws.alpha[batch], np.diff(offsets))
        sources = np.searchsorted(rows, links.rows[own])
        wiring = (sources, links.targets[own], links.shares[own])
        mixtures = (np.log(draws.sizes[rows] / totals), offsets, *wiring)
        batches.append((draws.means[rows], draws.sds[rows], mixtures))

    job = f"keeping {len(items):,} x {n_targets:,} probabilities"
    check_memory(2 * 8 * len(items) * n_targets, job)
    add_memberships = kernel(backend, "pooling").add_memberships
    probabilities, log_densities = np.empty((len(items), n_targets)), np.empty(len(items))
    with serial_blas():
        for start in range(0, len(items), step):
            stop = min(start + step, len(items))
            pooled = np.zeros((probabilities.shape[1], stop - start))
            log_totals = [
                add_memberships(items.log_density(means, sds, start, stop), *mixtures, pooled)
                for means, sds, mixtures in batches
            ]
            probabilities[start:stop] = (pooled / pooled.sum(axis=0)).T
            log_densities[start:stop] = log_mean_exp(np.concatenate(log_totals))
    return probabilities, log_densities


def log_mean_exp(logs: Floats) -> Floats:
    """Along the first axis."""
    largest = logs.max(axis=0)
    return largest + np.log(np.exp(logs - largest).mean(axis=0))
