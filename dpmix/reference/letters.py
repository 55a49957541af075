"""The E-step for sequences of one length."""

import numpy as np
from numpy.typing import NDArray

from dpmix.arrays import Floats
from dpmix.shares import assign


class Letters:
    """(N, L) symbols, each below `n_symbols`."""

    def __init__(self, codes: NDArray[np.uint8], n_symbols: int) -> None:
        self.codes, self.n_symbols = codes, n_symbols

    def expect(
        self, log_tables: Floats, log_weights: Floats, hard: bool
    ) -> tuple[float, Floats, Floats]:
        """The log likelihood, (K, L, S) expected counts and K sizes, for (K, L, S) log tables."""
        shares, logliks = assign(self.log_densities(log_tables), log_weights, hard)
        counts = np.empty_like(log_tables)
        for symbol in range(self.n_symbols):
            counts[:, :, symbol] = shares @ (self.codes == symbol)
        return float(logliks.sum()), counts, shares.sum(axis=1)

    def log_densities(self, log_tables: Floats) -> Floats:
        """(K, N): each sequence's log probability in each family."""
        positions = np.arange(self.codes.shape[1])
        return np.array([table[positions, self.codes].sum(axis=1) for table in log_tables])
