"""Turns the log densities of several draws into membership probabilities, and pools them."""

import numpy as np

from dpmix.arrays import Floats, Ints


def add_memberships(
    densities: Floats,
    log_weights: Floats,
    offsets: Ints,
    rows: Ints,
    targets: Ints,
    shares: Floats,
    pooled: Floats,
) -> Floats:
    """Add to pooled[target] each link's share of its row's probability within its own draw."""
    joint = densities + log_weights[:, None]
    log_totals = np.logaddexp.reduceat(joint, offsets[:-1], axis=0)
    probabilities = np.exp(joint - np.repeat(log_totals, np.diff(offsets), axis=0))
    np.add.at(pooled, targets, shares[:, None] * probabilities[rows])
    return log_totals
