from dpmix._kernels.chain cimport Chain


cdef int try_split(Chain *c, double affordable, bint rehearsed) except -1 nogil
cdef void try_merge(Chain *c, double affordable, bint rehearsed) noexcept nogil
