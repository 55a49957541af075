# The items and a set of components, as plain structs. scoring.Scorer owns the memory.

from libc.math cimport log

from dpmix._kernels.layout cimport COUNT, CURVE, LOG_2PI, Gaps
from dpmix._kernels.vector cimport LANES, Routines


cdef enum:
    BLOCK = 224  # as in kernel_types

cdef enum:
    ITEM, TIME, RESIDUAL


cdef struct Noise:
    # A complete item's replicate means have the precision p (I − e eᵀ) + r e eᵀ.
    double log_sd[3]
    double variance[3]
    double p, r, residual_precision
    double log_norm  # −2 log density at zero distance


cdef struct Component:
    # In memory its four rows follow: see sums_of and the rest.
    Noise noise
    double evidence  # the log marginal likelihood of its sums, kept during collapsed moves
    double padding[5]


cdef struct Mixture:
    const Routines *vector
    Py_ssize_t n_items, n_complete, n_times, n_replicates
    Py_ssize_t width  # of a padded curve
    Py_ssize_t row  # of a feature row
    double has_level
    const double *rows
    const double *blocks
    const double *basis
    const double *level
    Gaps gaps

    Py_ssize_t n_components, capacity
    Py_ssize_t slot  # doubles from one component to the next
    double *slots
    double *gap_panels


cdef inline Component *component(const Mixture *m, Py_ssize_t k) noexcept nogil:
    return <Component *>(m.slots + k * m.slot)


cdef inline double *sums_of(const Mixture *m, Py_ssize_t k) noexcept nogil:
    return <double *>(component(m, k) + 1)


cdef inline double *coefficients_of(const Mixture *m, Py_ssize_t k) noexcept nogil:
    """Its dot product with a complete item's row is the item's log density."""
    return sums_of(m, k) + m.row


cdef inline double *mean_of(const Mixture *m, Py_ssize_t k) noexcept nogil:
    """Θ in the basis."""
    return sums_of(m, k) + 2 * m.row


cdef inline double *curve_of(const Mixture *m, Py_ssize_t k) noexcept nogil:
    """Θ by time, kept only when some item has gaps."""
    return sums_of(m, k) + 2 * m.row + m.width


cdef inline double size_of(const Mixture *m, Py_ssize_t k) noexcept nogil:
    return sums_of(m, k)[<int>COUNT]


cdef inline const double *row_of(const Mixture *m, Py_ssize_t item) noexcept nogil:
    return m.rows + item * m.row


cdef inline double curve_dot(const Mixture *m, const double *a, const double *b) noexcept nogil:
    """The dot product of the curves of two feature rows."""
    return m.vector.dot(a + <int>CURVE, b + <int>CURVE, m.width)


cdef inline bint has_gaps(const Mixture *m) noexcept nogil:
    return m.n_complete < m.n_items


cdef inline double *lane_of(double *panels, Py_ssize_t n_fields, Py_ssize_t k) noexcept nogil:
    return panels + (k & ~(LANES - 1)) * n_fields + (k & (LANES - 1))


cdef inline void derive_noise(const Mixture *m, Noise *noise) noexcept nogil:
    """Fill in all that follows from the variances and log_sd[RESIDUAL]."""
    cdef double n_times = m.n_times, n_replicates = m.n_replicates
    cdef double time = noise.variance[<int>RESIDUAL] + n_replicates * noise.variance[<int>TIME]
    cdef double level = n_times * n_replicates
    if m.has_level:
        level = time + level * noise.variance[<int>ITEM]
    noise.p = n_replicates / time
    noise.r = m.has_level * n_replicates / level
    noise.residual_precision = 1 / noise.variance[<int>RESIDUAL]
    noise.log_norm = (
        (n_times * n_replicates + m.has_level - 1) * LOG_2PI
        + n_times * (n_replicates - 1) * 2 * noise.log_sd[<int>RESIDUAL]
        + (n_times - 1) * log(time) + log(level)
    )
