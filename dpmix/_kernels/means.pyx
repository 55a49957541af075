"""Θ given a component's members and λ: its draw, and the likelihood with it integrated out.

With complete members only, its precision is diagonal plus rank one in the basis, so all is O(J).
Members with gaps make it dense.
"""

from libc.math cimport INFINITY, log, sqrt
from libc.string cimport memset
from numpy.random.c_distributions cimport random_standard_normal, random_standard_normal_fill

from dpmix._kernels.blas cimport cholesky, multiply, solve_upper, times_vector
from dpmix._kernels.layout cimport (
    COUNT, CURVE, LEVEL, LEVEL2, PREDICTIVE_CONSTANT, PREDICTIVE_CURVE, PREDICTIVE_EDE,
    PREDICTIVE_EDT, PREDICTIVE_GAMMA, PREDICTIVE_LEVEL, PREDICTIVE_P, PREDICTIVE_R,
    PREDICTIVE_RESIDUAL, PREDICTIVE_TDT, SHAPE, WITHIN, Shrunk,
)
from dpmix._kernels.membership cimport complete_sums
from dpmix._kernels.mixture cimport (
    BLOCK, ITEM, RESIDUAL, TIME, Mixture, component, lane_of, mean_of, sums_of,
)
from dpmix._kernels.scoring cimport derive_curve, set_gap_lane
from dpmix._kernels.vector cimport LANES, SMALL_MATRIX


cdef inline double shrink(
    Chain *c, double count, const double *total, double p, double r, Shrunk *shrunk
) noexcept nogil:
    """Leave D in c.diagonal, and return κ = 1 − n q eᵀDe in a form that does not cancel."""
    cdef Mixture *m = c.mixture
    m.vector.shrink(c.spectrum, m.level, total, count * p, m.width, c.diagonal, shrunk)
    return shrunk.kept + count * r * shrunk.ede


cdef inline double density_at_zero(const double *sums, const Noise *noise) noexcept nogil:
    return -0.5 * (
        sums[<int>COUNT] * noise.log_norm + sums[<int>WITHIN] * noise.residual_precision
        + sums[<int>SHAPE] * noise.p + sums[<int>LEVEL2] * noise.r
    )


cdef double evidence_of_sums(Chain *c, const double *sums, const Noise *noise) noexcept nogil:
    """The log marginal likelihood of complete items."""
    cdef Shrunk s
    cdef double p = noise.p, q = p - noise.r, count = sums[<int>COUNT]
    cdef double kappa = shrink(c, count, sums + <int>CURVE, p, noise.r, &s)
    cdef double ql = q * sums[<int>LEVEL], along = p * s.edt - ql * s.ede
    cdef double explained = p * (p * s.tdt - ql * s.edt) + along * (count * q / kappa * along - ql)
    return density_at_zero(sums, noise) + 0.5 * (explained - s.log_growth - log(s.growth * kappa))


cdef void refresh_predictive(Chain *c, Py_ssize_t k) noexcept nogil:
    """Prepare lane k for `predict`: the evidence with one more member, less the present one."""
    cdef Mixture *m = c.mixture
    cdef const Noise *noise = &component(m, k).noise
    cdef const double *sums = sums_of(m, k)
    cdef double count = sums[<int>COUNT]
    cdef double *lane = lane_of(c.predictive_panels, PREDICTIVE_CURVE + 2 * m.n_times, k)
    cdef Shrunk s
    cdef double kappa = shrink(c, count + 1, sums + <int>CURVE, noise.p, noise.r, &s)
    m.vector.set_predictive_lane(lane, c.diagonal, sums + <int>CURVE, m.n_times)
    component(m, k).evidence = evidence_of_sums(c, sums, noise)
    lane[PREDICTIVE_CONSTANT * LANES] = (
        density_at_zero(sums, noise) - component(m, k).evidence
        - 0.5 * (noise.log_norm + s.log_growth + log(s.growth * kappa / (count * count)))
    )
    lane[PREDICTIVE_RESIDUAL * LANES] = noise.residual_precision
    lane[PREDICTIVE_P * LANES] = noise.p
    lane[PREDICTIVE_R * LANES] = noise.r
    lane[PREDICTIVE_LEVEL * LANES] = sums[<int>LEVEL]
    lane[PREDICTIVE_TDT * LANES] = s.tdt
    lane[PREDICTIVE_EDT * LANES] = s.edt
    lane[PREDICTIVE_EDE * LANES] = s.ede
    lane[PREDICTIVE_GAMMA * LANES] = (count + 1) * (noise.p - noise.r) / kappa


cdef void draw_mean_from_sum(
    Chain *c, Py_ssize_t k, double count, const double *total, double p, double r
) noexcept nogil:
    """Draw Θ given `count` curves of precision p (I − e eᵀ) + r e eᵀ that sum to `total`."""
    cdef Mixture *m = c.mixture
    cdef Shrunk s
    cdef double gamma = count * (p - r) / shrink(c, count, total, p, r, &s)
    cdef double ql = (p - r) * m.vector.dot(total, m.level, m.width)
    random_standard_normal_fill(c.rng, m.n_times, c.normals)
    cdef double along = (
        gamma * (p * s.edt - ql * s.ede) - ql + sqrt(max(gamma, 0)) * random_standard_normal(c.rng)
    )
    m.vector.place_mean(mean_of(m, k), c.diagonal, p, total, along, m.level, c.normals, m.width)
    derive_curve(m, k)


cdef bint factor_dense(
    Chain *c, const Noise *noise, const double *complete, Members gappy
) noexcept nogil:
    """Leave U in c.matrix and U⁻ᵀh in c.linear, for Θ's precision UᵀU and linear term h."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, j, n, first = 0, n_times = m.n_times, width = m.width
    cdef double count = complete[<int>COUNT], q = noise.p - noise.r
    cdef double *matrix = c.matrix
    cdef double[3] variance = [
        noise.variance[<int>ITEM] if m.has_level else 1,
        noise.variance[<int>TIME], noise.variance[<int>RESIDUAL],
    ]
    memset(c.diagonal, 0, width * sizeof(double))
    memset(c.linear, 0, width * sizeof(double))
    if count:
        times_vector(False, n_times, m.basis, complete + <int>CURVE, c.linear)
        for j in range(n_times):
            c.linear[j] = noise.p * c.linear[j] - q * complete[<int>LEVEL] / sqrt(n_times)
    while first < gappy.count:
        n = min(<Py_ssize_t>BLOCK, gappy.count - first)
        m.vector.weigh_gappy(
            &m.gaps, gappy.items + first, n, variance, c.diagonal, c.linear, c.batch)
        j = 0
        while j < n_times:  # the upper triangle, in bands: dsyrk is slower at these sizes
            multiply(True, False, min(<Py_ssize_t>LANES, n_times - j), width - j, n,
                     c.batch + j, width, c.batch + j, width,
                     first > 0, matrix + j * width + j, width)
            j += LANES
        first += n
    cdef double shared = count * q / n_times
    for j in range(n_times):
        for i in range(j * width + j - j % LANES, (j + 1) * width):
            matrix[i] = c.prior_precision[i] - matrix[i] - shared
        matrix[j * width + j] += c.diagonal[j] + count * noise.p
    if n_times <= SMALL_MATRIX:
        return m.vector.factor_small(matrix, n_times, width, c.linear)
    if not cholesky(n_times, matrix, width):
        return False
    solve_upper(True, n_times, matrix, width, c.linear)
    return True


cdef double evidence(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil:
    """The log marginal likelihood of component k, whose members with gaps are listed."""
    cdef Mixture *m = c.mixture
    cdef const Noise *noise = &component(m, k).noise
    cdef const double *complete = complete_sums(c, k, gappy)
    cdef double densities[LANES]
    cdef Py_ssize_t j
    if gappy.count == 0:
        return evidence_of_sums(c, complete, noise)
    if not factor_dense(c, noise, complete, gappy):
        return -INFINITY
    set_gap_lane(m, c.spare_panel, noise.variance, NULL)
    m.vector.derive_gap_panel(c.spare_panel, m.n_replicates)
    m.vector.sum_gappy(&m.gaps, gappy.items, gappy.count, c.spare_panel, densities)
    cdef double total = densities[0] + density_at_zero(complete, noise)
    for j in range(m.n_times):
        total += 0.5 * c.linear[j] ** 2 - log(c.matrix[j * m.width + j] * sqrt(c.spectrum[j]))
    return total


cdef void draw_mean(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil:
    """Draw Θ given the data, with the items' own curves integrated out."""
    cdef Mixture *m = c.mixture
    cdef const Noise *noise = &component(m, k).noise
    cdef const double *complete = complete_sums(c, k, gappy)
    cdef Py_ssize_t j
    if gappy.count == 0 or not factor_dense(c, noise, complete, gappy):
        # The factor fails only where rounding swamps the prior, and then the sketch must do.
        complete = sums_of(m, k)
        draw_mean_from_sum(c, k, complete[<int>COUNT], complete + <int>CURVE, noise.p, noise.r)
        return
    for j in range(m.n_times):
        c.linear[j] += random_standard_normal(c.rng)
    solve_upper(False, m.n_times, c.matrix, m.width, c.linear)
    times_vector(True, m.n_times, m.basis, c.linear, mean_of(m, k))
    derive_curve(m, k)
