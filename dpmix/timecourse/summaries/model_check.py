"""Asks whether the data look like draws from the fit, and if not, in what way.

Given a posterior draw, the standardised residuals of data that follow the model are independent
standard normals. So simulating from the fit, with the same gaps, calibrates any measure of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats
from dpmix.partitions import evenly_spaced
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.features import Moments

MISFITS = {
    "correlation": "deviations from the mean curves are correlated or uneven between times",
    "amplitude": "the strength of the response varies in its own way",
    "noise": "items differ in noise",
    "outliers": "there are outlying values",
}
OF_CURVES = ("correlation", "amplitude")
# In standard deviations of simulated data's measures. A false alarm about the curves costs most.
LIMITS = np.array([5.0, 5.0, 3.5, 3.5])
N_DRAWS, SIMULATIONS_AT_ONCE, MOST_SIMULATIONS = 16, 8, 64
MOST_VALUES, FEWEST_ITEMS = 30_000, 300  # a misfit that so many values hide does no harm
MOST_EM_VALUES = 8000  # an EM fit is wanted at once


@dataclass(frozen=True)
class ModelCheck:
    scores: Mapping[str, float]
    """For each kind of misfit, how many standard deviations it lies beyond simulated data's."""
    misfits: tuple[str, ...]
    """The kinds whose score is over the limit."""

    @property
    def fits(self) -> bool:
        return not self.misfits

    @property
    def curves_fit(self) -> bool:
        """Whether items scatter evenly around their component's curve, however noisily."""
        return not set(self.misfits) & set(OF_CURVES)

    def describe(self) -> str:
        if self.fits:
            return "The model fits the data"
        return f"The data stray from the model ({MISFITS[self.misfits[0]]})"


def check_model(moments: Moments, draws: Draws, origin: Floats) -> ModelCheck:
    """`origin` is the curve of an item that does not respond."""
    rng, (n_items, n_times) = np.random.default_rng(0), moments.counts.shape
    most = MOST_VALUES if len(draws) > 1 else MOST_EM_VALUES
    items = rng.permutation(n_items)[: max(most // n_times, FEWEST_ITEMS)]
    counts, means, within = moments.counts[items], moments.means[items], moments.within[items]
    seen, n_values = counts > 0, counts.sum(axis=1)
    within_dof = n_values - seen.sum(axis=1)
    real, measures = [], []
    for draw in map(draws.draw, evenly_spaced(len(draws), N_DRAWS)):
        labels = draw.labels[items]
        curves, (_, time, residual) = draw.means[labels], draw.sds[labels].T[:, :, None] ** 2
        precisions = np.sqrt(counts / (counts * time + residual))
        measures.append(_Measure(precisions, curves - origin, n_values - 1))
        real.append(measures[-1](precisions * (means - curves), within / residual[:, 0]))

    simulated: list[Floats] = []
    while len(simulated) < MOST_SIMULATIONS:
        for _ in range(SIMULATIONS_AT_ONCE):
            measure = measures[len(simulated) % len(measures)]
            noise = seen * rng.standard_normal(seen.shape)
            simulated.append(measure(noise, 2 * rng.standard_gamma(within_dof / 2)))
        scores = _scores(np.mean(real, axis=0), np.array(simulated))
        doubt = np.exp(2.5 / np.sqrt(2 * len(simulated) - 2))  # in a spread from so few
        if ((scores < LIMITS / doubt) | (scores > LIMITS * doubt)).all():
            break
    misfits = tuple(name for name, over in zip(MISFITS, scores > LIMITS, strict=True) if over)
    return ModelCheck(dict(zip(MISFITS, scores.tolist(), strict=True)), misfits)


def _scores(real: Floats, simulated: Floats) -> Floats:
    spread = simulated.std(axis=0, ddof=1)
    varies = spread > 1e-9  # with one or two times, a measure may be the same for all data
    scores = varies * (real - simulated.mean(axis=0)) / np.maximum(spread, 1e-9)
    two_sided = np.array(list(MISFITS)) == "amplitude"  # z-scores vary too little in strength
    return np.where(two_sided, np.abs(scores), scores)


class _Measure:
    """The measures of MISFITS, from residuals whose level is removed first."""

    def __init__(self, precisions: Floats, responses: Floats, dof: Floats) -> None:
        self.level, self.dof = _unit_rows(precisions), np.maximum(dof, 1)
        self.response = _unit_rows(self._without_level(precisions * responses))

    def __call__(self, residuals: Floats, within: Floats) -> Floats:
        shapes = self._without_level(residuals)
        squares = shapes**2
        sizes = np.einsum("ij->i", squares)
        if not (total := sizes.sum()) > 1e-12:
            return np.zeros(len(MISFITS))
        products = shapes.T @ shapes if shapes.shape[1] < len(shapes) else shapes @ shapes.T
        along = np.einsum("ij,ij->i", shapes, self.response)
        return np.array(
            [
                np.log(np.vdot(products, products) / total**2),  # John's test of sphericity
                along @ along / total,
                np.mean(self.dof * (np.cbrt((sizes + within) / self.dof) - 1) ** 2) ** 0.5,
                np.log(np.vdot(squares, squares) / total**2),
            ]
        )

    def _without_level(self, rows: Floats) -> Floats:
        return rows - self.level * np.einsum("ij,ij->i", rows, self.level)[:, None]


def _unit_rows(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.where(lengths > 1e-9 * lengths.max(), lengths, np.inf)[:, None]
