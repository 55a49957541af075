"""Joins components unless a gap lies between them.

Two groups are measured along the line between their mean curves, in standard deviations of their
items along that line. The spread is the data's own, so a stretched cloud that the model cut into
pieces closes up again.
"""

import numpy as np

from dpmix.arrays import Floats, Ints

CUT_CLOUD = 2.65  # what the two halves of one normal cloud measure: less than this is no gap
SAME_CURVE = 1.0
ALLOWANCE = 4.0  # standard errors: the fit chose the groups for lying apart, so small ones flatter
BORROWED_ITEMS = 5  # a small group's spread leans on that of the rest
MOST_DIRECTIONS = 32


def join_without_gaps(curves: Floats, residuals: Floats, components: Ints, gap: float) -> Ints:
    """A number for each of the (K, J) curves, shared by those that were joined, closest first.

    `residuals` are the items' deviations from the curves that `components` gives them.
    """
    centred = curves - curves.mean(axis=0)
    directions = np.linalg.svd(centred, full_matrices=False)[2][:MOST_DIRECTIONS].T
    squares = np.bincount(components, np.einsum("ij,ij->i", residuals, residuals))
    means, residuals = centred @ directions, residuals @ directions
    sizes = np.bincount(components).astype(float)
    by_component = np.split(residuals[np.argsort(components)], np.cumsum(sizes[:-1], dtype=int))
    scatters = np.array([own.T @ own for own in by_component])
    borrowed = BORROWED_ITEMS * scatters.sum(axis=0) / len(residuals)
    numbers, separations = np.arange(len(curves)), np.full((len(curves),) * 2, np.inf)

    def measure(a: int, others: Ints) -> None:
        lines = means[others] - means[a]
        pooled = scatters[others] + scatters[a] + borrowed
        spread = np.einsum("bij,bi,bj->b", pooled, lines, lines)
        spread /= sizes[others] + sizes[a] + BORROWED_ITEMS - 2
        error = 1 / np.sqrt(np.minimum(sizes[others], sizes[a]))
        width = np.sqrt(np.maximum(spread, np.finfo(float).tiny)) * (1 + ALLOWANCE * error)
        lengths = (lines**2).sum(axis=1)
        by_chance = squares[others] / sizes[others] ** 2 + squares[a] / sizes[a] ** 2
        beyond_chance = np.sqrt(lengths * np.maximum(lengths - by_chance, 0))
        separations[a, others] = separations[others, a] = beyond_chance / width

    for a in range(1, len(curves)):
        measure(a, numbers[:a])
    while separations.min() < gap:
        a, b = divmod(int(separations.argmin()), len(curves))
        line, share = means[b] - means[a], sizes[b] / (sizes[a] + sizes[b])
        scatters[a] += scatters[b] + sizes[a] * share * np.outer(line, line)
        means[a] += share * line
        sizes[a] += sizes[b]
        squares[a] += squares[b]
        numbers[numbers == b] = a
        separations[b] = separations[:, b] = np.inf
        measure(a, np.setdiff1d(numbers, a))
    return numbers
