"""What the time-course steps of both backends read and write. All of it is in standard units:
the data less the prior's mean curve, divided by their spread."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpmix.arrays import Floats
from dpmix.distributions import BoundedSd

LANES = 8  # rows are padded to a multiple of this, for the vector routines
BLOCK = 224  # items scored at once: they stay in cache, and the stride is no power of two

# The columns of a feature row. A complete item's log density is linear in those from WITHIN on.
DOF = 0  # Σ (n_j − 1): the degrees of freedom of WITHIN
SHARE = 1  # the mean of 1 / n_j: how much of λε reaches a replicate mean
GAPPY = 2  # 1 for an item with gaps
LEVEL = 3  # e·ȳ, with e = 1/√J
WITHIN = 4  # W: the sum of squares around the replicate means
SHAPE = 5  # ‖ȳ‖² − LEVEL²
LEVEL2 = 6  # LEVEL²
COUNT = 7  # 1
CURVE = 8  # ȳ in the basis, from here on

ITEM, TIME, RESIDUAL = range(3)  # φ, τ and ε
DOUBT, LOG_PRIOR, MEAN = 3, 4, 5  # in EM, these columns follow a component's three variances
SAMPLERS = ("gibbs", "fu", "neal")
ALPHA_UPDATES = ("gibbs", "metropolis", "fixed")
MOVES = ("item_sd", "time_sd", "residual_sd", "alpha", "reassignment", "birth", "split", "merge")
TRACED = ("n_components", "loglik", "alpha")


def padded(length: int, multiple: int = LANES) -> int:
    return -(-length // multiple) * multiple


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES)
    skip = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


@dataclass(frozen=True, eq=False)
class Features:
    """n items: first the complete ones, then the g with gaps (fewer than R values somewhere).

    The row of an item with gaps is a sketch that only steers proposals. Its likelihood comes
    from `gappy_means`, `gappy_counts` and `gappy_tallies`.
    """

    n_replicates: int
    centred: bool
    basis: Floats
    """(J, J), orthonormal columns."""
    rows: Floats
    """(n, CURVE + padded J)"""
    blocks: Floats
    """(blocks, J + 4, BLOCK): the complete items' linear features, transposed for dgemm."""
    gappy_means: Floats
    """(g, padded J): ȳ by time, 0 where nothing was seen."""
    gappy_counts: NDArray[np.int32]
    """(g, padded J): n_j."""
    gappy_tallies: Floats
    """(g, R + 1): W, then how many times have 1, 2, ..., R values."""

    @property
    def n_times(self) -> int:
        return len(self.basis)

    @property
    def n_complete(self) -> int:
        return len(self.rows) - len(self.gappy_means)

    @property
    def level(self) -> Floats:
        """e in the basis."""
        return self.basis.sum(axis=0) / np.sqrt(self.n_times)


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior, and the sampler to explore it with."""

    features: Features
    spectrum: Floats
    """(J,): Θ's prior variances along the basis, in which its coordinates are independent."""
    sd_priors: tuple[BoundedSd, ...]
    alpha_shape: float
    alpha_rate: float
    alpha_update: str
    sampler: str
    warmup: int
    """Step sizes and effort adapt during this many sweeps."""
    sketches: Features | None = None
    """Where gaps are few: the items that have them, as if complete, to propose labels with."""


@dataclass(frozen=True, eq=False)
class ChainState:
    """All that a chain needs to go on as if it had never stopped."""

    labels: NDArray[np.int32]
    means: Floats
    """(K, J): Θ in the basis."""
    log_sds: Floats
    """(K, 3)"""
    sums: Floats
    """(K, row): each component's feature sums. They are updated in place, rounding and all."""
    alpha: float
    sweep: int
    cursor: int
    """The next item to visit."""
    typical_components: int
    """K when warm-up ended. The number of costly moves in a sweep follows it."""
    log_steps: Floats
    """(4,): the random walks' scales, for the first four MOVES."""
    moves: NDArray[np.int64]
    """(MOVES, 2): proposed and accepted since warm-up."""
    generator: dict[str, Any]
    """The state of an SFC64."""
