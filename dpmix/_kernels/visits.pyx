"""Gibbs reassignment of one item, which may open or close a component (Neal's algorithm 8).

A new component's Θ is integrated out, and its λ is proposed from the item and weighted back to
the prior. If no item has gaps, the present components' Θ are integrated out too: a small one then
holds its members less tightly. Θ must be drawn afresh before it is used again.
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from dpmix._kernels.chain cimport BIRTH, make_room, pick, record
from dpmix._kernels.means cimport draw_mean, evidence, evidence_of_sums, refresh_predictive
from dpmix._kernels.membership cimport Members, drop_component, move_item
from dpmix._kernels.mixture cimport (
    Component, Mixture, component, has_gaps, row_of, size_of, sums_of,
)
from dpmix._kernels.noise_proposals cimport propose_noise
from dpmix._kernels.scoring cimport score_items, tabulate


cdef void score_present(Chain *c, Py_ssize_t item) noexcept nogil:
    """c.scores[k] = log(other members of k x the item's density there)."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, own = c.labels[item]
    cdef Component *home = component(m, own)
    cdef double others = size_of(m, own) - 1
    if has_gaps(m):
        score_items(m, item, 1, c.scores, 1)
        for k in range(m.n_components):
            c.scores[k] += log(size_of(m, k) - (k == own))
        return
    m.vector.predict(
        c.predictive_panels, m.n_components, m.n_times, row_of(m, item), m.level, c.scores)
    if others:
        m.vector.combine_rows(c.spare_row, 1, sums_of(m, own), -1, row_of(m, item), m.row)
        c.scores[own] = log(others) + home.evidence - evidence_of_sums(c, c.spare_row, &home.noise)
    else:
        c.scores[own] = -INFINITY


cdef int visit(Chain *c, Py_ssize_t item) except -1 nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t own = c.labels[item], new = m.n_components
    cdef bint alone = size_of(m, own) == 1
    cdef int32_t listed = item
    cdef Members gappy = Members(&listed, item >= m.n_complete, False)
    cdef Py_ssize_t apart = own if alone else new  # where the item would be on its own
    memcpy(sums_of(m, apart), row_of(m, item), m.row * sizeof(double))
    cdef double log_weight = propose_noise(
        c, row_of(m, item), &component(m, apart).noise, not alone)
    if log_weight > -INFINITY:
        log_weight += log(c.alpha) + evidence(c, apart, gappy)
    score_present(c, item)
    c.scores[apart] = log_weight
    cdef Py_ssize_t n_choices = new + (not alone)
    cdef double total = m.vector.weigh_row(c.scores, n_choices, 1)
    cdef Py_ssize_t target = pick(c, c.scores, n_choices, total)
    if not alone:
        record(c, BIRTH, target == new)

    if target == new:
        m.vector.add_row(sums_of(m, own), row_of(m, item), -1, m.row)
        c.labels[item] = new
        m.n_components += 1
    elif target != own:
        move_item(c, item, target)
    if target == apart and has_gaps(m):
        draw_mean(c, apart, gappy)
        tabulate(m, apart, apart + 1)
    if target == own:
        return 0
    refresh_predictive(c, target)
    if alone:
        drop_component(c, own)
    else:
        refresh_predictive(c, own)
    return make_room(c)
