from cpython.pythread cimport PyThread_type_lock

from dpmix._kernels.chain cimport Chain
from dpmix._kernels.mixture cimport Mixture
from dpmix._kernels.scoring cimport Scorer


cdef class Sampler:
    cdef Chain chain
    cdef Scorer scorer
    cdef object generator, label_array, predictive_panels
    cdef list helpers, item_arrays, component_arrays
    cdef Py_ssize_t most_workers
    cdef PyThread_type_lock in_use

    cdef void *keep(self, list arrays, Py_ssize_t n_doubles, object contents=*) except NULL
    cdef int _take_target(self, target) except -1
    cdef int _make_workspace(self, Py_ssize_t workers) except -1
    cdef int _take_state(self, state) except -1
    cdef int reserve(self, Py_ssize_t capacity) except -1
    cdef int enter(self) except -1
    cdef object slot_columns(self, const double *first, Py_ssize_t length)


cdef Py_ssize_t sweeps_between_signals(const Mixture *m) noexcept nogil
