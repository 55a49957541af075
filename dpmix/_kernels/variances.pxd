from dpmix._kernels.chain cimport Chain


cdef void update_variances(Chain *c) noexcept nogil
cdef void update_alpha(Chain *c) noexcept nogil
