from dpmix._kernels.mixture cimport Mixture


cdef class Scorer:
    cdef Mixture mixture
    cdef object features, views, level, slots, gap_panels
    cdef int reserve(self, Py_ssize_t capacity) except -1


cdef object workspace(Py_ssize_t size, object contents=*)
cdef object read_only(object array)
cdef double *address(object array) except NULL

cdef void set_gap_lane(
    const Mixture *m, double *lane, const double *variance, const double *curve) noexcept nogil
cdef void derive_curve(const Mixture *m, Py_ssize_t k) noexcept nogil
cdef void tabulate(const Mixture *m, Py_ssize_t first, Py_ssize_t last) noexcept nogil
cdef void load_component(
    const Mixture *m, Py_ssize_t k, const double *variance, const double *mean) noexcept nogil
cdef double item_density(const Mixture *m, Py_ssize_t item, Py_ssize_t k) noexcept nogil
cdef void score_linear(
    const Mixture *m, const double *blocks, Py_ssize_t first, Py_ssize_t n_items, double *scores,
    Py_ssize_t stride,
) noexcept nogil
cdef void score_items(
    const Mixture *m, Py_ssize_t first, Py_ssize_t n_items, double *scores, Py_ssize_t stride
) noexcept nogil
