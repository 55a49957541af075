"""Metropolis-Hastings reassignment, with new components drawn from G0."""

import numpy as np

from dpmix.reference.chain import Chain, Component


def fu_ratio(alpha: float, n_components: int, n_own: int, n_target: int) -> float:
    """The Hastings ratio of Fu et al. (2013), less the likelihood. A new target has size 0."""
    if n_own == 1 and n_target:
        return n_target / alpha * n_components / (n_components - 1)
    if n_own == 1:
        return 1.0
    if n_target:
        return n_target / (n_own - 1)
    return alpha / (n_own - 1) * n_components / (n_components + 1)


def propose_uniformly(chain: Chain, item: int) -> tuple[int, float]:
    """Any other label, or a new one, with equal chance."""
    own, n_components = chain.labels[item], len(chain.components)
    target = chain.random_below(n_components)
    target += int(target >= own)
    sizes = len(chain.members(own)), len(chain.members(target))
    return target, fu_ratio(chain.alpha, n_components, *sizes)


def propose_from_urn(chain: Chain, item: int) -> tuple[int, float]:
    """Neal's (2000) algorithm 5: the prior proposes, so it drops out of the ratio."""
    others = np.delete(chain.labels, item)
    place = chain.rng.random() * (len(others) + chain.alpha)
    return int(others[int(place)]) if place < len(others) else len(chain.components), 1.0


def _draw_from_base(chain: Chain) -> Component:
    log_sd = np.array([prior.draw(chain.rng) for prior in chain.target.sd_priors])
    spectrum = chain.target.spectrum
    return Component(log_sd, np.sqrt(spectrum) * chain.rng.standard_normal(len(spectrum)))


def propose_labels(chain: Chain) -> None:
    propose = propose_uniformly if chain.target.sampler == "fu" else propose_from_urn
    for item in range(len(chain.labels)):
        own, only = chain.labels[item], np.array([item])
        target, ratio = propose(chain, item)
        if target == own:
            continue
        is_new = target == len(chain.components)
        component = _draw_from_base(chain) if is_new else chain.components[target]
        gain = chain.density(only, component)[0] - chain.density(only, chain.components[own])[0]
        if chain.record("reassignment", chain.log_uniform() < np.log(ratio) + gain):
            if is_new:
                chain.components.append(component)
            chain.labels[item] = target
            chain.drop_if_empty(own)
