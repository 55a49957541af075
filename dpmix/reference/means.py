"""Θ given a component's members and λ: its draw, and the likelihood with it integrated out."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import COUNT, CURVE, LEVEL2, SHAPE, WITHIN
from dpmix.reference.chain import Chain
from dpmix.reference.scoring import LOG_2PI


def precisions(chain: Chain, variances: Floats) -> tuple[Floats, Floats]:
    """p and r, where a complete item's ȳ has the precision P = p (I − e eᵀ) + r e eᵀ."""
    features = chain.features
    item, time, residual = variances.T
    across = time + residual / features.n_replicates
    return 1 / across, (not features.centred) / (across + features.n_times * item)


def _conditional(
    chain: Chain, count: Floats, total: Floats, p: Floats, r: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Given `count` curves of precision P that sum to `total`, Θ has the covariance
    diag(D) + γ De (De)ᵀ, and that times h = P·total as its mean. Returns D, γ, h and the
    log determinant of the prior's covariance over that one. It broadcasts over components."""
    e, s = chain.features.level, chain.target.spectrum
    count, p, r = (np.asarray(x)[..., None] for x in (count, p, r))
    growth = 1 + count * p * s
    kappa = np.sum(e**2 * (1 + count * r * s) / growth, axis=-1, keepdims=True)
    h = p * total - (p - r) * (total @ e)[..., None] * e
    log_determinant = np.log(growth).sum(axis=-1) + np.log(kappa[..., 0])
    return s / growth, (count * (p - r) / kappa)[..., 0], h, log_determinant


def evidence_of_sums(chain: Chain, sums: Floats, variances: Floats) -> Floats:
    """The log marginal likelihood of complete items, from their summed feature rows."""
    features = chain.features
    n_times, n_replicates, e = features.n_times, features.n_replicates, features.level
    (p, r), residual = precisions(chain, variances), variances[..., 2]
    log_level = np.log(n_times / (2 * np.pi)) if features.centred else -np.log(r)
    log_norm = (
        n_times * (n_replicates * LOG_2PI + (n_replicates - 1) * np.log(residual))
        + n_times * np.log(n_replicates)
        - (n_times - 1) * np.log(p)
        + log_level
    )
    count, total = sums[..., COUNT], sums[..., CURVE : CURVE + n_times]
    at_zero = count * log_norm + sums[..., WITHIN] / residual
    at_zero += p * sums[..., SHAPE] + r * sums[..., LEVEL2]
    d, gamma, h, log_determinant = _conditional(chain, count, total, p, r)
    explained = (d * h**2).sum(axis=-1) + gamma * ((d * h) @ e) ** 2
    return 0.5 * (explained - at_zero - log_determinant)


def log_predictive(chain: Chain, row: Floats, sums: Floats, variances: Floats) -> Floats:
    """log(size x the density of one more feature row) for each component; -inf if it is empty."""
    gain = evidence_of_sums(chain, sums + row, variances) - evidence_of_sums(chain, sums, variances)
    with np.errstate(divide="ignore"):
        return np.log(sums[:, COUNT]) + gain


def _dense_conditional(chain: Chain, members: Ints, variances: Floats) -> tuple[Floats, Floats]:
    """L and L⁻¹h, where Θ by time has the precision L Lᵀ and the mean (L Lᵀ)⁻¹ h."""
    basis, curves = chain.features.basis, chain.items.curves[members]
    u, _, level_variance = chain.items.weights(members, variances)
    precision = basis / chain.target.spectrum @ basis.T
    precision += np.diag(u.sum(axis=0)) - (level_variance * u.T) @ u
    h = (u * curves).sum(axis=0) - (level_variance * (u * curves).sum(axis=1)) @ u
    lower: Floats = np.linalg.cholesky(precision).astype(float)
    return lower, np.linalg.solve(lower, h)


def evidence(chain: Chain, members: Ints, variances: Floats) -> float:
    """The log marginal likelihood of any items."""
    lower, whitened = _dense_conditional(chain, members, variances)
    at_zero = chain.items.density(members, np.zeros(len(lower)), variances).sum()
    log_root = np.log(np.diag(lower)).sum() + 0.5 * np.log(chain.target.spectrum).sum()
    return float(at_zero + 0.5 * whitened @ whitened - log_root)


def draw_mean_from_sum(chain: Chain, count: Floats, total: Floats, p: Floats, r: Floats) -> Floats:
    d, gamma, h, _ = _conditional(chain, count, total, p, r)
    de = d * chain.features.level
    spread = np.sqrt(d) * chain.rng.standard_normal(len(d))
    spread += np.sqrt(max(float(gamma), 0)) * chain.rng.standard_normal() * de
    return d * h + gamma * (de @ h) * de + spread


def draw_mean(chain: Chain, members: Ints, variances: Floats) -> Floats:
    """Θ given the data, with the items' own curves integrated out."""
    features = chain.features
    if members.max() < features.n_complete:
        sums = chain.sum_of(members)
        total = sums[CURVE : CURVE + features.n_times]
        return draw_mean_from_sum(chain, sums[COUNT], total, *precisions(chain, variances))
    lower, whitened = _dense_conditional(chain, members, variances)
    curve = np.linalg.solve(lower.T, whitened + chain.rng.standard_normal(len(lower)))
    return features.basis.T @ curve
