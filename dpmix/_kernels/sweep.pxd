from dpmix._kernels.chain cimport Chain


cdef void draw_means(Chain *c) noexcept nogil
cdef int sweep(Chain *c) except -1 nogil
