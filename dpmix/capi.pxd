# dpmix.h for Cython. The header says what each name does; dpmix.get_include() finds it.

from libc.stdint cimport int32_t, int64_t


cdef extern from "dpmix.h":
    enum:
        DPMIX_API_VERSION

    ctypedef enum dpmix_status:
        DPMIX_OK, DPMIX_BUSY, DPMIX_BAD_ARGUMENT, DPMIX_NO_MEMORY

    ctypedef struct dpmix_chain:
        pass

    ctypedef struct dpmix_state:
        Py_ssize_t n_items, n_times, n_replicates, n_components
        int64_t sweep
        double alpha, loglik
        const int32_t *labels
        const int32_t *sizes
        const double *means
        const double *sds

    ctypedef struct dpmix_api:
        int version
        dpmix_chain *(*chain_of)(object stepper) except NULL
        const dpmix_state *(*state)(const dpmix_chain *chain) noexcept nogil
        dpmix_status (*advance)(dpmix_chain *chain, int64_t n_sweeps) noexcept nogil
        dpmix_status (*score)(
            dpmix_chain *chain, const double *values, ptrdiff_t n_items,
            double *log_densities) noexcept nogil

    const dpmix_api *dpmix_import() except NULL
