cdef extern from "routines.h" nogil:
    enum:
        LANES "DPMIX_LANES"

    ctypedef struct Routines "dpmix_routines":
        const char *name

        double (*normalise_columns)(
            double *scores, Py_ssize_t n_rows, Py_ssize_t stride, Py_ssize_t n_columns,
            double *log_totals) noexcept nogil


cdef const Routines *routines() noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t length) noexcept nogil:
    return (length + LANES - 1) // LANES * LANES
