"""The steps of the search for a partition that lies close to sampled ones.

Row offsets[d] + l of an overlap table counts, by cluster, the items with label l in draw d.
Losses are whole numbers, so every move is a true descent and both backends choose alike.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

ctypedef fused label_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    SCORES_AT_ONCE = 32768  # they stay in cache while one draw after another passes by


def count_overlaps(
    const label_t[:, ::1] draws not None, const int64_t[::1] offsets not None,
    const int32_t[::1] labels not None, Py_ssize_t n_clusters,
):
    """The (offsets[-1], n_clusters) overlap table of `labels` with the draws."""
    cdef Py_ssize_t d, i, n_draws = draws.shape[0], n_items = draws.shape[1]
    if not (
        n_draws > 0 and 0 < n_items < 2**31 and labels.shape[0] == n_items
        and offsets.shape[0] == n_draws + 1 and offsets[0] == 0 and np.min(offsets) == 0
        and (np.max(draws, axis=1) < np.diff(offsets)).all()
        and 0 <= np.min(labels) <= np.max(labels) < n_clusters
    ):
        raise ValueError("the draws, their offsets and the labels do not fit each other")
    table = np.zeros((offsets[n_draws], n_clusters), dtype=np.int32)
    cdef int32_t[:, ::1] counts = table
    with nogil:
        for d in range(n_draws):
            for i in range(n_items):
                counts[offsets[d] + draws[d, i], labels[i]] += 1
    return table


def move_items(
    const label_t[:, ::1] draws not None, const int64_t[::1] offsets not None,
    const int32_t[::1] start not None, Py_ssize_t n_clusters, const uint32_t[::1] steps not None,
    Py_ssize_t most_passes, Py_ssize_t few_moves,
):
    """Move single items while that lowers the loss. Returns the labels and their overlap table.

    `steps[m]` is what the loss's size function gains from m items to m + 1. A pass notes each
    item's best cluster, then makes those moves in turn that are still worth making. A pass with
    no more than `few_moves` is the last.
    """
    cdef Py_ssize_t n_draws = draws.shape[0], n_items = draws.shape[1]
    if not (
        0 < n_clusters < 2**31 and steps.shape[0] == n_items + 1 and steps[0] == 0
        and int(np.max(steps)) * int(n_draws) < 2**32
    ):
        raise ValueError("the steps or the number of clusters do not fit these draws")
    table = count_overlaps(np.asarray(draws), offsets, start, n_clusters)
    moved = np.array(start)
    cdef int32_t[:, ::1] counts = table
    cdef int32_t[::1] labels = moved, wishes = np.empty_like(moved)
    cdef int64_t[::1] sizes = np.bincount(moved, minlength=n_clusters).astype(np.int64)
    # The table is mostly zeros, so a pass lists the rest: (cluster, step) from firsts[row] on.
    cdef int64_t[::1] firsts = np.zeros(len(table) + 1, dtype=np.int64)
    cdef uint32_t[:, ::1] listed = np.empty((min(table.size, n_draws * n_items) + 1, 2), np.uint32)
    cdef Py_ssize_t block = max(SCORES_AT_ONCE // n_clusters, 1)
    cdef uint32_t[:, ::1] scores = np.empty((block, n_clusters), dtype=np.uint32)
    cdef uint32_t[::1] stays = np.empty(block, dtype=np.uint32)
    cdef Py_ssize_t _, d, i, k, row, entry, first, length, own, n_moves
    cdef int64_t cost, least
    cdef uint32_t *score

    with nogil:
        for _ in range(most_passes):
            entry = 0
            for row in range(counts.shape[0]):
                for k in range(n_clusters):
                    if counts[row, k]:
                        listed[entry, 0], listed[entry, 1] = k, steps[counts[row, k]]
                        entry += 1
                firsts[row + 1] = entry

            first = 0
            while first < n_items:
                length = min(block, n_items - first)
                memset(&scores[0, 0], 0, length * n_clusters * sizeof(uint32_t))
                memset(&stays[0], 0, length * sizeof(uint32_t))
                for d in range(n_draws):
                    for i in range(length):
                        row, score = offsets[d] + draws[d, first + i], &scores[i, 0]
                        stays[i] += steps[counts[row, labels[first + i]] - 1]
                        for entry in range(firsts[row], firsts[row + 1]):
                            score[listed[entry, 0]] += listed[entry, 1]
                for i in range(length):
                    own = wishes[first + i] = labels[first + i]
                    least = n_draws * <int64_t>steps[sizes[own] - 1] - 2 * <int64_t>stays[i]
                    for k in range(n_clusters):
                        cost = n_draws * <int64_t>steps[sizes[k]] - 2 * <int64_t>scores[i, k]
                        if k != own and cost < least:
                            least, wishes[first + i] = cost, k
                first += length

            n_moves = 0
            for i in range(n_items):
                own, k = labels[i], wishes[i]
                if k == own:
                    continue
                cost = n_draws * (<int64_t>steps[sizes[k]] - steps[sizes[own] - 1])
                for d in range(n_draws):
                    row = offsets[d] + draws[d, i]
                    cost -= 2 * (<int64_t>steps[counts[row, k]] - steps[counts[row, own] - 1])
                if cost >= 0:
                    continue
                for d in range(n_draws):
                    row = offsets[d] + draws[d, i]
                    counts[row, own] -= 1
                    counts[row, k] += 1
                sizes[own] -= 1
                sizes[k] += 1
                labels[i] = k
                n_moves += 1
            if n_moves <= few_moves:
                break
    return moved, table


def joint_gains(const int32_t[:, ::1] counts not None, const int64_t[::1] values not None):
    """For clusters a < b, Σ values[x + y] − values[x] − values[y] over the rows' counts x, y.
    The diagonal has Σ values[x], over the counts that are not 0."""
    cdef Py_ssize_t row, a, b, x, y, n_found, n_clusters = counts.shape[1]
    total = np.zeros((n_clusters, n_clusters), dtype=np.int64)
    cdef int64_t[:, ::1] gains = total
    cdef int64_t[::1] found = np.empty(n_clusters + 1, dtype=np.int64)
    with nogil:
        for row in range(counts.shape[0]):
            n_found = 0
            for a in range(n_clusters):
                found[n_found] = a
                n_found += counts[row, a] != 0
            for a in range(n_found):
                x = counts[row, found[a]]
                if not 0 < x < values.shape[0]:
                    raise ValueError("a count lies outside the table of values")
                gains[found[a], found[a]] += values[x]
                for b in range(a + 1, n_found):
                    y = counts[row, found[b]]
                    if not 0 < y < values.shape[0] - x:
                        raise ValueError("a count lies outside the table of values")
                    gains[found[a], found[b]] += values[x + y] - values[x] - values[y]
    return total
