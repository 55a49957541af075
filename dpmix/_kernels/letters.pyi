import numpy as np
from numpy.typing import NDArray

from dpmix.arrays import Floats

class Letters:
    codes: NDArray[np.uint8]
    def __init__(self, codes: NDArray[np.uint8], n_symbols: int) -> None: ...
    def expect(
        self, log_tables: Floats, log_weights: Floats, hard: bool
    ) -> tuple[float, Floats, Floats]: ...
    def log_densities(self, log_tables: Floats) -> Floats: ...
