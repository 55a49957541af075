"""The density of an item under a component that is not known yet: ∫ N(y | Θ, λ) dG0."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.parallel import serial_blas
from dpmix.timecourse.features import Moments
from dpmix.timecourse.priors import Prior
from dpmix.timecourse.summaries.membership import log_mean_exp

N_POINTS = 512
GENERATOR = np.array([1, 149, 113])  # a rank-1 lattice, which fills the cube evenly
ITEMS_AT_ONCE = 128
LOG_2PI = float(np.log(2 * np.pi))


def prior_log_density(moments: Moments, prior: Prior, centred: bool) -> Floats:
    """Θ is integrated out exactly, and the three standard deviations by quadrature.

    Given them, the replicate means are normal with covariance Σ0 + λφ 11ᵀ + diag(λτ + λε / n_j).
    """
    variances, totals = _quadrature(prior), moments.counts.sum(axis=1)
    curves = moments.deviations(np.arange(len(totals)), prior.mean, centred)
    patterns: dict[bytes, list[int]] = {}
    for item, counts in enumerate(moments.counts):
        patterns.setdefault(counts.tobytes(), []).append(item)
    densities = np.empty(len(totals))
    with serial_blas():
        for members in patterns.values():
            pattern = _Pattern(moments.counts[members[0]], prior, variances, centred)
            for start in range(0, len(members), ITEMS_AT_ONCE):
                some = members[start : start + ITEMS_AT_ONCE]
                densities[some] = pattern.log_density(curves[some], moments.within[some])
    return densities - (totals - centred) * LOG_2PI / 2


def _quadrature(prior: Prior) -> Floats:
    """(3, N_POINTS) variances of equal prior weight."""
    lattice = np.arange(N_POINTS) * GENERATOR[:, None] % N_POINTS
    shares, sds = (np.arange(N_POINTS) + 0.5) / N_POINTS, []
    for bounded, places in zip(prior.sds, lattice, strict=True):
        quantiles = np.full(N_POINTS, bounded.low)
        if bounded.family is not None:
            centre, width = bounded.family.outline()
            logs = np.clip(centre + width * np.sinh(np.linspace(-4, 4, 400)), *bounded.log_bounds())
            masses = [bounded.family.cdf(sd) for sd in np.exp(logs)]
            quantiles = np.exp(np.interp(masses[0] + shares * np.ptp(masses), masses, logs))
        sds.append(quantiles[places])
    return np.square(sds)


class _Pattern:
    """Items with the same replicate counts. One eigenbasis serves all points of the quadrature."""

    def __init__(self, counts: Ints, prior: Prior, variances: Floats, centred: bool) -> None:
        self.seen, self.variances, self.centred = counts > 0, variances, centred
        self.counts = n = counts[self.seen]
        self.covariance = prior.covariance[self.seen][:, self.seen]
        # With unequal counts, λτ I is at first replaced by a multiple of diag(1 / n_j).
        scales, (_, time, residual) = np.sqrt(n), variances
        spectrum, basis = np.linalg.eigh(self.covariance * scales * scales[:, None])
        self.basis = basis * scales[:, None]
        noise = residual + time / np.mean(1 / n)
        self.precisions = 1 / (np.maximum(spectrum, 0) + noise[:, None])
        self.log_determinants = -np.log(self.precisions).sum(axis=1) - np.log(n).sum()

    def log_density(self, curves: Floats, within: Floats) -> Floats:
        """Without the powers of 2π."""
        n, (item, time, residual) = self.counts, self.variances[:, :, None]
        curves, ones = curves[:, self.seen], self.basis.sum(axis=0)
        turned = curves @ self.basis
        between = self.log_determinants[:, None] + self._with_level(
            self.precisions @ turned.T**2,
            self.precisions @ (turned * ones).T,
            self.precisions @ ones[:, None] ** 2,
            item,
        )
        deviances = between + within / residual + (n - 1).sum() * np.log(residual) + np.log(n).sum()
        densities = log_mean_exp(-deviances / 2)
        if n.min() == n.max():
            return densities
        # The stand-in for λτ I is put right at each item's likeliest point.
        best = deviances.argmin(axis=0)
        exact = self.covariance + (time[best] + residual[best] / n)[:, :, None] * np.eye(len(n))
        sides = np.stack([curves, np.ones(curves.shape)], axis=2)
        forms = sides.transpose(0, 2, 1) @ np.linalg.solve(exact, sides)
        right = self._with_level(forms[:, 0, 0], forms[:, 0, 1], forms[:, 1, 1], item[best, 0])
        right += np.linalg.slogdet(exact)[1]
        return densities - (right - between[best, np.arange(len(best))]) / 2

    def _with_level(self, dd: Floats, d1: Floats, ones: Floats, item: Floats) -> Floats:
        """From dᵀPd, dᵀP1 and 1ᵀP1 without λφ, the quadratic form with it, plus what it adds to
        the log determinant."""
        if self.centred:
            return dd - d1**2 / ones + np.log(ones)
        return dd - item * d1**2 / (1 + item * ones) + np.log1p(item * ones)
