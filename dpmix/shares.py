"""Shares items out among components, from their log densities."""

import numpy as np

from dpmix.arrays import Floats

IMPOSSIBLE = -1e30
"""Stands for log 0, so that scores can still be subtracted from each other."""


def assign(log_densities: Floats, log_weights: Floats, hard: bool) -> tuple[Floats, Floats]:
    """Each component's share of each item (K, N), and each item's log likelihood."""
    scores = log_densities + log_weights[:, None]
    best = scores.max(axis=0)
    if hard:
        return (np.arange(len(scores))[:, None] == scores.argmax(axis=0)).astype(float), best
    scores -= best
    shares = np.exp(np.maximum(scores, -700, out=scores))  # subnormal numbers are slow
    shares *= scores > -700
    totals = shares.sum(axis=0)
    shares /= totals
    return shares, best + np.log(totals)


def safe_log(values: Floats) -> Floats:
    if values.all():
        return np.log(values)
    return np.log(values, out=np.full(values.shape, IMPOSSIBLE), where=values > 0)
