"""The states that the chains kept, pooled, in the units of the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpmix.arrays import Floats, Ints


class Draw(NamedTuple):
    labels: Ints
    alpha: float
    sizes: Ints
    means: Floats
    sds: Floats


@dataclass(frozen=True, eq=False)
class Draws:
    """D evenly spaced states after warm-up, chain after chain, over the n used items.

    The number of components varies, so the components of all draws are stacked: those of draw
    d are the rows `rows(d)` of `sizes`, `means` and `sds`, and `labels[d]` counts from its first.
    """

    labels: Ints
    """(D, n), in the narrowest unsigned type that holds them."""
    chain: Ints
    """(D,)"""
    alpha: Floats
    """(D,)"""
    offsets: Ints
    """(D + 1,)"""
    sizes: Ints
    means: Floats
    """(·, J): Θ."""
    sds: Floats
    """(·, 3): the item, time and residual standard deviations, √λφ, √λτ and √λε."""

    def __len__(self) -> int:
        return len(self.labels)

    def rows(self, draw: int) -> slice:
        return slice(int(self.offsets[draw]), int(self.offsets[draw + 1]))

    def draw(self, draw: int) -> Draw:
        rows = self.rows(draw)
        return Draw(
            self.labels[draw],
            float(self.alpha[draw]),
            self.sizes[rows],
            self.means[rows],
            self.sds[rows],
        )


def pool(chains: Sequence[Sequence[Draw]]) -> Draws:
    draws = [draw for chain in chains for draw in chain]
    counts = [len(draw.means) for draw in draws]
    narrowest = np.min_scalar_type(max(counts, default=1) - 1)

    def stacked(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts) if parts else np.empty(0)

    return Draws(
        labels=np.array([draw.labels for draw in draws], dtype=narrowest),
        chain=np.repeat(np.arange(len(chains)), [len(chain) for chain in chains]),
        alpha=np.array([draw.alpha for draw in draws]),
        offsets=np.cumsum([0, *counts]),
        sizes=stacked([draw.sizes for draw in draws]),
        means=stacked([draw.means for draw in draws]),
        sds=stacked([draw.sds for draw in draws]),
    )
