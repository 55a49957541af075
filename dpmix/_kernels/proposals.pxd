from dpmix._kernels.chain cimport Chain


cdef int propose_labels(Chain *c) except -1 nogil
