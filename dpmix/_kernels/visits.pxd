from dpmix._kernels.chain cimport Chain


cdef int visit(Chain *c, Py_ssize_t item, bint may_open) except -1 nogil
