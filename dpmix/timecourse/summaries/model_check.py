"""Does the model fit?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpmix.partitions import evenly_spaced
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items


@dataclass(frozen=True)
class ModelCheck:
    fits: bool
    scores: Mapping[str, float]
    """For each kind of misfit, how many standard deviations it lies above simulated data's."""

    def describe(self) -> str:
        return "The model fits the data" if self.fits else "The data stray from the model"


def check_model(items: Items, draws: Draws) -> ModelCheck:
    rng, moments, found = np.random.default_rng(0), items.moments, []
    seen = moments.counts > 0
    for draw in map(draws.draw, evenly_spaced(len(draws), 20)):
        _, time, residual = draw.sds[draw.labels].T[:, :, None] ** 2
        roots = np.sqrt(moments.counts / (moments.counts * time + residual))
        pair = []
        for z in (
            roots * (moments.means - draw.means[draw.labels]),
            seen * rng.standard_normal(seen.shape),
        ):
            z = z - roots * ((roots * z).sum(axis=1) / (roots**2).sum(axis=1))[:, None]
            pair.append(((z.T @ z) ** 2).sum() / max((z**2).sum() ** 2, 1e-300))
        found.append(pair)
    real, simulated = np.transpose(found)
    score = float((real.mean() - simulated.mean()) / max(simulated.std(), 1e-9))
    return ModelCheck(score < 3 or len(draws) == 1, {"correlation": score})
