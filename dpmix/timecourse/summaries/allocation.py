"""The thesis's allocation matrix P: resampled mixing weights, then Stephens's relabelling."""

import numpy as np

from dpmix.arrays import Floats
from dpmix.errors import check_choice, check_count
from dpmix.partitions import evenly_spaced
from dpmix.relabelling import relabel
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.membership import affordable_draws

WEIGHTS = ("sizes", "symmetric")
AFFORDABLE_DENSITIES = 10_000_000  # in each round of relabelling
KEPT_VALUES = 4_000_000  # of a small problem's draws, which then are scored only once
TOLERANCE = 1e-3
LEAST_WEIGHT = 1e-100  # a gamma draw of small shape is often exactly 0


def allocation_matrix(
    items: Items,
    draws: Draws,
    start: Floats,
    weights: str,
    resamples: int,
    n_draws: int | None,
    seed: int,
) -> Floats:
    """(n, most components of any draw). The columns of `start` come first, in their order."""
    is_symmetric = check_choice("weights", weights, WEIGHTS) == "symmetric"
    check_count("resamples", resamples)
    chosen = affordable_draws(draws, AFFORDABLE_DENSITIES)
    if n_draws is not None:
        chosen = evenly_spaced(len(draws), check_count("draws", n_draws))
    is_small = len(items) * np.diff(draws.offsets)[chosen].sum() <= KEPT_VALUES
    kept: dict[int, Floats] = {}

    def allocation(number: int) -> Floats:
        if number in kept:
            return kept[number]
        draw, rng = draws.draw(chosen[number]), np.random.default_rng([seed, number])
        shapes = np.full(len(draw.sizes), draw.alpha) if is_symmetric else draw.sizes
        sampled = np.maximum(rng.dirichlet(shapes, resamples), LEAST_WEIGHT)
        scores = items.log_density(draw.means, draw.sds)
        scores -= scores.max(axis=0)
        np.exp(np.maximum(scores, -400, out=scores), out=scores)  # no slow subnormal numbers
        scores *= sampled.T @ (1 / resamples / (sampled @ scores))
        return kept.setdefault(number, scores.T) if is_small else scores.T

    matrix = relabel(allocation, len(chosen), start, tol=TOLERANCE).probabilities
    known = start.shape[1]
    return matrix[
        :, np.append(np.arange(known), known + np.argsort(-matrix[:, known:].sum(axis=0)))
    ]
