"""The log density of items under components with known Θ and λ."""

import numpy as np

from dpmix.kernel_types import aligned_zeros

from libc.math cimport log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from dpmix._kernels.blas cimport multiply, times_vector
from dpmix._kernels.layout cimport COUNT, CURVE, GAP_ITEM, GAP_PAIRS, LEVEL2, SHAPE, WITHIN
from dpmix._kernels.mixture cimport (
    BLOCK, RESIDUAL, Component, Noise, coefficients_of, component, curve_of, derive_noise,
    has_gaps, lane_of, mean_of, row_of,
)
from dpmix._kernels.vector cimport LANES, padded, routines


cdef object workspace(Py_ssize_t size, object contents=None):
    """Zeros with a vector to spare, the first of them replaced by `contents`."""
    array = aligned_zeros(size + LANES)
    if contents is not None:
        array[:len(contents)] = contents
    return array


cdef object read_only(object array):
    """A view that cannot be made writable again."""
    return np.asarray(memoryview(array).toreadonly())


cdef double *address(object array) except NULL:
    cdef double[::1] view = array
    return &view[0]


cdef void set_gap_lane(
    const Mixture *m, double *lane, const double *variance, const double *curve
) noexcept nogil:
    """Call derive_gap_panel afterwards. A NULL curve is zero."""
    cdef Py_ssize_t j
    for j in range(3):
        lane[(GAP_ITEM + j) * LANES] = variance[j]
    if not m.has_level:
        lane[GAP_ITEM * LANES] = 1
    lane += (m.gaps.n_fields - m.n_times) * LANES
    for j in range(m.n_times):
        lane[j * LANES] = curve[j] if curve else 0


cdef void derive_curve(const Mixture *m, Py_ssize_t k) noexcept nogil:
    if has_gaps(m):
        times_vector(False, m.n_times, m.basis, mean_of(m, k), curve_of(m, k))


cdef void set_coefficients(const Mixture *m, Py_ssize_t k) noexcept nogil:
    cdef const Noise *noise = &component(m, k).noise
    cdef const double *mean = mean_of(m, k)
    cdef double *coefficients = coefficients_of(m, k)
    cdef double level = m.vector.dot(mean, m.level, m.width)
    cdef double distance = m.vector.combine_rows(
        coefficients + <int>CURVE, noise.p, mean, (noise.r - noise.p) * level, m.level, m.width)
    coefficients[<int>WITHIN] = -0.5 * noise.residual_precision
    coefficients[<int>SHAPE] = -0.5 * noise.p
    coefficients[<int>LEVEL2] = -0.5 * noise.r
    coefficients[<int>COUNT] = -0.5 * (noise.log_norm + distance)


cdef void tabulate(const Mixture *m, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Make components first..last-1 ready for scoring, after their Θ or λ changed."""
    cdef Py_ssize_t k, n_fields = m.gaps.n_fields
    for k in range(first, last):
        set_coefficients(m, k)
        if has_gaps(m):
            set_gap_lane(m, lane_of(m.gap_panels, n_fields, k), component(m, k).noise.variance,
                         curve_of(m, k))
            if k == last - 1 or k % LANES == LANES - 1:
                m.vector.derive_gap_panel(
                    lane_of(m.gap_panels, n_fields, k - k % LANES), m.n_replicates)


cdef void load_component(
    const Mixture *m, Py_ssize_t k, const double *variance, const double *mean
) noexcept nogil:
    """Set λ, and Θ in the basis. Call tabulate afterwards."""
    cdef Noise *noise = &component(m, k).noise
    memcpy(noise.variance, variance, sizeof(noise.variance))
    noise.log_sd[<int>RESIDUAL] = 0.5 * log(variance[<int>RESIDUAL])
    derive_noise(m, noise)
    memcpy(mean_of(m, k), mean, m.n_times * sizeof(double))
    derive_curve(m, k)


cdef double item_density(const Mixture *m, Py_ssize_t item, Py_ssize_t k) noexcept nogil:
    cdef double densities[LANES]
    if item < m.n_complete:
        return m.vector.dot(coefficients_of(m, k), row_of(m, item), m.row)
    m.vector.score_gappy(
        &m.gaps, item - m.n_complete, 1, lane_of(m.gap_panels, m.gaps.n_fields, k - k % LANES),
        k % LANES + 1, densities, 1)
    return densities[k % LANES]


cdef void score_linear(
    const Mixture *m, const double *blocks, Py_ssize_t first, Py_ssize_t n_items, double *scores,
    Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t n_linear = m.n_times + CURVE - WITHIN, offset, length
    while n_items:
        offset = first % BLOCK
        length = min(n_items, BLOCK - offset)
        multiply(False, False, m.n_components, length, n_linear,
                 coefficients_of(m, 0) + <int>WITHIN, m.slot,
                 blocks + (first - offset) * n_linear + offset, BLOCK, 0, scores, stride)
        first += length
        scores += length
        n_items -= length


cdef void score_items(
    const Mixture *m, Py_ssize_t first, Py_ssize_t n_items, double *scores, Py_ssize_t stride
) noexcept nogil:
    """scores[k * stride + i] for the items first + i, which are all complete or all not."""
    if first < m.n_complete:
        score_linear(m, m.blocks, first, n_items, scores, stride)
    else:
        m.vector.score_gappy(
            &m.gaps, first - m.n_complete, n_items, m.gap_panels, m.n_components, scores, stride)


cdef class Scorer:
    """Holds Features in the form that the kernels read, with room for components."""

    def __cinit__(self, features not None):
        cdef const double[:, ::1] basis = features.basis, rows = features.rows
        cdef const double[:, :, ::1] blocks = features.blocks
        cdef const double[:, ::1] means = features.gappy_means, tallies = features.gappy_tallies
        cdef const int32_t[:, ::1] counts = features.gappy_counts
        cdef Mixture *m = &self.mixture
        cdef Py_ssize_t n_gappy = means.shape[0]
        m.vector = routines()
        m.n_items, m.n_complete = rows.shape[0], rows.shape[0] - n_gappy
        m.n_times, m.n_replicates = basis.shape[0], features.n_replicates
        m.width = padded(m.n_times)
        m.row = CURVE + m.width
        m.slot = sizeof(Component) // sizeof(double) + 2 * m.row + 2 * m.width
        m.has_level = not features.centred
        if not (
            0 < m.n_items < 2**31 and m.n_complete >= 0 and m.n_times > 0 and m.n_replicates > 0
            and basis.shape[1] == m.n_times and rows.shape[1] == m.row
            and blocks.shape[0] * BLOCK >= m.n_complete and blocks.shape[2] == BLOCK
            and blocks.shape[1] == m.n_times + CURVE - WITHIN
            and counts.shape[0] == tallies.shape[0] == n_gappy
            and means.shape[1] == counts.shape[1] == m.width
            and tallies.shape[1] == m.n_replicates + 1
            and 0 <= np.min(counts, initial=0) <= np.max(counts, initial=0) <= m.n_replicates
        ):
            raise ValueError("the arrays of these features do not fit each other")
        self.features, self.views = features, (basis, rows, blocks, means, tallies, counts)
        self.level = workspace(m.width, np.sum(basis, axis=0) / np.sqrt(m.n_times))
        m.basis, m.rows, m.level = &basis[0, 0], &rows[0, 0], address(self.level)
        if m.n_complete:
            m.blocks = &blocks[0, 0, 0]
        if n_gappy:
            m.gaps.means, m.gaps.tallies = &means[0, 0], &tallies[0, 0]
            m.gaps.counts = &counts[0, 0]
            m.gaps.n_fields = GAP_PAIRS + 2 * (m.n_replicates + 1) + m.n_times
        m.gaps.first, m.gaps.n_times, m.gaps.stride = m.n_complete, m.n_times, m.width
        m.gaps.n_replicates, m.gaps.has_level = m.n_replicates, m.has_level

    def __reduce__(self):
        return Scorer, (self.features,)

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        cdef Mixture *m = &self.mixture
        capacity = padded(capacity)
        slots = workspace(capacity * m.slot, self.slots)
        gap_panels = workspace(capacity * m.gaps.n_fields, self.gap_panels)
        self.slots, self.gap_panels = slots, gap_panels
        m.slots, m.gap_panels, m.capacity = address(slots), address(gap_panels), capacity
        return 0


def log_density(
    Scorer items not None, const double[:, ::1] means not None,
    const double[:, ::1] variances not None, Py_ssize_t first, Py_ssize_t last,
):
    """(K, last - first) log densities, for Θ given in the basis. Threads may share `items`."""
    cdef Mixture mixture = items.mixture
    cdef Mixture *m = &mixture
    cdef Py_ssize_t k, n_components = means.shape[0], n_items = last - first
    if not (
        0 <= first <= last <= m.n_items and means.shape[1] == m.n_times
        and variances.shape[0] == n_components and variances.shape[1] == 3
    ):
        raise ValueError("the components or the range do not fit these features")
    densities = np.empty((n_components, n_items))
    if densities.size == 0:
        return densities
    cdef double *scores = address(densities.reshape(-1))
    cdef Py_ssize_t n_complete = max(0, min(last, m.n_complete) - first)
    slots = workspace(n_components * m.slot)
    gap_panels = workspace(padded(n_components) * m.gaps.n_fields)
    m.slots, m.gap_panels, m.n_components = address(slots), address(gap_panels), n_components
    with nogil:
        for k in range(n_components):
            load_component(m, k, &variances[k, 0], &means[k, 0])
        tabulate(m, 0, n_components)
        if n_complete:
            score_items(m, first, n_complete, scores, n_items)
        if n_complete < n_items:
            score_items(m, first + n_complete, n_items - n_complete, scores + n_complete, n_items)
    return densities
