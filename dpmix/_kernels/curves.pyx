"""Each item's own curve μ = Θ + φ + τ, and Θ given those curves."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset
from numpy.random.c_distributions cimport random_standard_normal, random_standard_normal_fill

from dpmix._kernels.blas cimport cholesky, times_upper, times_vector
from dpmix._kernels.layout cimport CURVE, LEVEL
from dpmix._kernels.means cimport draw_mean, draw_mean_from_sum
from dpmix._kernels.membership cimport Members, gappy_members
from dpmix._kernels.mixture cimport (
    BLOCK, ITEM, RESIDUAL, TIME, Mixture, component, curve_of, mean_of, row_of, size_of,
)

cdef double LEAST_TIME_SHARE = 1e-10  # of λε. With less λτ, μ would pin Θ's shape for good.


cdef void add_complete_curves(
    Chain *c, Py_ssize_t k, Members complete, double *total
) noexcept nogil:
    """They share Σ, so it is factored once and they are drawn in batches, in the basis."""
    cdef Mixture *m = c.mixture
    cdef const double *variance = component(m, k).noise.variance
    cdef const double *mean = mean_of(m, k)
    cdef const double *row
    cdef double *curve
    cdef Py_ssize_t i, j, n, first = 0, width = m.width
    # The share of ȳ − Θ that μ keeps, across e and along it: A (A + λε/R I)⁻¹ needs no A⁻¹.
    cdef double error = variance[<int>RESIDUAL] / m.n_replicates
    cdef double level_variance = variance[<int>TIME] + m.n_times * variance[<int>ITEM]
    cdef double across = variance[<int>TIME] / (variance[<int>TIME] + error)
    cdef double along = level_variance / (level_variance + error) if m.has_level else 1
    cdef double mean_level = m.vector.dot(mean, m.level, width), shift
    for i in range(m.n_times):
        for j in range(m.n_times):
            c.matrix[i * width + j] = error * (
                (along - across) * m.level[i] * m.level[j] + across * (i == j))
    cholesky(m.n_times, c.matrix, width)
    while first < complete.count:
        n = min(<Py_ssize_t>BLOCK, complete.count - first)
        for i in range(n):
            random_standard_normal_fill(c.rng, m.n_times, c.batch + i * width)
        times_upper(n, m.n_times, c.batch, c.matrix, width)
        for i in range(n):
            row, curve = row_of(m, complete.items[first + i]), c.batch + i * width
            shift = (along - across) * (row[<int>LEVEL] - mean_level)
            for j in range(m.n_times):
                curve[j] += mean[j] + across * (row[CURVE + j] - mean[j]) + shift * m.level[j]
                total[j] += curve[j]
        first += n


cdef void add_gappy_curve(Chain *c, Py_ssize_t k, Py_ssize_t item, double *total) noexcept nogil:
    """By time: first φ with τ integrated out, then each τ."""
    cdef Mixture *m = c.mixture
    cdef const double *variance = component(m, k).noise.variance
    cdef const double *curve = curve_of(m, k)
    cdef const double *means = m.gaps.means + (item - m.n_complete) * m.width
    cdef const int32_t *counts = m.gaps.counts + (item - m.n_complete) * m.width
    cdef double *weights = c.diagonal
    cdef double time = variance[<int>TIME], weight = 0, pull = 0, kept
    cdef Py_ssize_t j
    for j in range(m.n_times):
        weights[j] = counts[j] / (counts[j] * time + variance[<int>RESIDUAL])
        weight += weights[j]
        pull += weights[j] * (means[j] - curve[j])
    cdef double spread = 1 / weight
    if m.has_level:
        spread = variance[<int>ITEM] / (1 + variance[<int>ITEM] * weight)
    cdef double level = spread * pull + sqrt(spread) * random_standard_normal(c.rng)
    for j in range(m.n_times):
        kept = time * weights[j]
        total[j] += (
            curve[j] + level + kept * (means[j] - curve[j] - level)
            + sqrt(time * max(1 - kept, 0)) * random_standard_normal(c.rng))


cdef void draw_mean_through_curves(Chain *c, Py_ssize_t k) noexcept nogil:
    """After list_members of all items."""
    cdef Mixture *m = c.mixture
    cdef const double *variance = component(m, k).noise.variance
    cdef Members gappy = gappy_members(c, k)
    cdef Members complete = Members(
        c.members + c.first_member[k], <Py_ssize_t>size_of(m, k) - gappy.count, False)
    cdef double *total = c.spare_row
    cdef Py_ssize_t i
    if variance[<int>TIME] < LEAST_TIME_SHARE * variance[<int>RESIDUAL]:
        draw_mean(c, k, gappy)
        return
    memset(total, 0, m.width * sizeof(double))
    if gappy.count:
        memset(c.linear, 0, m.width * sizeof(double))
        for i in range(gappy.count):
            add_gappy_curve(c, k, gappy.items[i], c.linear)
        times_vector(True, m.n_times, m.basis, c.linear, total)
    if complete.count:
        add_complete_curves(c, k, complete, total)
    draw_mean_from_sum(
        c, k, size_of(m, k), total, 1 / variance[<int>TIME],
        m.has_level / (variance[<int>TIME] + m.n_times * variance[<int>ITEM]))
