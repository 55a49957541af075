from dpmix._kernels.chain cimport Chain
from dpmix._kernels.membership cimport Members
from dpmix._kernels.mixture cimport Noise


cdef double evidence_of_sums(Chain *c, const double *sums, const Noise *noise) noexcept nogil
cdef double evidence(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil
cdef void refresh_predictive(Chain *c, Py_ssize_t k) noexcept nogil
cdef void draw_mean_from_sum(
    Chain *c, Py_ssize_t k, double count, const double *total, double p, double r) noexcept nogil
cdef void draw_mean(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil
