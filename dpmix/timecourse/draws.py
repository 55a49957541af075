"""The states that the chains kept, pooled, in the units of the data."""

from dataclasses import dataclass

from dpmix.arrays import Floats, Ints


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
