"""The steps of the search for a partition that lies close to sampled ones.

Row offsets[d] + l of an overlap table counts, by cluster, the items with label l in draw d.
"""

import numpy as np

from dpmix.arrays import Ints


def count_overlaps(draws: Ints, offsets: Ints, labels: Ints, n_clusters: int) -> Ints:
    counts = np.zeros((offsets[-1], n_clusters), dtype=np.int32)
    for drawn, offset in zip(draws, offsets, strict=False):
        np.add.at(counts[offset:], (drawn, labels), 1)
    return counts


def move_items(
    draws: Ints,
    offsets: Ints,
    start: Ints,
    n_clusters: int,
    steps: Ints,
    most_passes: int,
    few_moves: int,
) -> tuple[Ints, Ints]:
    """A pass notes each item's best cluster, then makes the moves that are still worth making."""
    labels, steps = start.copy(), steps.astype(np.int64)
    counts = count_overlaps(draws, offsets, labels, n_clusters)
    sizes = np.bincount(labels, minlength=n_clusters)

    def savings(item: int) -> Ints:
        """By how much the loss falls if the item moves to each cluster."""
        is_own = np.arange(n_clusters) == labels[item]
        shared = counts[offsets[:-1] + draws[:, item]] - is_own
        costs = len(draws) * steps[sizes - is_own] - 2 * steps[shared].sum(axis=0)
        return costs[is_own] - costs

    for _ in range(most_passes):
        before = labels.copy()
        wishes = [(i, s.argmax()) for i in range(len(labels)) if (s := savings(i)).max() > 0]
        for item, cluster in wishes:
            if savings(item)[cluster] > 0:
                pair = [labels[item], cluster]
                counts[np.ix_(offsets[:-1] + draws[:, item], pair)] += [-1, 1]
                sizes[pair] += [-1, 1]
                labels[item] = cluster
        if np.count_nonzero(labels != before) <= few_moves:
            break
    return labels, counts


def joint_gains(counts: Ints, values: Ints) -> Ints:
    """For clusters a < b, Σ values[x + y] − values[x] − values[y] over the rows' counts x, y.
    The diagonal has Σ values[x]."""
    gains = np.diag(values[counts].sum(axis=0))
    for a in range(len(gains)):
        x, y = counts[:, [a]], counts[:, a + 1 :]
        gains[a, a + 1 :] = (values[x + y] - values[x] - values[y]).sum(axis=0)
    return gains
