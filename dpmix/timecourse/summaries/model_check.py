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
LIMIT = 4.0  # standard deviations of the simulated data's measures
N_DRAWS, N_SIMULATIONS = 16, 48
MOST_VALUES, FEWEST_ITEMS = 60_000, 300  # a misfit that so many values hide does no harm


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
    items = rng.permutation(n_items)[: max(MOST_VALUES // n_times, FEWEST_ITEMS)]
    counts, means, within = moments.counts[items], moments.means[items], moments.within[items]
    seen = counts > 0
    within_dof = counts.sum(axis=1) - seen.sum(axis=1)
    chosen, real, simulated = evenly_spaced(len(draws), N_DRAWS), [], []
    for draw in map(draws.draw, chosen):
        labels = draw.labels[items]
        curves, (_, time, residual) = draw.means[labels], draw.sds[labels].T[:, :, None] ** 2
        precisions = np.sqrt(counts / (counts * time + residual))
        measure = _Measure(precisions, curves - origin, counts.sum(axis=1) - 1)
        real.append(measure(precisions * (means - curves), within / residual[:, 0]))
        for _ in range(-(-N_SIMULATIONS // len(chosen))):
            noise = seen * rng.standard_normal(seen.shape)
            simulated.append(measure(noise, 2 * rng.standard_gamma(within_dof / 2)))
    excess = np.mean(real, axis=0) - np.mean(simulated, axis=0)
    spread = np.std(simulated, axis=0, ddof=1)
    varies = spread > 1e-9  # with one or two times, a measure may be the same for all data
    scores = dict(zip(MISFITS, (varies * excess / np.maximum(spread, 1e-9)).tolist(), strict=True))
    scores["amplitude"] = abs(scores["amplitude"])  # z-scores vary too little in strength
    return ModelCheck(scores, tuple(name for name, score in scores.items() if score > LIMIT))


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
