"""λ for a new component, from a guess at its posterior."""

import numpy as np

from dpmix.arrays import Floats
from dpmix.kernel_types import (
    COUNT,
    CURVE,
    DOF,
    ITEM,
    LEVEL,
    LEVEL2,
    RESIDUAL,
    SHAPE,
    SHARE,
    TIME,
    WITHIN,
)
from dpmix.reference.chain import Chain

LAPLACE_SCALE = 0.8  # the Laplace distribution nearest to a standard normal


def analyse(chain: Chain, sums: Floats) -> tuple[Floats, Floats]:
    """Sums of squares and their degrees of freedom: between replicates, shapes and levels."""
    count, level2, total = sums[COUNT], sums[LEVEL] ** 2, sums[CURVE:]
    squares = [
        sums[WITHIN],
        sums[SHAPE] - (total @ total - level2) / count,
        sums[LEVEL2] - level2 / count,
    ]
    dof = [
        sums[DOF],
        (count - 1) * (chain.features.n_times - 1),
        (count - 1) * (not chain.features.centred),
    ]
    return np.array(squares), np.array(dof)


def guess_noise(chain: Chain, sums: Floats) -> tuple[Floats, Floats]:
    """The centre and width of each log σ. Each variance is what the finest stratum that shows it
    has left after the finer ones, weighed against the outline of its prior."""
    n_times = chain.features.n_times
    squares, dofs = analyse(chain, sums)
    between = 1 if n_times > 1 else 2
    source = {RESIDUAL: 0 if chain.features.n_replicates > 1 else between, TIME: between, ITEM: 2}
    centres, widths, explained = np.zeros(3), np.zeros(3), 0.0
    for which, stratum in source.items():
        prior, dof = chain.target.sd_priors[which], dofs[stratum]
        low, high = prior.log_bounds()
        centre, spread = prior.family.outline() if prior.family else (low, 1.0)
        repeats = n_times if which == ITEM else 1
        excess, precision = repeats * np.exp(2 * centre), 1 / spread**2
        if prior.family and dof > 0:
            least = explained * np.sqrt(0.5 / dof) + prior.low**2
            excess = max(squares[stratum] / dof - explained, least)
            information = 2 * dof * (excess / (explained + excess)) ** 2
            precision += information
            centre += information / precision * (0.5 * np.log(excess / repeats) - centre)
        centres[which], widths[which] = min(max(centre, low), high), precision**-0.5
        explained += excess * (sums[SHARE] / sums[COUNT] if which == RESIDUAL else 1)
    return centres, widths


def propose_noise(chain: Chain, sums: Floats) -> Floats:
    """Each log σ from a Laplace distribution around the guess."""
    log_sd, widths = guess_noise(chain, sums)
    for which, prior in enumerate(chain.target.sd_priors):
        if prior.family:
            offset = LAPLACE_SCALE * widths[which] * chain.rng.standard_exponential()
            log_sd[which] += offset if chain.rng.random() < 0.5 else -offset
    return log_sd


def noise_weight(chain: Chain, sums: Floats, log_sd: Floats) -> float:
    """log(prior / density of `propose_noise`)."""
    centres, widths = guess_noise(chain, sums)
    scales = LAPLACE_SCALE * widths
    return sum(
        prior.log_density(log_sd[i])
        + abs(log_sd[i] - centres[i]) / scales[i]
        + np.log(2 * scales[i])
        for i, prior in enumerate(chain.target.sd_priors)
        if prior.family
    )
