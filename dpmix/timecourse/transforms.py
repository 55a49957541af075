"""From measured values to responses: sequencing depth, the logarithm, low items and levels."""

import math
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Bools, Floats, Ints
from dpmix.errors import InputError, check_choice

KINDS = {
    "counts": "raw counts",
    "abundances": "abundances",
    "intensities": "intensities, with 0 for missing",
    "ratios": "ratios",
    "log-abundances": "log abundances",
    "log-ratios": "log ratios",
    "none": "given",
}
LOGGED = ("counts", "abundances", "intensities", "ratios")
CENTRINGS = {
    "": "",
    "centre": "centred each item",
    "zscore": "z-scored each item",
    "centre-replicates": "centred each replicate series",
}
SYNONYMS = {"z-score": "zscore", "z": "zscore", "log": "abundances", "log2": "abundances"}

LEAST_COUNT = 10.0
LEAST_FOR_DEPTH = 1000  # a shorter table of abundances may be a chosen set that moves together
LARGEST_LOG = 50.0
ITEMS_JUDGED = 2000
LEAST_OFFSET_RATIO = 5.0  # the median F is under 1 where replicates share a level


@dataclass(frozen=True, eq=False)
class Transform:
    """All that was done to a table, so that new items can be given the same."""

    kind: str = "none"
    """What the values were taken to be: a key of `KINDS`."""
    centring: str = ""
    size_factors: Floats | None = None
    """(J, R): each sample is divided by its own."""
    pseudocount: float = 0.0
    floor: float = 0.0
    """An item whose replicates average less at every point is too low to measure."""

    inherited: bool = False
    """Whether these are the steps of an earlier fit, applied to new items."""

    def __post_init__(self) -> None:
        check_choice("a transform's kind", self.kind, KINDS)
        check_choice("a transform's centring", self.centring, CENTRINGS)

    @property
    def label(self) -> str:
        """For the axis of a figure."""
        scale = "log2" if self.kind in LOGGED else "log ratio" * (self.kind == "log-ratios")
        centring = "z-score" if self.centring == "zscore" else "centred" * bool(self.centring)
        return ", ".join(filter(None, (scale or "value", centring)))

    def describe(self) -> str:
        steps = []
        if (factors := self.size_factors) is not None:
            steps.append(f"divided by size factors ({factors.min():.2f} to {factors.max():.2f})")
        if self.kind in LOGGED:
            steps.append(f"took log2(x + {self.pseudocount:g})".replace("(x + 0)", ""))
        steps += filter(None, [CENTRINGS[self.centring]])
        return f"Took the values as {KINDS[self.kind]}: {', '.join(steps) or 'left them alone'}."

    def apply(self, values: Floats, groups: Ints) -> tuple[Floats, dict[str, Bools]]:
        """The transformed (N, J, R) values, and the items to leave out, by reason."""
        unfit: dict[str, Bools] = {}
        if self.kind in LOGGED:
            if (values < 0).any():
                raise InputError(
                    f"negative values cannot be {KINDS[self.kind]}: give the values before any "
                    "logarithm, or fit with another --transform"
                )
            values = values / (1.0 if self.size_factors is None else self.size_factors)
            if self.floor:
                reason = f"too low to measure (below {self.floor:g} throughout)"
                unfit[reason] = np.fmax.reduce(_mean(values, 2), axis=1) < self.floor
            values += self.pseudocount
            if not self.pseudocount:
                values[values == 0] = np.nan
            np.log2(values, out=values)
        if self.centring == "centre-replicates":
            values = values.copy()
            for group in np.unique(groups):
                values[:, groups == group] -= _mean(values[:, groups == group], 1)[:, None]
        elif self.centring:
            levels = _mean(_mean(values, 2), 1)[:, None, None]
            values = np.subtract(values, levels, out=values if self.kind in LOGGED else None)
        if self.centring:
            flat = values.reshape(len(values), -1)
            spread = np.sqrt(np.einsum("ij,ij->i", flat, flat) / flat.shape[1])
            gappy = np.isnan(spread)
            spread[gappy] = np.sqrt(_mean(flat[gappy] ** 2, 1))
            is_flat = spread <= 1e-12 * np.fmax.reduce(spread)
            unfit["the same value throughout"] = is_flat
            if values.shape[1] > 1:
                seen = ~np.isnan(values[gappy])
                is_single = np.zeros_like(gappy)
                is_single[gappy] = np.einsum("ijr->ij", seen).sum(axis=1) == 1
                unfit = {"measured at only one point": is_single, **unfit}
            if self.centring == "zscore":
                values /= np.where(is_flat, 1.0, spread)[:, None, None]
        return values, unfit

    def matches(self, fitted: "Transform") -> bool:
        """Whether values that had this transform may be compared with those that had that one."""
        steps = [(t.kind in LOGGED, t.centring, t.pseudocount) for t in (self, fitted)]
        same_depths = np.array_equal(self.size_factors, fitted.size_factors)  # type: ignore[arg-type]
        return steps[0] == steps[1] and (self.inherited or same_depths)


def choose_transform(values: Floats, request: str = "auto") -> Transform:
    """`request` is "auto", a kind, a centring, or one of each with a comma between."""
    kind, centring = parse_request(request)
    judged = values[:: max(len(values) // ITEMS_JUDGED, 1)]
    kind = kind or _guess_kind(judged, bool(np.fmin.reduce(values, axis=None) < 0))
    if not centring and kind not in ("ratios", "log-ratios", "none") and values.shape[1] > 1:
        centring = "centre"
    if centring and values.shape[1] == 1:
        raise InputError("centring leaves nothing of a single time or condition: leave it out")
    if kind not in LOGGED or kind == "ratios":
        return Transform(kind, centring)
    if kind == "counts":
        depths = size_factors(values)
        return Transform(kind, centring, depths, _pseudocount(judged / depths), LEAST_COUNT)
    factors = size_factors(values) if len(values) >= LEAST_FOR_DEPTH else None
    if kind == "intensities":
        return Transform(kind, centring, factors)
    small = min(1.0, float(f"{_median(judged[judged > 0], 4.0) / 4:.1g}"))
    return Transform(kind, centring, factors, small, small)


def series_have_own_levels(values: Floats, transform: Transform) -> bool:
    """Whether the typical item's replicate series are offset by far more than its noise."""
    _, n_times, n_replicates = values.shape
    if n_times < 3 or n_replicates < 2:
        return False
    judged = values[:: max(len(values) // ITEMS_JUDGED, 1)]
    judged, unfit = transform.apply(judged, np.zeros(n_times, np.int64))
    judged = judged[~np.logical_or.reduce(list(unfit.values()))]
    scatter = judged - _mean(judged, 2)[:, :, None]
    offsets, seen = _mean(scatter, 1), ~np.isnan(judged)
    n_between = seen.any(axis=1).sum(axis=1) - 1
    n_within = seen.sum(axis=(1, 2)) - seen.any(axis=2).sum(axis=1) - n_between
    between = np.nansum(offsets**2 * seen.sum(axis=1), axis=1)
    within = np.nansum((scatter - offsets[:, None]) ** 2, axis=(1, 2))
    is_offset = between * n_within > LEAST_OFFSET_RATIO * within * n_between
    telling = (n_between > 0) & (n_within > 1)
    return bool(telling.sum() >= 20 and is_offset[telling].mean() > 0.5)


def parse_request(request: str) -> tuple[str, str]:
    kind = centring = ""
    for word in str(request).lower().replace("center", "centre").split(","):
        word = SYNONYMS.get(word.strip(), word.strip())
        check_choice("transform", word, ["auto", *KINDS, *filter(None, CENTRINGS)])
        if word in CENTRINGS:
            centring = word
        elif word != "auto":
            kind = word
    return kind, centring


def size_factors(values: Floats) -> Floats:
    """Each sample's median ratio to the items' geometric means (Anders and Huber 2010)."""
    flat = values.reshape(len(values), -1)
    seen = np.count_nonzero(flat > 0, axis=1)
    # Zeros bias the ratios, so the items with the fewest are used.
    rows = np.flatnonzero(seen >= max(np.sort(seen)[-min(len(seen), 50)], 1))
    logs = flat[rows]
    logs[logs == 0] = np.nan
    with np.errstate(invalid="ignore"):  # negative values are refused later, by name
        np.log(logs, out=logs)
    logs -= _mean(logs, 1)[:, None]
    middles = np.array([_median(own[~np.isnan(own)], np.nan) for own in np.asfortranarray(logs).T])
    return np.exp(np.nan_to_num(middles - _mean(middles, 0))).reshape(values.shape[1:])


def _guess_kind(values: Floats, has_negatives: bool) -> str:
    seen = values[~np.isnan(values)]
    if not seen.any():
        return "none"
    curves = _mean(values, 2)
    curves = curves[~np.isnan(curves).all(axis=1)]
    levels = _mean(curves, 1)
    swings = np.sqrt(_mean((curves - levels[:, None]) ** 2, 1))
    if not has_negatives:
        positive = seen[seen > 0]
        least, middle, most = np.quantile(positive, [0.01, 0.5, 0.995])
        if least > 500 and (len(positive) < len(seen) or middle > 1e5):
            return "intensities"
        if (seen == np.round(seen)).all() and most > LEAST_COUNT:
            return "counts"
        low, high = np.quantile(levels, [0.1, 0.9])
        if 0.7 < middle < 1.4 and 0.3 < low < 1.2 and 0.9 < high < 4 and seen.all():
            return "ratios"
        if (most > LARGEST_LOG and most > 2 * least) or _swings_grow(levels, swings):
            return "abundances"
    # Ratios straddle 0, or start from it. Abundances lie to one side, or differ mainly in level.
    nearest_zero = np.fmin.reduce(_mean(np.abs(curves), 0))
    if nearest_zero < 0.2 * np.abs(seen).mean():
        return "log-ratios"
    one_sided = min((seen < 0).mean(), (seen > 0).mean()) < 0.03
    by_level = values.shape[1] > 1 and levels.std() > max(3 * np.median(swings), 1.5)
    return "log-abundances" if one_sided or by_level else "log-ratios"


def _swings_grow(levels: Floats, swings: Floats) -> bool:
    """Whether higher items vary in proportion, as they do before a logarithm."""
    upper = (levels > np.median(levels)) & (swings > 0)
    if upper.sum() < 10 or levels.max() < 5 * np.median(levels):
        return False
    covariance = np.cov(np.log(levels[upper]), np.log(swings[upper]))
    return bool(covariance[0, 1] > 0.7 * covariance[0, 0])


def _pseudocount(counts: Floats) -> float:
    """log(x + 1/4α) nearly evens the variance of counts with the dispersion α."""
    means, n = _mean(counts, 2), (~np.isnan(counts)).sum(axis=2)
    telling = (means > 50) & (n > 1)
    variances = _mean((counts[telling] - means[telling, None]) ** 2, 1)
    variances *= n[telling] / (n[telling] - 1)
    dispersion = _median((variances - means[telling]) / means[telling] ** 2, 0.05)
    return float(min(math.ceil(1 / (4 * max(dispersion, 1e-3))), 5))


def _mean(values: Floats, axis: int) -> Floats:
    """Of what is not NaN; NaN, without a warning, where nothing is."""
    # einsum sums a short axis several times faster than `sum` does.
    axes = "ijr"[: values.ndim]
    summing = f"{axes}->{axes.replace(axes[axis], '')}"
    sums = np.einsum(summing, values)
    if values.size and not np.isnan(sums).any():
        return sums / values.shape[axis]
    seen = ~np.isnan(values)
    counts = np.einsum(summing, seen.astype(np.int16 if len(axes) == 3 else np.int64))
    with np.errstate(invalid="ignore"):
        return np.einsum(summing, np.where(seen, values, 0)) / counts


def _median(values: Floats, otherwise: float) -> float:
    """One partition, where `np.median` makes three."""
    if values.size == 0:
        return otherwise
    half = values.size // 2
    parted = np.partition(values, half)
    return float(parted[half] if values.size % 2 else (parted[:half].max() + parted[half]) / 2)
