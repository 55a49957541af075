"""Reduces each item's J x R values to the few numbers that its likelihood depends on."""

from dataclasses import replace

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import (
    BLOCK,
    COUNT,
    CURVE,
    DOF,
    GAPPY,
    LEVEL,
    LEVEL2,
    SHAPE,
    SHARE,
    WITHIN,
    Features,
    aligned_zeros,
    padded,
)

CHUNK_VALUES = 200_000  # temporaries stay in cache
SAMPLE_SIZE = 4000  # enough to see the scales
WILD = 300  # times the median distance from the middle
MOST_SKETCHED = 0.15  # the share of values missing. Beyond it, too many proposals fail.


class Moments:
    """Replicate counts n_j, means ȳ_j (0 where n_j = 0) and W, of an (n, J, R) array."""

    def __init__(self, values: Floats) -> None:
        n_items, n_times, n_slots = values.shape
        self.counts = np.full((n_items, n_times), n_slots, dtype=np.int32)
        self.means = np.empty((n_items, n_times))
        self.within = np.empty(n_items)
        ones = np.ones(n_slots)
        step = max(1, CHUNK_VALUES // (n_times * n_slots))
        for first in range(0, n_items, step):
            part = slice(first, first + step)
            chunk = np.ascontiguousarray(values[part], dtype=float).reshape(-1, n_slots)
            seen = chunk == chunk
            counts = np.float64(n_slots)
            if has_gaps := not seen.all():
                chunk, counts = np.where(seen, chunk, 0.0), seen @ ones
                self.counts[part] = counts.reshape(-1, n_times)
            means = chunk @ ones / np.maximum(counts, 1)
            left = chunk - means[:, None]
            if has_gaps:
                left *= seen
            left = left.reshape(-1, n_times * n_slots)
            self.means[part] = means.reshape(-1, n_times)
            self.within[part] = np.einsum("ij,ij->i", left, left)
        self.n_replicates = max(1, int(self.counts.max(initial=1)))
        self.complete = (self.counts == self.n_replicates).all(axis=1)

    def deviations(self, items: Ints | slice, offset: Floats, centred: bool) -> Floats:
        """ȳ less `offset`, and less the item's own level if `centred`; 0 where n_j = 0."""
        seen = self.counts[items] > 0
        curves = (self.means[items] - offset) * seen
        if centred:
            curves -= seen * (curves.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
        return curves

    def has_no_levels(self) -> bool:
        """Whether each item was centred on its own mean, as far as rounding lets one see."""
        levels = np.einsum("ij,ij->i", self.counts, self.means) / self.counts.sum(axis=1)
        return len(levels) > 1 and bool(
            np.abs(levels).max() < 1e-3 * self.means[:1000].std(axis=1).mean()
        )

    def typical_items(self, centred: bool) -> Ints:
        """A random sample, less any item so far out that it would set every scale by itself."""
        n_items = len(self.counts)
        items = np.random.default_rng(0).choice(n_items, min(n_items, SAMPLE_SIZE), replace=False)
        curves = bridge_gaps(self.deviations(items, np.zeros(1), centred), self.counts[items])
        reach = np.abs(curves - np.median(curves[:200], axis=0)).max(axis=1)
        reach += np.sqrt(self.within[items] / np.maximum(self.counts[items].sum(axis=1), 1))
        return items[reach <= WILD * (np.median(reach) or np.inf)]

    def average_curve(self, items: Ints, centred: bool) -> Floats:
        """Their mean at each time; their overall mean where nothing was seen."""
        n_seen = np.count_nonzero(self.counts[items], axis=0)
        totals = self.deviations(items, np.zeros(1), centred).sum(axis=0)
        overall = totals.sum() / max(n_seen.sum(), 1)
        return np.where(n_seen > 0, totals / np.maximum(n_seen, 1), overall)


def complete_first(moments: Moments, order: Ints) -> Ints:
    return order[np.argsort(~moments.complete[order], kind="stable")]


def make_features(
    moments: Moments, order: Ints, offset: Floats, unit: float, basis: Floats, centred: bool
) -> Features:
    """Features of the items in `order`, which lists complete ones first, as (y − offset) / unit."""
    n_times, n_complete = len(basis), int(moments.complete[order].sum())
    rows = aligned_zeros(len(order), CURVE + padded(n_times))
    gappy_means = aligned_zeros(len(order) - n_complete, padded(n_times))
    step = max(1, CHUNK_VALUES // n_times)
    for first in range(0, n_complete, step):
        part = slice(first, min(first + step, n_complete))
        _set_curves(rows[part], moments.deviations(order[part], offset, centred) / unit, basis)
    rows[:, WITHIN], rows[:, COUNT] = moments.within[order] / unit**2, 1
    rows[:, DOF], rows[:, SHARE] = n_times * (moments.n_replicates - 1), 1 / moments.n_replicates

    counts, sketches = moments.counts[order[n_complete:]], rows[n_complete:]
    gappy_counts = np.zeros(gappy_means.shape, dtype=np.int32)
    gappy_counts[:, :n_times] = counts
    tallies = np.empty((len(counts), moments.n_replicates + 1))
    tallies[:, 0] = sketches[:, WITHIN]
    for n in range(1, moments.n_replicates + 1):
        tallies[:, n] = np.count_nonzero(counts == n, axis=1)
    sizes, n_seen = np.arange(1, moments.n_replicates + 1), tallies[:, 1:].sum(axis=1)
    sketches[:, DOF], sketches[:, GAPPY] = tallies[:, 1:] @ (sizes - 1), 1
    sketches[:, SHARE] = tallies[:, 1:] @ (1 / sizes) / np.maximum(n_seen, 1)
    for first in range(0, len(counts), step):
        part = slice(first, first + step)
        curves = moments.deviations(order[n_complete:][part], offset, centred) / unit
        gappy_means[part, :n_times] = curves
        sketch = bridge_gaps(curves, counts[part])
        _set_curves(sketches[part], sketch - centred * sketch.mean(axis=1, keepdims=True), basis)
    blocks = _transposed_blocks(rows[:n_complete], n_times)
    return Features(
        moments.n_replicates, centred, basis, rows, blocks, gappy_means, gappy_counts, tallies
    )


def select(features: Features, items: Ints) -> Features:
    """The features of some items, listed in rising order."""
    gappy = items[items >= features.n_complete] - features.n_complete
    rows = features.rows[items]
    return Features(
        features.n_replicates,
        features.centred,
        features.basis,
        rows,
        _transposed_blocks(rows[: len(items) - len(gappy)], features.n_times),
        features.gappy_means[gappy],
        features.gappy_counts[gappy],
        features.gappy_tallies[gappy],
    )


def sketches_of(features: Features) -> Features | None:
    """The items with gaps as if they had none, if that is near enough to make good proposals."""
    n_times, n_replicates = features.n_times, features.n_replicates
    n_gappy = len(features.gappy_counts)
    if features.gappy_counts.sum() <= (1 - MOST_SKETCHED) * n_gappy * n_times * n_replicates:
        return None
    rows = features.rows[features.n_complete :].copy()
    rows[:, WITHIN] *= n_times * (n_replicates - 1) / np.maximum(rows[:, DOF], 1)
    return replace(
        features,
        rows=rows,
        blocks=_transposed_blocks(rows, n_times),
        gappy_means=features.gappy_means[:0],
        gappy_counts=features.gappy_counts[:0],
        gappy_tallies=features.gappy_tallies[:0],
    )


def bridge_gaps(curves: Floats, counts: Ints) -> Floats:
    """Each unseen time set between its seen neighbours: for guesses, never for densities."""
    items = np.flatnonzero((counts == 0).any(axis=1))
    seen, n_times = counts[items] > 0, curves.shape[1]
    places = np.arange(n_times)
    before = np.maximum.accumulate(np.where(seen, places, -1), axis=1)
    after = np.minimum.accumulate(np.where(seen, places, n_times)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == n_times, before, after)
    bridged, column = curves.copy(), items[:, None]
    bridged[items] = (curves[column, before % n_times] + curves[column, after % n_times]) / 2
    return bridged


def _set_curves(rows: Floats, curves: Floats, basis: Floats) -> None:
    n_times = len(basis)
    means = curves @ np.full(n_times, 1 / n_times)
    shapes = curves - means[:, None]
    rows[:, CURVE : CURVE + n_times] = curves @ basis
    rows[:, SHAPE] = np.einsum("ij,ij->i", shapes, shapes)
    rows[:, LEVEL], rows[:, LEVEL2] = means * np.sqrt(n_times), means**2 * n_times


def _transposed_blocks(rows: Floats, n_times: int) -> Floats:
    linear = rows[:, WITHIN : CURVE + n_times]
    n_whole, rest = divmod(len(rows), BLOCK)
    blocks = aligned_zeros(n_whole + (rest > 0), linear.shape[1], BLOCK)
    whole = linear[: n_whole * BLOCK].reshape(n_whole, BLOCK, linear.shape[1])
    blocks[:n_whole] = whole.transpose(0, 2, 1)
    blocks[n_whole:, :, :rest] = linear[n_whole * BLOCK :].T
    return blocks
