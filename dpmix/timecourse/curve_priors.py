"""Gaussian-process priors for a component's mean curve Θ. What is left None comes from the data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields

import numpy as np

from dpmix.arrays import Floats
from dpmix.errors import check_positive


@dataclass(frozen=True)
class CurveScales:
    """What the items' curves suggest for Θ."""

    sd: float
    gaps: Floats
    """The time between each pair of neighbouring points."""
    correlation: float
    """Between neighbouring points."""

    def length(self) -> float:
        """The ℓ at which exp(−gap / ℓ) averages `correlation`."""
        if len(self.gaps) == 0:
            return 1.0
        lengths = np.geomspace(self.gaps.min() / 10, self.gaps.max() * 100, 200)
        reached = np.exp(-self.gaps / lengths[:, None]).mean(axis=1)
        return float(np.interp(self.correlation, reached, lengths))


@dataclass(frozen=True)
class CurvePrior(ABC):
    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                check_positive(f"{type(self).__name__}'s {field.name}", value)

    @abstractmethod
    def completed(self, scales: CurveScales) -> "CurvePrior":
        """The same prior, with nothing left None."""

    @abstractmethod
    def covariance(self, times: Floats) -> Floats:
        """Of a completed prior."""


@dataclass(frozen=True)
class OrnsteinUhlenbeck(CurvePrior):
    """Cov(Θ_s, Θ_t) = sd² exp(−|s − t| / length)."""

    sd: float | None = None
    length: float | None = None

    def completed(self, scales: CurveScales) -> "OrnsteinUhlenbeck":
        return OrnsteinUhlenbeck(self.sd or scales.sd, self.length or scales.length())

    def covariance(self, times: Floats) -> Floats:
        assert self.sd and self.length
        return self.sd**2 * np.exp(-np.abs(times[:, None] - times) / self.length)


@dataclass(frozen=True)
class Brownian(CurvePrior):
    """Θ starts with `start_sd` at the first time, and its variance grows by step_sd² a unit."""

    start_sd: float | None = None
    step_sd: float | None = None

    def completed(self, scales: CurveScales) -> "Brownian":
        gap = float(scales.gaps.mean()) if len(scales.gaps) else 1.0
        step_sd = scales.sd * (2 * (1 - scales.correlation) / gap) ** 0.5
        return Brownian(self.start_sd or scales.sd, self.step_sd or step_sd)

    def covariance(self, times: Floats) -> Floats:
        assert self.start_sd and self.step_sd
        elapsed = times - times.min()
        return self.start_sd**2 + self.step_sd**2 * np.minimum(elapsed[:, None], elapsed)


@dataclass(frozen=True)
class BrownianWithDrift(Brownian):
    """Brownian motion plus a slope of each component's own, normal with `drift_sd`."""

    drift_sd: float | None = None

    def completed(self, scales: CurveScales) -> "BrownianWithDrift":
        motion = super().completed(scales)
        drift_sd = self.drift_sd or scales.sd / (float(scales.gaps.sum()) or 1.0)
        return BrownianWithDrift(motion.start_sd, motion.step_sd, drift_sd)

    def covariance(self, times: Floats) -> Floats:
        assert self.drift_sd
        elapsed = times - times.min()
        return super().covariance(times) + self.drift_sd**2 * np.outer(elapsed, elapsed)


@dataclass(frozen=True)
class Independent(CurvePrior):
    """No tie between points: the prior for unordered conditions."""

    sd: float | None = None

    def completed(self, scales: CurveScales) -> "Independent":
        return Independent(self.sd or scales.sd)

    def covariance(self, times: Floats) -> Floats:
        assert self.sd
        return self.sd**2 * np.eye(len(times))


NAMED: dict[str, CurvePrior] = {
    "ou": OrnsteinUhlenbeck(),
    "brownian": Brownian(),
    "brownian-drift": BrownianWithDrift(),
    "independent": Independent(),
}
