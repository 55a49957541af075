from dpmix._kernels.chain cimport Chain


cdef void draw_mean_through_curves(Chain *c, Py_ssize_t k) noexcept nogil
