"""Priors for a standard deviation σ. Densities are those of x = log σ, where the sampler moves."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from dpmix.errors import InputError, check_positive


@dataclass(frozen=True)
class SdPrior(ABC):
    code: ClassVar[int]
    """The family's number in the compiled kernels, which also read the fields in order."""

    def __post_init__(self) -> None:
        for field in fields(self):
            check_positive(f"{type(self).__name__}'s {field.name}", getattr(self, field.name))

    @abstractmethod
    def in_units_of(self, unit: float) -> "SdPrior":
        """The prior of σ / unit."""

    @abstractmethod
    def log_kernel(self, log_sd: float) -> float:
        """The log density, less `log_constant`."""

    @abstractmethod
    def log_constant(self) -> float: ...

    @abstractmethod
    def cdf(self, sd: float) -> float: ...

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> float:
        """One draw of log σ."""

    @abstractmethod
    def outline(self) -> tuple[float, float]:
        """Roughly where log σ lies, and how widely. Only proposals use it."""

    def support(self) -> tuple[float, float]:
        return 0.0, math.inf


@dataclass(frozen=True)
class LogNormal(SdPrior):
    """log σ is normal around log `median`, with standard deviation `spread`."""

    median: float
    spread: float = 1.0
    code = 1

    def in_units_of(self, unit: float) -> "LogNormal":
        return LogNormal(self.median / unit, self.spread)

    def log_kernel(self, log_sd: float) -> float:
        return -0.5 * ((log_sd - math.log(self.median)) / self.spread) ** 2

    def log_constant(self) -> float:
        return -math.log(self.spread * math.sqrt(2 * math.pi))

    def cdf(self, sd: float) -> float:
        return 0.5 * math.erfc(-math.log(sd / self.median) / (self.spread * math.sqrt(2)))

    def draw(self, rng: np.random.Generator) -> float:
        return math.log(self.median) + self.spread * rng.standard_normal()

    def outline(self) -> tuple[float, float]:
        return math.log(self.median), self.spread


@dataclass(frozen=True)
class HalfCauchy(SdPrior):
    """σ is the absolute value of a Cauchy variable."""

    scale: float
    code = 2

    def in_units_of(self, unit: float) -> "HalfCauchy":
        return HalfCauchy(self.scale / unit)

    def log_kernel(self, log_sd: float) -> float:
        return log_sd - math.log1p(math.exp(2 * log_sd) / self.scale**2)

    def log_constant(self) -> float:
        return math.log(2 / (math.pi * self.scale))

    def cdf(self, sd: float) -> float:
        return 2 / math.pi * math.atan(sd / self.scale)

    def draw(self, rng: np.random.Generator) -> float:
        return math.log(self.scale * math.tan(math.pi / 2 * (1 - rng.random())))

    def outline(self) -> tuple[float, float]:
        return math.log(self.scale), math.pi / 2


@dataclass(frozen=True)
class InverseGamma(SdPrior):
    """The variance σ² is inverse gamma, so `scale` is in squared units."""

    shape: float
    scale: float
    code = 3

    def in_units_of(self, unit: float) -> "InverseGamma":
        return InverseGamma(self.shape, self.scale / unit**2)

    def log_kernel(self, log_sd: float) -> float:
        return -2 * self.shape * log_sd - self.scale / math.exp(2 * log_sd)

    def log_constant(self) -> float:
        return math.log(2) + self.shape * math.log(self.scale) - math.lgamma(self.shape)

    def cdf(self, sd: float) -> float:
        from scipy.special import gammaincc

        return float(gammaincc(self.shape, self.scale / sd**2))

    def draw(self, rng: np.random.Generator) -> float:
        gamma = rng.standard_gamma(self.shape)
        return 0.5 * math.log(self.scale / gamma) if gamma > 0 else math.inf

    def outline(self) -> tuple[float, float]:
        spread = 0.5 * math.sqrt(1 / self.shape + 1 / self.shape**2)
        return 0.5 * math.log(self.scale / self.shape), min(spread, 3.0)


@dataclass(frozen=True)
class Uniform(SdPrior):
    """σ is uniform. The default range, as in the R package DIRECT, suits log ratios only."""

    low: float = 0.0
    high: float = 1.0
    code = 4

    def __post_init__(self) -> None:
        check_positive("Uniform's high", self.high)
        if not 0 <= self.low < self.high:
            raise InputError(f"Uniform needs 0 <= low < high, not {self.low} and {self.high}")

    def in_units_of(self, unit: float) -> "Uniform":
        return Uniform(self.low / unit, self.high / unit)

    def log_kernel(self, log_sd: float) -> float:
        return log_sd

    def log_constant(self) -> float:
        return -math.log(self.high - self.low)

    def cdf(self, sd: float) -> float:
        return min(max((sd - self.low) / (self.high - self.low), 0.0), 1.0)

    def draw(self, rng: np.random.Generator) -> float:
        return math.log(self.high - (self.high - self.low) * rng.random())

    def outline(self) -> tuple[float, float]:
        spread = min(1.0, (self.high - self.low) / self.high)
        return math.log(self.high) - spread, spread

    def support(self) -> tuple[float, float]:
        return self.low, self.high


@dataclass(frozen=True)
class BoundedSd:
    """A prior cut to [low, high] and normalised again, or with no family, σ fixed at `low`."""

    family: SdPrior | None
    low: float
    high: float

    def mass(self) -> float:
        """The share of the family that lies within the bounds."""
        return self.family.cdf(self.high) - self.family.cdf(self.low) if self.family else 1.0

    def log_constant(self) -> float:
        return self.family.log_constant() - math.log(self.mass()) if self.family else 0.0

    def log_bounds(self) -> tuple[float, float]:
        if self.high == 0:
            return -math.inf, -math.inf
        return math.log(self.low), math.log(self.high)

    def log_density(self, log_sd: float) -> float:
        low, high = self.log_bounds()
        if self.family is None:
            return 0.0
        if not low <= log_sd <= high:
            return -math.inf
        return self.log_constant() + self.family.log_kernel(log_sd)

    def draw(self, rng: np.random.Generator) -> float:
        """One draw of log σ."""
        low, high = self.log_bounds()
        while self.family is not None:
            if low <= (log_sd := self.family.draw(rng)) <= high:
                return log_sd
        return low

    def in_units_of(self, unit: float) -> "BoundedSd":
        family = self.family and self.family.in_units_of(unit)
        return BoundedSd(family, self.low / unit, self.high / unit)
