"""Gibbs reassignment of one item, which may open or close a component (Neal's algorithm 8)."""

import numpy as np

from dpmix.arrays import Floats
from dpmix.reference.chain import Chain, Component, softmax
from dpmix.reference.means import draw_mean, evidence, log_predictive
from dpmix.reference.noise_proposals import noise_weight, propose_noise


def _score_present(chain: Chain, item: int) -> Floats:
    """log(other members x the item's density). Without gaps, Θ is integrated out."""
    is_own = np.arange(len(chain.components)) == chain.labels[item]
    if chain.has_gaps:
        densities = [chain.density(np.array([item]), other)[0] for other in chain.components]
        with np.errstate(divide="ignore"):
            return np.log(chain.sizes() - is_own) + densities
    row = chain.features.rows[item]
    return log_predictive(chain, row, chain.sums() - np.outer(is_own, row), chain.variances())


def visit(chain: Chain, item: int) -> None:
    own, new, row = chain.labels[item], len(chain.components), chain.features.rows[item]
    alone, only = len(chain.members(own)) == 1, np.array([item])
    apart = chain.components[own]
    if not alone:
        apart = Component(propose_noise(chain, row), np.zeros_like(apart.mean))
    log_weight = noise_weight(chain, row, apart.log_sd)
    if log_weight > -np.inf:
        log_weight += np.log(chain.alpha) + evidence(chain, only, apart.variances)

    scores = _score_present(chain, item)
    if alone:
        scores[own] = log_weight
    target = chain.pick(softmax(scores if alone else np.append(scores, log_weight)))
    if not alone and chain.record("birth", target == new):
        chain.components.append(apart)
    if chain.components[target] is apart and chain.has_gaps:
        apart.mean = draw_mean(chain, only, apart.variances)
    chain.labels[item] = target
    chain.drop_if_empty(own)
