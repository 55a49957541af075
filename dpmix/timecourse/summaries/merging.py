"""Merges components by their curves."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.matching import Links
from dpmix.timecourse.summaries.profiles import summarise_profiles


def merge_tree(
    items: Items, draws: Draws, links: Links, components: Ints, probabilities: Floats
) -> tuple[Floats, int]:
    curves = summarise_profiles(draws, links, components, items.features.centred, 0.9, False).means
    left = (items.moments.means - curves[components]) * (items.moments.counts > 0)
    squares = (curves**2).sum(axis=1)
    distances = ((curves[:, None] - curves) ** 2).sum(axis=2) / (
        squares[:, None] + squares + 2 * np.median((left**2).sum(axis=1)) + 1e-300
    )
    sizes, n = np.bincount(components).astype(float), len(curves)
    np.fill_diagonal(distances, np.inf)
    nodes, leaves, tree = np.arange(n), np.ones(n), np.empty((n - 1, 4))
    for step in range(n - 1):
        a, b = np.unravel_index(distances.argmin(), distances.shape)
        tree[step] = nodes[a], nodes[b], distances[a, b], leaves[a] + leaves[b]
        joined = (sizes[a] * distances[a] + sizes[b] * distances[b]) / (sizes[a] + sizes[b])
        distances[a] = distances[:, a] = joined
        distances[b] = distances[:, b] = np.inf
        nodes[a], sizes[a], leaves[a] = n + step, sizes[a] + sizes[b], leaves[a] + leaves[b]
    return tree, 1 + int((tree[:, 2] > 0.4).sum())
