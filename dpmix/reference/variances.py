"""The scale parameters: each component's three λ, and the concentration α."""

from math import exp, lgamma, log, sqrt

import numpy as np

from dpmix.kernel_types import MOVES
from dpmix.reference.chain import Chain, Component
from dpmix.reference.noise_proposals import guess_noise

BEST_ACCEPTANCE = 0.44  # of a random walk in one dimension
LEAST_ALPHA = 1e-300  # a gamma draw of small shape can be exactly 0
ALPHA = MOVES.index("alpha")


def _adapt(chain: Chain, move: int, acceptance: float) -> None:
    if chain.sweep < chain.target.warmup:
        chain.log_steps[move] += (acceptance - BEST_ACCEPTANCE) / sqrt(chain.sweep + 10)


def update_variances(chain: Chain) -> None:
    """A random-walk step on each log σ in turn, given Θ, with μ integrated out."""
    free = [(which, prior) for which, prior in enumerate(chain.target.sd_priors) if prior.family]
    n_accepted, chain.loglik = np.zeros(3), 0.0
    for k, component in enumerate(chain.components):
        members = chain.members(k)
        steps = np.exp(chain.log_steps[:3]) * guess_noise(chain, chain.sum_of(members))[1]
        density = chain.density(members, component).sum()
        for which, prior in free:
            trial = Component(component.log_sd.copy(), component.mean)
            trial.log_sd[which] += steps[which] * chain.rng.standard_normal()
            log_ratio = prior.log_density(trial.log_sd[which])
            log_ratio -= prior.log_density(component.log_sd[which])
            tried = chain.density(members, trial).sum() if log_ratio > -np.inf else -np.inf
            if chain.record(MOVES[which], chain.log_uniform() < log_ratio + tried - density):
                component.log_sd, density = trial.log_sd, tried
                n_accepted[which] += 1
        chain.loglik += density
    for which, _ in free:
        _adapt(chain, which, n_accepted[which] / len(chain.components))


def update_alpha(chain: Chain) -> None:
    target, rng, n_items = chain.target, chain.rng, len(chain.labels)
    shape = target.alpha_shape + len(chain.components)

    def log_density(alpha: float) -> float:
        """Of log α given K."""
        return (
            shape * log(alpha) - target.alpha_rate * alpha + lgamma(alpha) - lgamma(alpha + n_items)
        )

    if target.alpha_update == "gibbs":  # Escobar and West (1995)
        rate = target.alpha_rate - log(rng.beta(chain.alpha + 1, n_items))
        takes_larger = rng.random() * (shape - 1 + n_items * rate) < shape - 1
        chain.alpha = max(rng.standard_gamma(shape - (not takes_larger)) / rate, LEAST_ALPHA)
    elif target.alpha_update == "metropolis":
        step = exp(chain.log_steps[ALPHA]) / sqrt(shape)
        proposed = chain.alpha * exp(step * rng.standard_normal())
        accepted = chain.log_uniform() < log_density(proposed) - log_density(chain.alpha)
        if chain.record("alpha", accepted and proposed > LEAST_ALPHA):
            chain.alpha = proposed
        _adapt(chain, ALPHA, accepted)
