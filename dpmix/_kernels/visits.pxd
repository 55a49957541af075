from dpmix._kernels.chain cimport Chain


cdef int visit(Chain *c, Py_ssize_t item) except -1 nogil
