"""The Dirichlet process itself, apart from any mixture."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gammaln

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError, check_count, check_positive
from dpmix.labels import numbered

Seed = int | np.random.Generator | None
Base = Callable[[np.random.Generator, int], np.ndarray]
"""Draws that many values from G0, one a row."""

MOST_STICKS = 100_000_000


def polya_urn(n_items: int, alpha: float, seed: Seed = None) -> Ints:
    """A random partition, as labels in order of first appearance."""
    n_items, alpha = check_count("n_items", n_items, least=0), check_positive("alpha", alpha)
    items = np.arange(n_items)
    place = _generator(seed).random(n_items) * (items + alpha)
    # Each item copies an earlier one, or itself if it is new. Doubling the links finds the first.
    source = np.minimum(place, items).astype(np.intp)
    while not np.array_equal(further := source[source], source):
        source = further
    return (np.cumsum(source == items) - 1)[source]


def stick_breaking(alpha: float, seed: Seed = None, tolerance: float = 1e-10) -> Floats:
    """Sethuraman's weights, in the order broken, until under `tolerance` of the stick is left."""
    if check_positive("tolerance", tolerance) >= 1:
        raise InputError(f"tolerance must lie between 0 and 1, not {tolerance!r}")
    # −log of what is left after each break is a Poisson process of rate α.
    rng, length = _generator(seed), -math.log(tolerance)
    if check_positive("alpha", alpha) * length > MOST_STICKS:
        raise InputError(f"alpha = {alpha:g} needs over {MOST_STICKS:,} sticks")
    breaks = np.sort(rng.uniform(0, length, rng.poisson(alpha * length)))
    breaks = np.concatenate([[0], breaks, [length + rng.exponential(1 / alpha)]])
    return np.exp(-breaks[:-1]) * -np.expm1(-np.diff(breaks))


def log_partition_probability(labels: ArrayLike, alpha: float) -> float:
    """Of the partition that the labels describe: α^K Γ(α) / Γ(α + N) Π (n_k − 1)!."""
    given = np.asarray(labels, dtype=object)
    sizes = np.bincount(numbered("labels", given, np.ones(given.size, dtype=bool))[1])
    rising = np.log(check_positive("alpha", alpha) + np.arange(sizes.sum())).sum()
    return float(len(sizes) * math.log(alpha) - rising + gammaln(sizes).sum())


def expected_clusters(n_items: int, alpha: float) -> float:
    """Σ α / (α + i), for i below N."""
    n_items, alpha = check_count("n_items", n_items, least=0), check_positive("alpha", alpha)
    if n_items < min(alpha, MOST_STICKS):  # the digammas would cancel
        return float(np.sum(alpha / (alpha + np.arange(n_items))))
    return float(alpha * (digamma(alpha + n_items) - digamma(alpha)))


@dataclass(frozen=True)
class DirichletProcess:
    """DP(α, G0), with G0 given by a function that draws from it."""

    alpha: float
    base: Base

    def __post_init__(self) -> None:
        check_positive("alpha", self.alpha)

    def draw_values(self, n_items: int, seed: Seed = None) -> np.ndarray:
        """Values from one random measure, which is integrated out."""
        rng = _generator(seed)
        labels = polya_urn(n_items, self.alpha, rng)
        return np.asarray(self.base(rng, int(labels.max(initial=-1)) + 1))[labels]

    def draw_measure(
        self, seed: Seed = None, tolerance: float = 1e-10
    ) -> tuple[np.ndarray, Floats]:
        """The atoms and weights of one random measure."""
        rng = _generator(seed)
        weights = stick_breaking(self.alpha, rng, tolerance)
        return np.asarray(self.base(rng, len(weights))), weights

    def posterior(self, observed: ArrayLike) -> "DirichletProcess":
        """DP(α + n, (α G0 + Σ δ_x) / (α + n))."""
        seen = np.array(observed, ndmin=1)

        def base(rng: np.random.Generator, size: int) -> np.ndarray:
            place = rng.random(size) * (len(seen) + self.alpha)
            is_new = place >= len(seen)
            values = np.concatenate([seen, self.base(rng, int(is_new.sum()))])
            return values[np.where(is_new, len(seen) + is_new.cumsum() - 1, place).astype(np.intp)]

        return DirichletProcess(self.alpha + len(seen), base) if len(seen) else self


def _generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(seed if seed is None else check_count("seed", seed, least=0))
