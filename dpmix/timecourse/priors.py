"""The priors as the user states them, and as they stand once the data have filled them in."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.distributions import BoundedSd, LogNormal, SdPrior
from dpmix.errors import InputError, check_choice, check_positive
from dpmix.kernel_types import ALPHA_UPDATES, ITEM, RESIDUAL, TIME
from dpmix.timecourse.curve_priors import NAMED, CurvePrior, Independent
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.features import Moments
from dpmix.timecourse.scales import LEAST_SHARE, MOST_SPREADS, Scales, measure_scales

SD_NAMES = ("item_sd", "time_sd", "residual_sd")
DEFAULT_SPREADS = (1.5, 1.25, 1.0)  # of log σ: the data say least about the first


@dataclass(frozen=True, eq=False)
class Prior:
    """G0 and the prior of α, in the units of the data."""

    mean: Floats
    covariance: Floats
    curves: CurvePrior
    sds: tuple[BoundedSd, ...]
    """Of the item, time and residual standard deviations. One that the design cannot tell from
    another is fixed at 0, and the other stands for both."""
    alpha: float
    """Its starting value, or its only one."""
    alpha_shape: float
    alpha_rate: float
    alpha_update: str
    unit: float
    """The data's spread, which the kernels take as 1."""

    def spectrum(self) -> tuple[Floats, Floats]:
        """The variances and directions of Θ's independent coordinates, in standard units."""
        variances, basis = np.linalg.eigh(self.covariance / self.unit**2)
        return np.maximum(variances, 1e-10 * variances.max()), np.ascontiguousarray(basis)

    def sample_components(self, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """(n, J) mean curves and (n, 3) standard deviations from G0."""
        variances, basis = self.spectrum()
        coordinates = rng.standard_normal((n, len(basis))) * np.sqrt(variances)
        log_sds = np.reshape([sd.draw(rng) for _ in range(n) for sd in self.sds], (n, 3))
        return self.mean + self.unit * coordinates @ basis.T, np.exp(log_sds)


@dataclass(frozen=True, eq=False, kw_only=True)
class PriorChoices:
    """Whatever is left None follows the scale of the data."""

    curves: CurvePrior | str | None = None
    """Θ's prior, or its name: "ou" (the default over times), "brownian", "brownian-drift" or
    "independent" (the default over unordered conditions)."""
    mean: ArrayLike | None = None
    """Θ's prior mean: a number or a curve. By default, the average of the items."""
    item_sd: SdPrior | float | None = None
    """√λφ. A number fixes it, as it does the next two."""
    time_sd: SdPrior | float | None = None
    """√λτ."""
    residual_sd: SdPrior | float | None = None
    """√λε."""
    alpha: float | None = None
    """A number fixes α, or is its start if `alpha_update` says how it moves."""
    alpha_prior: tuple[float, float] = (1.0, 1.0)
    """The shape and rate of α's gamma prior."""
    alpha_update: str | None = None
    """One of "gibbs", "metropolis" and "fixed"."""

    def __post_init__(self) -> None:
        if not isinstance(self.curves, CurvePrior | None):
            check_choice("curves", self.curves, NAMED)
        for name in SD_NAMES:
            value = getattr(self, name)
            may_vanish = name != "residual_sd" and isinstance(value, Real) and value == 0
            if not (isinstance(value, SdPrior | None) or may_vanish):
                check_positive(name, value)
        if self.alpha is not None:
            check_positive("alpha", self.alpha)
        if np.shape(self.alpha_prior) != (2,):
            raise InputError(f"alpha_prior must be (shape, rate), not {self.alpha_prior!r}")
        check_positive("alpha_prior's shape", self.alpha_prior[0])
        check_positive("alpha_prior's rate", self.alpha_prior[1])
        if self.alpha_update is not None:
            check_choice("alpha_update", self.alpha_update, ALPHA_UPDATES)
        if self.mean is not None:
            object.__setattr__(self, "mean", _frozen_curve(self.mean))

    def resolve(self, data: TimeCourses, moments: Moments) -> Prior:
        """The prior for these data; `moments` are those of its used rows."""
        n_times = moments.counts.shape[1]
        if np.size(0 if self.mean is None else self.mean) not in (1, n_times):
            raise InputError(f"the prior's mean must be one number or {n_times}")
        items = moments.typical_items(data.centred)
        mean = moments.average_curve(items, data.centred) if self.mean is None else self.mean
        mean = np.array(np.broadcast_to(mean, n_times), dtype=float)
        times = np.arange(n_times, dtype=float) if data.times is None else data.times
        groups = np.unique(np.asarray(data.groups), return_inverse=True)[1]
        order = np.lexsort((times, groups))
        neighbours = np.array([order[:-1], order[1:]])[:, np.diff(groups[order]) == 0]
        gaps = times[neighbours[1]] - times[neighbours[0]]
        scales = measure_scales(moments, items, mean, data.centred, neighbours, gaps)

        curves = self._curve_prior(ordered=data.times is not None).completed(scales.curves)
        covariance = np.zeros((n_times, n_times))
        for group in range(groups.max() + 1):
            points = np.flatnonzero(groups == group)
            covariance[np.ix_(points, points)] = curves.covariance(times[points])
        if not isinstance(self.curves, CurvePrior):
            # Else a component far above the rest would be taken for one with a large λφ.
            covariance += max(scales.level_sd**2 - covariance.mean(), 0)
        hidden = {ITEM: data.centred or n_times == 1, TIME: moments.n_replicates == 1}
        shape, rate = self.alpha_prior
        return Prior(
            mean=mean,
            covariance=covariance,
            curves=curves,
            sds=tuple(self._sd_prior(which, scales, hidden.get(which)) for which in range(3)),
            alpha=float(self.alpha or shape / rate),
            alpha_shape=float(shape),
            alpha_rate=float(rate),
            alpha_update=self.alpha_update or ("gibbs" if self.alpha is None else "fixed"),
            unit=scales.spread,
        )

    def _curve_prior(self, ordered: bool) -> CurvePrior:
        chosen = self.curves or ("ou" if ordered else "independent")
        prior = NAMED[chosen] if isinstance(chosen, str) else chosen
        if not ordered and not isinstance(prior, Independent):
            raise InputError('unordered conditions have no times: use curves="independent"')
        return prior

    def _sd_prior(self, which: int, scales: Scales, hidden: bool | None) -> BoundedSd:
        chosen = getattr(self, SD_NAMES[which])
        if hidden:
            return BoundedSd(None, 0.0, 0.0)
        if isinstance(chosen, Real):
            return BoundedSd(None, float(chosen), float(chosen))
        family = chosen or LogNormal(scales.sds[which], DEFAULT_SPREADS[which])
        # Identical replicates would drive λε to 0, and the likelihood to infinity.
        floor = max(LEAST_SHARE * scales.spread, (which == RESIDUAL) * 1e-3 * scales.sds[which])
        low, high = family.support()
        bounded = BoundedSd(family, max(low, floor), min(high, scales.spread * MOST_SPREADS))
        if not bounded.mass() > 0.01:
            raise InputError(
                f"{SD_NAMES[which]}={family} is out of scale with data whose spread is "
                f"{scales.spread:.3g}"
            )
        return bounded


def _frozen_curve(mean: ArrayLike) -> Floats:
    try:
        curve = np.array(mean, dtype=float)
    except (TypeError, ValueError):
        curve = np.array(math.nan)
    if curve.ndim > 1 or not np.isfinite(curve).all():
        raise InputError("the prior's mean must be a finite number or a list of them")
    curve.flags.writeable = False
    return curve
