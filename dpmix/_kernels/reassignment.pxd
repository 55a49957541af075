from dpmix._kernels.chain cimport Chain


cdef void reassign_all(Chain *c, bint may_sketch) noexcept nogil
cdef void assist(Chain *c, Py_ssize_t worker) noexcept nogil
