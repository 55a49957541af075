"""Turns the log densities of several draws into membership probabilities, and pools them."""

import numpy as np

from dpmix.kernel_types import aligned_zeros

from libc.stdint cimport int64_t

from dpmix._kernels.vector cimport Routines, padded, routines

cdef enum:
    TILE = 64  # items at once: one draw's scores stay in the nearest cache


def add_memberships(
    const double[:, ::1] densities not None, const double[::1] log_weights not None,
    const int64_t[::1] offsets not None, const int64_t[::1] rows not None,
    const int64_t[::1] targets not None, const double[::1] shares not None,
    double[:, ::1] pooled not None,
):
    """Add to pooled[target] each link's share of its row's probability within its own draw.

    Draw d has the rows offsets[d]:offsets[d + 1] of the (rows, n) `densities`, and the links are
    sorted by row. Returns the (draws, n) log density of each item under each draw's mixture.
    """
    cdef Py_ssize_t n_draws = offsets.shape[0] - 1, n_items = densities.shape[1]
    cdef Py_ssize_t n_links = rows.shape[0]
    if not (
        n_draws > 0 and n_links > 0 and offsets[0] == 0 and np.min(offsets) == 0
        and np.diff(offsets).min() > 0
        and offsets[n_draws] == densities.shape[0] == log_weights.shape[0]
        and targets.shape[0] == shares.shape[0] == n_links and pooled.shape[1] == n_items
        and 0 <= np.min(targets) <= np.max(targets) < pooled.shape[0]
    ):
        raise ValueError("the densities, the draws and the links do not fit each other")
    totals = np.empty((n_draws, n_items))
    cdef double[:, ::1] log_totals = totals
    cdef double[:, ::1] tile = aligned_zeros(np.diff(offsets).max() + 1, TILE)
    cdef double *tile_totals = &tile[tile.shape[0] - 1, 0]
    cdef const Routines *vector = routines()
    cdef Py_ssize_t d, k, i, part, first, length, n_rows, link, link_start = 0, link_stop = 0
    cdef const double *source
    cdef double *target
    cdef double factor

    with nogil:
        for d in range(n_draws):
            n_rows, link_start = offsets[d + 1] - offsets[d], link_stop
            while link_stop < n_links and offsets[d] <= rows[link_stop] < offsets[d + 1]:
                link_stop += 1
            for part in range((n_items + TILE - 1) // TILE):
                first = part * TILE
                length = min(<Py_ssize_t>TILE, n_items - first)
                for k in range(n_rows):
                    source, target = &densities[offsets[d] + k, first], &tile[k, 0]
                    factor = log_weights[offsets[d] + k]
                    for i in range(length):
                        target[i] = source[i] + factor
                    for i in range(length, padded(length)):
                        target[i] = 0
                vector.normalise_columns(&tile[0, 0], n_rows, TILE, length, tile_totals)
                for i in range(length):
                    log_totals[d, first + i] = tile_totals[i]
                for link in range(link_start, link_stop):
                    source, factor = &tile[rows[link] - offsets[d], 0], shares[link]
                    target = &pooled[targets[link], first]
                    for i in range(length):
                        target[i] += factor * source[i]
    return totals
