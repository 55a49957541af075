from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpmix._kernels.sampler import Sampler
from dpmix.arrays import Floats

API: object

class Stepper:
    def __init__(
        self,
        sampler: Sampler,
        place: ArrayLike,
        offset: ArrayLike,
        unit: float,
        log_jacobian: float,
        n_replicates: int,
        as_values: Callable[[ArrayLike], Floats],
    ) -> None: ...
    def advance(self, n_sweeps: int = 1) -> None: ...
    def score(self, values: ArrayLike) -> Floats: ...
    @property
    def labels(self) -> NDArray[np.int32]: ...
    @property
    def sizes(self) -> NDArray[np.int32]: ...
    @property
    def means(self) -> Floats: ...
    @property
    def sds(self) -> Floats: ...
    @property
    def n_components(self) -> int: ...
    @property
    def alpha(self) -> float: ...
    @property
    def loglik(self) -> float: ...
    @property
    def sweep(self) -> int: ...
