from dpmix._kernels.chain cimport Chain


cdef double deal(
    Chain *c, Py_ssize_t whole, Py_ssize_t count, const Py_ssize_t *anchors, bint rehearsed,
    bint fresh, double least,
) noexcept nogil
