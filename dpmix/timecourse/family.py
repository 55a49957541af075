"""Time-course components as EM sees them, in standard units."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.backends import kernel
from dpmix.distributions import BoundedSd
from dpmix.kernel_types import COUNT, CURVE, LEVEL2, LOG_PRIOR, MEAN, RESIDUAL, SHAPE, Features
from dpmix.timecourse.features import select

COMPONENT_PRICE = 1.0  # a geometric prior on their number, or an empty one would be free
NORMAL_QUANTILES = (0.1587, 0.5, 0.8413)  # a standard deviation apart


@dataclass(frozen=True, eq=False)
class CurveFamily:
    """A component is three variances, DOUBT, LOG_PRIOR and Θ: see dpmix.reference.curve_em."""

    features: Features
    spectrum: Floats
    variance_prior: Floats
    """(4, 3): each variance's typical value, strength (0 if it is fixed), and two bounds."""
    backend: str

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return CurveFamily, (self.features, self.spectrum, self.variance_prior, self.backend)

    @property
    def n_items(self) -> int:
        return len(self.features.rows)

    @property
    def n_parameters(self) -> int:
        n_variances = np.count_nonzero(self.variance_prior[1])
        return self.features.n_times - self.features.centred + int(n_variances)

    def take(self, items: Ints) -> "CurveFamily":
        return replace(self, features=select(self.features, items))

    def distances(self, items: Ints) -> Floats:
        points, squares = self._points
        return np.maximum(squares[items, None] + squares - 2 * points[items] @ points.T, 0)

    def around(self, items: Ints) -> Floats:
        rows, n_times = self.features.rows[items], self.features.n_times
        sums = rows[:, [COUNT, COUNT, SHAPE, LEVEL2, *range(CURVE, CURVE + n_times)]]
        sums[:, 1] = self.variance_prior[0, RESIDUAL] * n_times * (self.features.n_replicates - 1)
        return self._from_typical(np.ascontiguousarray(sums))[0]

    def log_densities(self, components: Floats) -> Floats:
        means, variances = components[:, MEAN:].copy(), components[:, :3].copy()
        scoring = kernel(self.backend, "scoring")
        return scoring.log_density(self._scorer, means, variances, 0, self.n_items)

    def expect(self, components: Floats, log_weights: Floats, hard: bool) -> tuple[float, Floats]:
        assert not hard, "time courses are shared out softly"
        return self._steps.expect(self._scorer, components, log_weights)

    def maximise(self, sums: Floats, components: Floats) -> Floats:
        return self._steps.maximise(
            self._scorer, self.spectrum, self.variance_prior, sums, components[:, :3]
        )[0]

    def log_prior(self, components: Floats) -> float:
        return sum(components[:, LOG_PRIOR].tolist())

    def merit(self, sums: Floats) -> Floats:
        return self._from_typical(sums)[1]

    def log_occam(self, components: Floats, sums: Floats) -> float:
        """For the variances and weights, by Laplace's method. The objective integrates Θ out."""
        n_times, n_replicates = self.features.n_times, self.features.n_replicates
        parts = components[:, :3] * (n_times * n_replicates, n_replicates, 1)
        strata = parts[:, ::-1].cumsum(axis=1)[:, ::-1]
        dof = (not self.features.centred, n_times - 1, n_times * (n_replicates - 1))
        information = sums[:, :1] * parts**2 * (dof / strata**2).cumsum(axis=1)  # on log λ
        strength = self.variance_prior[1]
        of_variances = np.log1p(information / np.where(strength > 0, strength, np.inf)).sum()
        of_weights = np.log1p(sums[:, 0] / (2 * np.pi)).sum()  # under a Dirichlet process, α = 1
        return -0.5 * float(of_variances + of_weights) - COMPONENT_PRICE * len(sums)

    def _from_typical(self, sums: Floats) -> tuple[Floats, Floats]:
        typical = self.variance_prior[:1].repeat(len(sums), axis=0)
        return self._steps.maximise(self._scorer, self.spectrum, self.variance_prior, sums, typical)

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        points = self.features.rows[:, CURVE:]
        return points, np.vecdot(points, points)

    @cached_property
    def _steps(self) -> ModuleType:
        return kernel(self.backend, "curve_em")

    @cached_property
    def _scorer(self) -> Any:
        return kernel(self.backend, "scoring").Scorer(self.features)


def conjugate_prior(sd: BoundedSd) -> tuple[float, float, float, float]:
    """A column of `variance_prior`: the inverse gamma with this prior's centre and spread."""
    if sd.family is None:
        return sd.low**2, 0.0, sd.low**2, sd.high**2
    below, centre, above = (_log_quantile(sd, share) for share in NORMAL_QUANTILES)
    return math.exp(2 * centre), 2 / max(above - below, 1e-4) ** 2, sd.low**2, sd.high**2


def _log_quantile(sd: BoundedSd, share: float) -> float:
    assert sd.family is not None
    (low, high), wanted = sd.log_bounds(), sd.family.cdf(sd.low) + share * sd.mass()
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if sd.family.cdf(math.exp(middle)) < wanted else (low, middle)
    return low
