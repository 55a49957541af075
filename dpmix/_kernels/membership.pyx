"""Which items each component holds, and their feature sums."""

from libc.string cimport memcpy, memset

from dpmix._kernels.layout cimport PREDICTIVE_CURVE
from dpmix._kernels.mixture cimport component, lane_of, size_of
from dpmix._kernels.vector cimport LANES


cdef void recount(Chain *c) noexcept nogil:
    """Sum every component afresh, which clears the rounding that moves leave behind."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, item
    for k in range(m.n_components):
        memset(sums_of(m, k), 0, m.row * sizeof(double))
    for item in range(m.n_items):
        m.vector.add_row(sums_of(m, c.labels[item]), row_of(m, item), 1, m.row)


cdef void copy_lane(
    double *panels, Py_ssize_t n_fields, Py_ssize_t source, Py_ssize_t target
) noexcept nogil:
    cdef const double *old = lane_of(panels, n_fields, source)
    cdef double *new = lane_of(panels, n_fields, target)
    cdef Py_ssize_t field
    for field in range(n_fields):
        new[field * LANES] = old[field * LANES]


cdef void copy_component(Chain *c, Py_ssize_t source, Py_ssize_t target) noexcept nogil:
    cdef Mixture *m = c.mixture
    if source != target:
        memcpy(component(m, target), component(m, source), m.slot * sizeof(double))
        copy_lane(m.gap_panels, m.gaps.n_fields, source, target)
        copy_lane(c.predictive_panels, PREDICTIVE_CURVE + 2 * m.n_times, source, target)


cdef void drop_component(Chain *c, Py_ssize_t k) noexcept nogil:
    """Remove an empty component. The last one takes its number."""
    cdef int32_t last = c.mixture.n_components - 1, new = k
    cdef int32_t *labels = c.labels
    cdef Py_ssize_t item
    c.mixture.n_components = last
    if k != last:
        copy_component(c, last, k)
        for item in range(c.mixture.n_items):
            labels[item] = new if labels[item] == last else labels[item]


cdef void list_members(Chain *c, bint with_complete) noexcept nogil:
    """Sort all items, or those with gaps, by component. Each list ends at first_member[k + 1]."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, item, start = 0, first_item = 0 if with_complete else m.n_complete
    cdef int32_t *next_place = c.first_member + 1
    c.first_member[0], c.lists_complete = 0, with_complete
    for k in range(m.n_components):
        next_place[k] = start
        start += <Py_ssize_t>(sums_of(m, k)[<int>GAPPY] if first_item else size_of(m, k))
    for item in range(first_item, m.n_items):
        k = c.labels[item]
        c.members[next_place[k]] = item
        next_place[k] += 1


cdef const double *complete_sums(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil:
    """The sums of a component's complete members, valid until the next call."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, n_complete = <Py_ssize_t>size_of(m, k) - gappy.count
    if gappy.count == 0:
        return sums_of(m, k)
    if n_complete == 0 or (gappy.follow_complete and n_complete < gappy.count):
        memset(c.spare_row, 0, m.row * sizeof(double))
        for i in range(-n_complete, 0):
            m.vector.add_row(c.spare_row, row_of(m, gappy.items[i]), 1, m.row)
    else:
        memcpy(c.spare_row, sums_of(m, k), m.row * sizeof(double))
        for i in range(gappy.count):
            m.vector.add_row(c.spare_row, row_of(m, gappy.items[i]), -1, m.row)
    return c.spare_row
