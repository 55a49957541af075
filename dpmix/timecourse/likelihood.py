"""The exact log density of items under given components, in the units of the data."""

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.backends import kernel
from dpmix.errors import InputError
from dpmix.kernel_types import RESIDUAL
from dpmix.timecourse.data import as_values
from dpmix.timecourse.features import Moments, complete_first, make_features


class Items:
    """An (n, J, R) array, NaN where missing, prepared once for scoring many times.

    With `centred`, an item's level has a flat prior, so only its shape counts.
    """

    def __init__(self, values: ArrayLike, centred: bool = False, backend: str = "compiled") -> None:
        values = as_values(values)
        self.moments = moments = Moments(values)
        # Without an offset, the expanded squares would cancel.
        self.offset = moments.average_curve(moments.typical_items(centred), centred)
        order = complete_first(moments, np.arange(len(values)))
        basis = np.eye(values.shape[1])
        self.features = make_features(moments, order, self.offset, 1.0, basis, centred)
        self._backend = backend
        self._scorer = kernel(backend, "scoring").Scorer(self.features)
        self._complete_before = np.concatenate([[0], np.cumsum(moments.complete)])

    def __len__(self) -> int:
        return len(self.features.rows)

    def log_density(
        self, means: ArrayLike, sds: ArrayLike, start: int = 0, stop: int | None = None
    ) -> Floats:
        """(K, stop − start), for (K, J) mean curves and (K, 3) item, time and residual sds."""
        curves = np.array(means, dtype=float, ndmin=2, order="C")
        variances = np.array(sds, dtype=float, ndmin=2, order="C") ** 2
        if curves.shape[1:] != self.offset.shape or variances.shape != (len(curves), 3):
            raise InputError(
                f"means must be (K, {len(self.offset)}) and sds (K, 3), "
                f"not {curves.shape} and {variances.shape}"
            )
        if not (np.isfinite(curves).all() and np.isfinite(variances).all()):
            raise InputError("means and sds must be finite")
        if not (variances[:, RESIDUAL] > 0).all():
            raise InputError("a residual standard deviation must be positive")
        curves -= self.offset

        def score(first: int, last: int) -> Floats:
            scoring = kernel(self._backend, "scoring")
            return scoring.log_density(self._scorer, curves, variances, first, last)

        start, stop, _ = slice(start, stop).indices(len(self))
        stop = max(start, stop)
        first, last = self._complete_before[[start, stop]]
        gappy_range = self.features.n_complete + np.array([start - first, stop - last])
        if last - first == stop - start:
            return score(first, last)
        if first == last:
            return score(*gappy_range)
        complete = self.moments.complete[start:stop]
        densities = np.empty((len(curves), stop - start))
        densities[:, complete], densities[:, ~complete] = score(first, last), score(*gappy_range)
        return densities
