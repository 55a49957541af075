"""The E-step and M-step for time courses.

Θ is integrated out variationally: a component holds the mean of Θ's Gaussian posterior, and

- DOUBT: what the spread of that posterior takes from each item's expected log density;
- LOG_PRIOR: the variances' log prior, less the posterior's divergence from Θ's prior.

The objective is thus a lower bound on the log likelihood with Θ integrated out. Missing values are
latent: the E-step scores the seen values exactly, and sums the features that each item is expected
to have once complete. So one M-step serves all data.
"""

import numpy as np

from dpmix.arrays import Floats
from dpmix.kernel_types import DOUBT, LOG_PRIOR, MEAN, WITHIN
from dpmix.reference.scoring import Scorer, log_density
from dpmix.shares import assign

VARIANCE_STEPS = 2


def expect(items: Scorer, components: Floats, log_weights: Floats) -> tuple[float, Floats]:
    """The bound on the log likelihood, and each component's sums."""
    means, variances = components[:, MEAN:], components[:, :3]
    densities = log_density(items, means, variances, 0, len(items.curves))
    shares, logliks = assign(densities, log_weights - components[:, DOUBT], hard=False)
    sums = [s @ _completed(items, *own) for s, *own in zip(shares, means, variances, strict=True)]
    return float(logliks.sum()), np.array(sums)


def _completed(items: Scorer, mean: Floats, variances: Floats) -> Floats:
    """(N, 4 + J): the expected 1, W, SHAPE, LEVEL² and curve of each item in one component."""
    features, n, seen = items.features, items.counts, items.curves
    n_replicates, (_, time, residual) = features.n_replicates, variances
    u, _, level_variance = items.weights(np.arange(len(n)), variances)
    d = seen - features.basis @ mean
    level = level_variance * (u * d).sum(axis=1)  # the posterior mean of φ
    rest = 1 - time * u  # the part of d − φ that τ does not take
    left = rest * (d - level[:, None])  # ȳ less the item's own curve μ
    lost = 1 - n / n_replicates

    filled = seen - lost * left
    with_level = lost * rest  # how a filled mean moves with φ
    spread = (lost * (lost * time * rest + residual / n_replicates)).sum(axis=1)
    squares = (filled**2).sum(axis=1) + level_variance * (with_level**2).sum(axis=1) + spread
    level2 = filled.sum(axis=1) ** 2 + level_variance * with_level.sum(axis=1) ** 2 + spread
    level2 /= features.n_times
    left2 = left**2 + level_variance[:, None] * rest**2 + time * rest
    added = lost * (n * left2 + (n_replicates - 1) * residual)
    within = features.rows[:, WITHIN] + added.sum(axis=1)
    ones = np.ones(len(n))
    return np.column_stack([ones, within, squares - level2, level2, filled @ features.basis])


def maximise(
    items: Scorer, spectrum: Floats, prior: Floats, sums: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Components for the sums, improved from the given variances, and the merit of each.

    An item's values split into three independent strata: its level, its shape, and the scatter of
    its replicates. Their variances are `variances @ loads`.
    """
    features = items.features
    n_times, n_replicates = features.n_times, features.n_replicates
    loads = np.tril(np.ones((3, 3))) * [[n_times * n_replicates], [n_replicates], [1]]
    dof = sums[:, :1] * [not features.centred, n_times - 1, n_times * (n_replicates - 1)]
    _, squares = _update_means(items, spectrum, sums, variances @ loads)
    variances = _update_variances(dof, squares, loads, prior, variances)
    components, squares = _update_means(items, spectrum, sums, variances @ loads)
    components[:, :3] = variances
    components[:, LOG_PRIOR] += _log_prior(prior, variances)
    return components, _loglik(dof, squares, variances @ loads) + components[:, LOG_PRIOR]


def _update_means(
    items: Scorer, spectrum: Floats, sums: Floats, strata: Floats
) -> tuple[Floats, Floats]:
    """Θ's posterior given the strata's variances, and the squares that it leaves in each."""
    features = items.features
    n_replicates, e, has_level = features.n_replicates, features.level, not features.centred
    (n, within, shape, level2), total = sums[:, :4].T, sums[:, 4:]
    on_level = np.outer(e, e)
    on_shape = np.eye(len(e)) - on_level
    precision = n_replicates * (
        on_shape / strata[:, 1, None, None] + has_level * on_level / strata[:, 0, None, None]
    )
    covariance = np.linalg.inv(np.diag(1 / spectrum) + n[:, None, None] * precision)
    mean = np.einsum("kij,kjl,kl->ki", covariance, precision, total, optimize=True)
    second = covariance + mean[:, :, None] * mean[:, None, :]
    scatter = n[:, None, None] * second - 2 * total[:, :, None] * mean[:, None, :]

    components = np.zeros((len(n), MEAN + len(e)))
    components[:, MEAN:] = mean
    components[:, DOUBT] = 0.5 * (precision * covariance).sum(axis=(1, 2))
    divergence = np.einsum("kjj,j->k", second, 1 / spectrum) - len(e) + np.log(spectrum).sum()
    components[:, LOG_PRIOR] = -0.5 * (divergence - np.linalg.slogdet(covariance)[1])
    in_level = has_level * n_replicates * (level2 + (scatter * on_level).sum(axis=(1, 2)))
    in_shape = n_replicates * (shape + (scatter * on_shape).sum(axis=(1, 2)))
    return components, np.maximum(np.column_stack([in_level, in_shape, within]), 0)


def _update_variances(
    dof: Floats, squares: Floats, loads: Floats, prior: Floats, variances: Floats
) -> Floats:
    """The moment estimate where it does better, then steps that each maximise a minorant.

    The minorant is a sum over the three variances, so holding
    one within its bounds cannot lower the objective.
    """
    typical, strength, low, high = prior
    guess, below = np.empty_like(variances), np.zeros(len(variances))
    for which in (2, 1, 0):
        stratum = 1 if which == 2 and not dof[:, 2].any() else which  # without replicates
        excess = np.maximum(squares[:, stratum] - dof[:, stratum] * below, 0) / loads[which, 0]
        weight = strength[which] + 1e-300
        estimate = (excess + weight * typical[which]) / (dof[:, stratum] + weight)
        guess[:, which] = np.clip(estimate, low[which], high[which])
        below = below + loads[which, 0] * guess[:, which]
    new, old = (_loglik(dof, squares, v @ loads) + _log_prior(prior, v) for v in (guess, variances))
    variances = np.where((new > old)[:, None], guess, variances)

    free = strength > 0
    for _ in range(VARIANCE_STEPS):
        strata = variances @ loads
        slope = ((dof / strata) @ loads.T)[:, free]
        pull = ((squares / strata**2) @ loads.T * variances**2 + strength * typical)[:, free]
        root = 2 * pull / (strength[free] + np.sqrt(strength[free] ** 2 + 4 * slope * pull))
        variances[:, free] = np.clip(root, low[free], high[free])
    return variances


def _loglik(dof: Floats, squares: Floats, strata: Floats) -> Floats:
    return -0.5 * (dof * np.log(strata) + squares / strata).sum(axis=1)


def _log_prior(prior: Floats, variances: Floats) -> Floats:
    """Inverse gamma: as if each free variance had been seen `strength` times to be `typical`."""
    typical, strength = prior[:2, prior[1] > 0]
    ratio = typical / variances[:, prior[1] > 0]
    return -0.5 * (ratio - 1 - np.log(ratio)) @ strength
