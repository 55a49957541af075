from libc.stdint cimport int32_t


cdef extern from "layout.h" nogil:
    const double LOG_2PI

    void prefetch "PREFETCH"(const void *address)

    enum:
        DOF "ROW_DOF"
        SHARE "ROW_SHARE"
        GAPPY "ROW_GAPPY"
        LEVEL "ROW_LEVEL"
        WITHIN "ROW_WITHIN"
        SHAPE "ROW_SHAPE"
        LEVEL2 "ROW_LEVEL2"
        COUNT "ROW_COUNT"
        CURVE "ROW_CURVE"

    enum:
        GAP_ITEM
        GAP_PAIRS

    enum:
        PREDICTIVE_CONSTANT
        PREDICTIVE_RESIDUAL
        PREDICTIVE_P
        PREDICTIVE_R
        PREDICTIVE_LEVEL
        PREDICTIVE_TDT
        PREDICTIVE_EDT
        PREDICTIVE_EDE
        PREDICTIVE_GAMMA
        PREDICTIVE_CURVE

    ctypedef struct Gaps "dpmix_gaps":
        Py_ssize_t first, n_times, stride, n_replicates, n_fields
        double has_level
        const double *means
        const double *tallies
        const int32_t *counts

    ctypedef struct Shrunk "dpmix_shrunk":
        double tdt, edt, ede, kept, growth, log_growth
