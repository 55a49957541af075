from libc.stdint cimport int32_t

from dpmix._kernels.chain cimport Chain
from dpmix._kernels.layout cimport GAPPY
from dpmix._kernels.mixture cimport Mixture, row_of, sums_of


cdef struct Members:
    const int32_t *items
    Py_ssize_t count
    bint follow_complete  # of members with gaps: the complete ones are listed just before them


cdef void recount(Chain *c) noexcept nogil
cdef void copy_component(Chain *c, Py_ssize_t source, Py_ssize_t target) noexcept nogil
cdef void drop_component(Chain *c, Py_ssize_t k) noexcept nogil
cdef void list_members(Chain *c, bint with_complete) noexcept nogil
cdef const double *complete_sums(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil


cdef inline void move_item(Chain *c, Py_ssize_t item, Py_ssize_t target) noexcept nogil:
    cdef Mixture *m = c.mixture
    m.vector.add_row(sums_of(m, c.labels[item]), row_of(m, item), -1, m.row)
    m.vector.add_row(sums_of(m, target), row_of(m, item), 1, m.row)
    c.labels[item] = target


cdef inline Members gappy_members(Chain *c, Py_ssize_t k) noexcept nogil:
    """After list_members. Those with gaps come last."""
    cdef Py_ssize_t count = <Py_ssize_t>sums_of(c.mixture, k)[<int>GAPPY]
    return Members(
        c.members + (c.first_member[k + 1] - count if count else 0), count, c.lists_complete)
