"""Each item's own curve μ = Θ + φ + τ, and Θ given those curves."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import CURVE
from dpmix.reference.chain import Chain, Component
from dpmix.reference.means import draw_mean, draw_mean_from_sum

LEAST_TIME_SHARE = 1e-10  # of λε. With less λτ, μ would pin Θ's shape for good.


def draw_complete_curves(chain: Chain, items: Ints, component: Component) -> Floats:
    """In the basis. With the gain G = A (A + λε/R I)⁻¹, μ ~ N(Θ + G (ȳ − Θ), λε/R G)."""
    features, (item, time, residual) = chain.features, component.variances
    n_times, error = features.n_times, residual / features.n_replicates
    along = np.outer(features.level, features.level)
    level_gain = 1.0 if features.centred else 1 - error / (time + n_times * item + error)
    gain = time / (time + error) * (np.eye(n_times) - along) + level_gain * along
    curves = features.rows[items, CURVE : CURVE + n_times]
    spread = chain.rng.standard_normal(curves.shape) @ np.linalg.cholesky(error * gain).T
    return component.mean + (curves - component.mean) @ gain + spread


def draw_gappy_curves(chain: Chain, items: Ints, component: Component) -> Floats:
    """In the basis. First φ with τ integrated out, then each τ."""
    basis, time = chain.features.basis, component.variances[1]
    u, _, level_variance = chain.items.weights(items, component.variances)
    normals = chain.rng.standard_normal((len(items), 1 + len(basis)))
    d = chain.items.curves[items] - basis @ component.mean
    phi = (level_variance * (u * d).sum(axis=1) + np.sqrt(level_variance) * normals[:, 0])[:, None]
    tau = time * u * (d - phi) + np.sqrt(time * np.maximum(1 - time * u, 0)) * normals[:, 1:]
    return component.mean + (phi + tau) @ basis


def draw_mean_through_curves(chain: Chain, members: Ints, component: Component) -> Floats:
    features, (item, time, residual) = chain.features, component.variances
    if time < LEAST_TIME_SHARE * residual:
        return draw_mean(chain, members, component.variances)
    is_gappy = members >= features.n_complete
    total = draw_gappy_curves(chain, members[is_gappy], component).sum(axis=0)
    total += draw_complete_curves(chain, members[~is_gappy], component).sum(axis=0)
    level_precision = (not features.centred) / (time + features.n_times * item)
    return draw_mean_from_sum(chain, np.array(len(members)), total, 1 / time, level_precision)
