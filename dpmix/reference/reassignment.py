"""Gibbs reassignment of every item among the present components."""

import numpy as np

from dpmix.kernel_types import MOVES
from dpmix.reference.chain import Chain, softmax


def reassign_all(chain: Chain) -> None:
    """Γ(n_k) is the integral of w^(n_k − 1) e^(−w). Given such weights, an item that is not alone
    picks k in proportion to w_k times its density, whatever the others do."""
    items, sizes = np.arange(len(chain.labels)), chain.sizes()
    log_weights = np.log(chain.rng.standard_gamma(sizes))
    densities = np.array([chain.density(items, component) for component in chain.components])
    cumulative = softmax(log_weights[:, None] + densities).cumsum(axis=0)
    picks = (cumulative[:-1] < chain.rng.random(len(items))).sum(axis=0)
    n_moved = 0
    for item in np.flatnonzero(picks != chain.labels):
        if sizes[chain.labels[item]] > 1:
            sizes[chain.labels[item]] -= 1
            sizes[picks[item]] += 1
            chain.labels[item] = picks[item]
            n_moved += 1
    chain.moves[MOVES.index("reassignment")] += (len(items), n_moved)
