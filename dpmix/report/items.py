"""What the figures and the page both need to know of the items."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.timecourse.data import TimeCourses


def members_of(labels: Ints, n_clusters: int) -> list[Ints]:
    """The rows of each cluster, in their order."""
    order = np.argsort(labels, kind="stable")
    return [*np.split(order, np.searchsorted(labels[order], np.arange(n_clusters)))[1:]]


def points_by_group(data: TimeCourses) -> list[Ints]:
    """The points of each group, in the order of time. Groups come as they were first met."""
    order = np.arange(len(data.groups))
    if data.times is not None:
        order = np.argsort(data.times)
    groups = np.array(data.groups, dtype=object)[order]
    return [order[groups == name] for name in dict.fromkeys(data.groups)]


def item_curves(data: TimeCourses, rows: Ints | slice) -> Floats:
    """(n, J) replicate means; NaN where every replicate is missing."""
    values = data.values[rows]
    curves = np.einsum("ijr->ij", values) / values.shape[2]
    gappy = values[lacks := np.isnan(curves)]
    with np.errstate(invalid="ignore"):
        curves[lacks] = np.nansum(gappy, axis=1) / (gappy == gappy).sum(axis=1)
    return curves


def mean_where_seen(curves: Floats, starts: Ints) -> Floats:
    """The mean of each run of rows, from one of `starts` to the next."""
    seen = curves == curves
    with np.errstate(invalid="ignore"):
        totals = np.add.reduceat(np.where(seen, curves, 0), starts)
        return totals / np.add.reduceat(seen, starts, dtype=int)
