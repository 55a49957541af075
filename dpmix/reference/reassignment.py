"""Gibbs reassignment of every item among the present components."""

import numpy as np

from dpmix.kernel_types import MOVES
from dpmix.reference.chain import Chain, softmax


def reassign_all(chain: Chain, may_sketch: bool) -> None:
    """Γ(n_k) is the integral of w^(n_k − 1) e^(−w). Given such weights, an item that is not alone
    picks k in proportion to w_k times its density, whatever the others do.

    An item with gaps may pick by its sketch instead. That is a proposal, and is then corrected.
    """
    items, sizes = np.arange(len(chain.labels)), chain.sizes()
    log_weights = np.log(chain.rng.standard_gamma(sizes))
    densities = np.array([chain.density(items, component) for component in chain.components])
    scores, gappy = densities.copy(), items[chain.features.n_complete :]
    sketches = chain.sketches if may_sketch else None
    if sketches:
        for k, component in enumerate(chain.components):
            scores[k, gappy] = sketches.density(
                gappy - gappy[0], component.mean, component.variances
            )
    cumulative = softmax(log_weights[:, None] + scores).cumsum(axis=0)
    picks = (cumulative[:-1] < chain.rng.random(len(items))).sum(axis=0)
    if sketches:
        error, own = densities - scores, chain.labels[gappy]
        log_ratio = np.minimum(error[picks[gappy], gappy] - error[own, gappy], 0)
        picks[gappy] = np.where(chain.rng.random(len(gappy)) < np.exp(log_ratio), picks[gappy], own)
    n_moved = 0
    for item in np.flatnonzero(picks != chain.labels):
        if sizes[chain.labels[item]] > 1:
            sizes[chain.labels[item]] -= 1
            sizes[picks[item]] += 1
            chain.labels[item] = picks[item]
            n_moved += 1
    chain.moves[MOVES.index("reassignment")] += (len(items), n_moved)
