"""The model's own partition of the items."""

from functools import partial

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.labels import largest_first
from dpmix.parallel import serial_blas
from dpmix.partitions import evenly_spaced, point_estimate
from dpmix.timecourse.draws import Draws

AFFORDABLE_SEARCH = 60_000_000  # draws x items x components, over all starts
FEWEST_DRAWS, MOST_STARTS = 100, 4
SIZEABLE_SHARE, SIZEABLE_COUNT = 0.02, 3


def estimate_components(draws: Draws, loss: str, backend: str) -> tuple[Ints, str]:
    """The estimate, and the loss that it minimises.

    Variation of information lumps components that overlap much, even if every draw has them all.
    "auto" notices that by their number, and then turns to Binder's loss.
    """
    if len(draws) == 1:
        return draws.labels[0].astype(int), "binder" if loss == "binder" else "vi"
    n_items = draws.labels.shape[1]
    affordable = AFFORDABLE_SEARCH * len(draws) // (n_items * len(draws.sizes))
    labels = draws.labels[evenly_spaced(len(draws), max(affordable // MOST_STARTS, FEWEST_DRAWS))]
    starts = int(np.clip(affordable // len(labels), 1, MOST_STARTS))
    estimate = partial(point_estimate, labels, starts=starts, backend=backend)
    if loss != "auto":
        return estimate(loss), loss
    components, sizeable = estimate("vi"), max(SIZEABLE_SHARE * n_items, SIZEABLE_COUNT)
    typical = np.median(np.add.reduceat(draws.sizes >= sizeable, draws.offsets[:-1], dtype=int))
    if np.count_nonzero(np.bincount(components) >= sizeable) < int(typical):
        return estimate("binder"), "binder"
    return components, "vi"


def summed(probabilities: Floats, groups: Ints) -> Floats:
    """The probabilities of groups of components."""
    if (groups == np.arange(len(groups))).all():
        return probabilities
    with serial_blas():
        sums = probabilities @ np.eye(groups.max() + 1)[groups]
    return np.minimum(sums, 1, out=sums)


def in_likeliest_cluster(components: Ints, probabilities: Floats, clusters: Ints) -> Ints:
    """The components, once each item on a border has gone to its likeliest cluster."""
    likeliest = summed(probabilities, clusters).argmax(axis=1)
    astray, settled = np.flatnonzero(clusters[components] != likeliest), components.copy()
    settled[astray] = (probabilities[astray] * (clusters == likeliest[astray, None])).argmax(axis=1)
    return settled


def renumber(before: Ints, after: Ints, clusters: Ints) -> tuple[Ints, Ints]:
    """Each component's new number, and the old numbers of those that remain, largest first.

    One that lost all its items counts for the largest in its cluster, or else follows its items.
    """
    sizes = np.bincount(after, minlength=len(clusters))
    order = largest_first(after)[: np.count_nonzero(sizes)]
    heirs = np.empty(len(clusters), dtype=int)
    heirs[order] = np.arange(len(order))
    for emptied in np.flatnonzero(sizes == 0):
        kin = order[clusters[order] == clusters[emptied]]
        heirs[emptied] = heirs[
            kin[0] if len(kin) else np.bincount(after[before == emptied]).argmax()
        ]
    return heirs, order
