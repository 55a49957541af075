"""Puts data and prior into the kernels' standard units, and brings their draws back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dpmix.arrays import Ints
from dpmix.kernel_types import Target
from dpmix.timecourse.draws import Draw
from dpmix.timecourse.features import Moments, complete_first, make_features, sketches_of
from dpmix.timecourse.priors import Prior


@dataclass(frozen=True, eq=False)
class Posterior:
    target: Target
    prior: Prior
    place: Ints
    """Where each used item stands among the target's."""
    log_jacobian: float
    """Added to a log likelihood in standard units, it gives that of the data."""

    def draw(self, sampler: Any) -> Draw:
        """The present state of either backend's Sampler, in the order and units of the data."""
        sizes = sampler.sizes.astype(np.int32)
        return Draw(
            labels=sampler.labels.astype(np.min_scalar_type(len(sizes) - 1)).take(self.place),
            alpha=sampler.alpha,
            sizes=sizes,
            means=sampler.means @ self.target.features.basis.T * self.prior.unit + self.prior.mean,
            sds=np.exp(sampler.log_sds) * self.prior.unit,
        )


def standardise(
    moments: Moments, centred: bool, prior: Prior, sampler: str, warmup: int
) -> Posterior:
    # Tables often come sorted, and splits deal out items in their order, so it is shuffled.
    order = complete_first(moments, np.random.default_rng(0).permutation(len(moments.counts)))
    spectrum, basis = prior.spectrum()
    features = make_features(moments, order, prior.mean, prior.unit, basis, centred)
    target = Target(
        features=features,
        spectrum=spectrum,
        sd_priors=tuple(sd.in_units_of(prior.unit) for sd in prior.sds),
        alpha_shape=prior.alpha_shape,
        alpha_rate=prior.alpha_rate,
        alpha_update=prior.alpha_update,
        sampler=sampler,
        warmup=warmup,
        sketches=sketches_of(features),
    )
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    n_dimensions = int(moments.counts.sum()) - centred * len(order)
    return Posterior(target, prior, place, -n_dimensions * float(np.log(prior.unit)))
