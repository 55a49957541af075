from libc.stdint cimport int32_t, uint16_t

from dpmix._kernels.layout cimport Gaps, Shrunk


cdef extern from "routines.h" nogil:
    enum:
        LANES "DPMIX_LANES"
        SMALL_MATRIX "DPMIX_SMALL_MATRIX"

    ctypedef struct Routines "dpmix_routines":
        const char *name

        void (*add_row)(double *to, const double *row, double times, Py_ssize_t n) noexcept nogil
        double (*combine_rows)(
            double *out, double a, const double *x, double b, const double *y,
            Py_ssize_t n) noexcept nogil
        double (*dot)(const double *a, const double *b, Py_ssize_t n) noexcept nogil
        Py_ssize_t (*find_changes)(
            const int32_t *a, const int32_t *b, Py_ssize_t n, int32_t *found) noexcept nogil

        void (*shrink)(
            const double *spectrum, const double *level, const double *total, double np,
            Py_ssize_t n, double *diagonal, Shrunk *out) noexcept nogil
        void (*place_mean)(
            double *mean, const double *diagonal, double p, const double *total, double along,
            const double *level, const double *normals, Py_ssize_t n) noexcept nogil
        void (*set_predictive_lane)(
            double *lane, const double *diagonal, const double *total,
            Py_ssize_t n_times) noexcept nogil
        void (*predict)(
            const double *panels, Py_ssize_t n, Py_ssize_t n_times, const double *row,
            const double *level, double *scores) noexcept nogil

        int (*factor_small)(
            double *matrix, Py_ssize_t n, Py_ssize_t stride, double *h) noexcept nogil
        void (*derive_gap_panel)(double *panel, Py_ssize_t n_replicates) noexcept nogil
        void (*score_gappy)(
            const Gaps *gaps, Py_ssize_t first, Py_ssize_t n_items, const double *panels,
            Py_ssize_t n_components, double *scores, Py_ssize_t stride) noexcept nogil
        void (*sum_gappy)(
            const Gaps *gaps, const int32_t *items, Py_ssize_t n_items, const double *panel,
            double *sums) noexcept nogil
        void (*weigh_gappy)(
            const Gaps *gaps, const int32_t *items, Py_ssize_t n_items, const double *variances,
            double *diagonal, double *linear, double *factors) noexcept nogil

        void (*draw_columns)(
            const double *scores, const double *log_weights, Py_ssize_t n_rows, Py_ssize_t stride,
            Py_ssize_t n_columns, const double *uniforms, double *cumulative,
            int32_t *labels) noexcept nogil
        double (*weigh_row)(double *scores, Py_ssize_t n, double power) noexcept nogil
        double (*normalise_columns)(
            double *scores, Py_ssize_t n_rows, Py_ssize_t stride, Py_ssize_t n_columns,
            double *log_totals) noexcept nogil

        void (*add_word_scores)(
            const uint16_t *words, Py_ssize_t n_items, Py_ssize_t n_words, const double *table,
            const double *start, Py_ssize_t start_stride, double *scores) noexcept nogil
        void (*count_words)(
            const uint16_t *words, Py_ssize_t n_items, Py_ssize_t n_words, const double *shares,
            double *table) noexcept nogil
        double (*share_out)(
            double *scores, Py_ssize_t n_items, Py_ssize_t n_panels,
            Py_ssize_t stride) noexcept nogil


cdef const Routines *routines() noexcept nogil


cdef inline Py_ssize_t padded(Py_ssize_t length) noexcept nogil:
    return (length + LANES - 1) // LANES * LANES
