"""One fitted mixture, as EM gives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.record import Record
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.draws import Draw, Draws, pool
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.priors import Prior

ITEMS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Estimate:
    data: TimeCourses
    prior: Prior
    weights: Floats
    means: Floats
    """(K, J), in the units of the data."""
    sds: Floats
    """(K, 3)"""
    em: Record
    may_merge: bool
    """False when the user fixed the number of clusters."""
    backend: str = "compiled"

    def as_draws(self, items: Items) -> Draws:
        """The estimate as a single draw, less any component that is no item's likeliest."""
        live = np.flatnonzero(self.weights > 0)
        kept, labels = np.unique(self._likeliest(items, live), return_inverse=True)
        kept = live[kept]
        sizes: Any = len(items) * self.weights[kept] / self.weights[kept].sum()
        return pool([[Draw(labels, self.prior.alpha, sizes, self.means[kept], self.sds[kept])]])

    def _likeliest(self, items: Items, among: Ints) -> Ints:
        means, sds, log_weights = self.means[among], self.sds[among], np.log(self.weights[among])
        parts = [
            (items.log_density(means, sds, i, i + ITEMS_AT_ONCE).T + log_weights).argmax(axis=1)
            for i in range(0, len(items), ITEMS_AT_ONCE)
        ]
        return np.concatenate(parts)
