"""The tree over the components, from which other resolutions are cut."""

import numpy as np

from dpmix.arrays import Floats, Ints


def grow_tree(distances: Floats, sizes: Ints, clusters: Ints) -> Floats:
    """Average linkage weighted by size, which completes every cluster before it joins any two.

    The result is a SciPy linkage matrix. A merger is drawn no lower than those before it.
    """
    n_leaves, weights = len(sizes), sizes.astype(float)
    delay = 2 * distances.max() + 1
    costs = distances + delay * (clusters[:, None] != clusters)
    np.fill_diagonal(costs, np.inf)
    nodes, n_below, tree = np.arange(n_leaves), np.ones(n_leaves), np.empty((n_leaves - 1, 4))
    for step in range(n_leaves - 1):
        a, b = divmod(int(costs.argmin()), n_leaves)
        height = costs[a, b] - delay * (clusters[a] != clusters[b])
        costs[a] = costs[:, a] = np.average(costs[[a, b]], axis=0, weights=weights[[a, b]])
        costs[b] = costs[:, b] = np.inf
        weights[a] += weights[b]
        n_below[a] += n_below[b]
        tree[step] = *sorted(nodes[[a, b]]), height, n_below[a]
        nodes[a] = n_leaves + step
    tree[:, 2] = np.maximum.accumulate(np.maximum(tree[:, 2], 0))
    return tree


def cut_tree(tree: Floats, n_clusters: int) -> Ints:
    """The cluster of each leaf before the last `n_clusters` − 1 mergers."""
    n_leaves = len(tree) + 1
    roots = np.arange(2 * n_leaves - n_clusters)
    for step in reversed(range(n_leaves - n_clusters)):
        roots[tree[step, :2].astype(int)] = roots[n_leaves + step]
    return np.unique(roots[:n_leaves], return_inverse=True)[1]
