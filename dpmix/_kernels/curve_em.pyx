"""The E-step and M-step for time courses. dpmix/reference/curve_em.py sets out the maths."""

import numpy as np

from libc.math cimport log, sqrt
from libc.stdint cimport int32_t

from dpmix._kernels.blas cimport multiply
from dpmix._kernels.layout cimport CURVE, WITHIN
from dpmix._kernels.mixture cimport (
    BLOCK, ITEM, RESIDUAL, TIME, Mixture, component, curve_of, has_gaps,
)
from dpmix._kernels.scoring cimport (
    Scorer, address, load_component, score_items, tabulate, workspace,
)
from dpmix._kernels.vector cimport padded


cdef enum:  # a row of sums
    SIZE, SUM_WITHIN, SUM_SHAPE, SUM_LEVEL2, SUM_CURVE

cdef enum:  # a component; its first three entries are the variances
    DOUBT = 3
    LOG_PRIOR = 4
    MEAN = 5

cdef enum:  # the rows of the variances' prior
    TYPICAL, STRENGTH, LOW, HIGH

cdef enum:
    VARIANCE_STEPS = 2

cdef double NEGLIGIBLE = 1e-14  # a share of an item with gaps


cdef void add_gappy(
    const Mixture *m, Py_ssize_t item, Py_ssize_t k, double share, double *by_count, double *sums
) noexcept nogil:
    """Add the features that an item is expected to have once complete. The curve is by time."""
    cdef const double *variance = component(m, k).noise.variance
    cdef const double *mean = curve_of(m, k)
    cdef const double *seen = m.gaps.means + item * m.gaps.stride
    cdef const int32_t *counts = m.gaps.counts + item * m.gaps.stride
    cdef const double *tallies = m.gaps.tallies + item * (m.n_replicates + 1)
    cdef double time = variance[<int>TIME], residual = variance[<int>RESIDUAL]
    cdef double per_replicate = 1.0 / m.n_replicates, n_unseen = m.n_times
    cdef double weight = 0, pull = 0, moving = 0, moving2 = 0, spread = 0, mixed = 0
    cdef double within = tallies[0], total = 0, squares = 0
    cdef double n_times, lost, rest, left, filled
    cdef Py_ssize_t j, n
    for n in range(m.n_replicates, -1, -1):
        n_times = tallies[n] if n else n_unseen
        n_unseen -= n_times
        lost, rest = (m.n_replicates - n) * per_replicate, by_count[n] * residual
        weight += n_times * n * by_count[n]
        moving += n_times * lost * rest
        moving2 += n_times * (lost * rest) * (lost * rest)
        spread += n_times * lost * (lost * time * rest + residual * per_replicate)
        mixed += n_times * n * lost * rest * rest
        within += n_times * lost * (n * time * rest + (m.n_replicates - 1) * residual)
    for j in range(m.n_times):
        pull += counts[j] * by_count[counts[j]] * (seen[j] - mean[j])
    cdef double level_variance = 1 / weight
    if m.has_level:
        level_variance = variance[<int>ITEM] / (1 + variance[<int>ITEM] * weight)
    for j in range(m.n_times):
        n = counts[j]
        lost = (m.n_replicates - n) * per_replicate
        left = by_count[n] * residual * (seen[j] - mean[j] - level_variance * pull)
        filled = seen[j] - lost * left
        within += n * lost * left * left
        total += filled
        squares += filled * filled
        sums[<int>SUM_CURVE + j] += share * filled
    cdef double level2 = (total * total + moving * moving * level_variance + spread) / m.n_times
    sums[<int>SIZE] += share
    sums[<int>SUM_WITHIN] += share * (within + mixed * level_variance)
    sums[<int>SUM_SHAPE] += share * (squares + moving2 * level_variance + spread - level2)
    sums[<int>SUM_LEVEL2] += share * level2


cdef double share_block(
    const Mixture *m, Py_ssize_t first, Py_ssize_t n_items, const double *offsets, double *shares
) noexcept nogil:
    """Fill (K, BLOCK) shares, and return the log likelihood. One more row is overwritten."""
    cdef Py_ssize_t k, i
    cdef double offset
    score_items(m, first, n_items, shares, BLOCK)
    for k in range(m.n_components):
        offset = offsets[k]
        for i in range(n_items):
            shares[k * BLOCK + i] += offset
    return m.vector.normalise_columns(
        shares, m.n_components, BLOCK, n_items, shares + m.n_components * BLOCK)


cdef double sum_complete(
    const Mixture *m, const double *offsets, double *shares, double *sums
) noexcept nogil:
    cdef Py_ssize_t k, n_items, first = 0, n_linear = m.n_times + CURVE - WITHIN
    cdef double loglik = 0
    cdef double *row
    while first < m.n_complete:
        n_items = min(BLOCK, m.n_complete - first)
        loglik += share_block(m, first, n_items, offsets, shares)
        multiply(False, True, m.n_components, n_linear, n_items, shares, BLOCK,
                 m.blocks + first * n_linear, BLOCK, 1, sums, n_linear)
        first += n_items
    for k in range(m.n_components):  # among the features, the count comes fourth
        row = sums + k * n_linear
        row[0], row[1], row[2], row[3] = row[3], row[0], row[1], row[2]
    return loglik


cdef double sum_gappy(
    const Mixture *m, const double *offsets, double *shares, double *spare, double *sums
) noexcept nogil:
    cdef Py_ssize_t k, i, n, n_items, first = m.n_complete, width = SUM_CURVE + m.n_times
    cdef double *by_count = spare + m.n_components * width
    cdef const double *variance
    cdef double loglik = 0
    while first < m.n_items:
        n_items = min(BLOCK, m.n_items - first)
        loglik += share_block(m, first, n_items, offsets, shares)
        for k in range(m.n_components):
            variance = component(m, k).noise.variance
            for n in range(m.n_replicates + 1):
                by_count[n] = 1 / (n * variance[<int>TIME] + variance[<int>RESIDUAL])
            for i in range(n_items):
                if shares[k * BLOCK + i] > NEGLIGIBLE:
                    add_gappy(m, first + i - m.n_complete, k, shares[k * BLOCK + i], by_count,
                              spare + k * width)
        first += n_items
    for k in range(m.n_components):
        for i in range(SUM_CURVE):
            sums[k * width + i] += spare[k * width + i]
    multiply(False, False, m.n_components, m.n_times, m.n_times, spare + <int>SUM_CURVE, width,
             m.basis, m.n_times, 1, sums + <int>SUM_CURVE, width)
    return loglik


def expect(
    Scorer items not None, const double[:, ::1] components not None,
    const double[::1] log_weights not None,
):
    """The bound on the log likelihood, and each component's sums. Threads may share `items`."""
    cdef Mixture mixture = items.mixture
    cdef Mixture *m = &mixture
    cdef Py_ssize_t k, n = components.shape[0], width = SUM_CURVE + m.n_times
    if not (0 < n == log_weights.shape[0] and components.shape[1] == MEAN + m.n_times):
        raise ValueError("the components and weights do not fit these features")
    memory = workspace(
        n * m.slot + padded(n) * m.gaps.n_fields + (n + 1) * BLOCK + n + n * width
        + m.n_replicates + 1)
    m.n_components, m.slots = n, address(memory)
    m.gap_panels = m.slots + n * m.slot
    cdef double *shares = m.gap_panels + padded(n) * m.gaps.n_fields
    cdef double *offsets = shares + (n + 1) * BLOCK
    sums = np.zeros((n, width))
    cdef double[:, ::1] found = sums
    cdef double loglik
    with nogil:
        for k in range(n):
            offsets[k] = log_weights[k] - components[k, <int>DOUBT]
            load_component(m, k, &components[k, 0], &components[k, <int>MEAN])
        tabulate(m, 0, n)
        loglik = sum_complete(m, offsets, shares, &found[0, 0])
        if has_gaps(m):
            loglik += sum_gappy(m, offsets, shares, offsets + n, &found[0, 0])
    return loglik, sums


cdef struct Strata:
    # An item's values split into its level, its shape, and the scatter of its replicates.
    double dof[3]
    double squares[3]
    double load[3]  # of a variance in its own stratum and all before it


cdef inline void stratum_variances(
    const Strata *s, const double *variance, double *total
) noexcept nogil:
    total[2] = variance[2]
    total[1] = total[2] + s.load[1] * variance[1]
    total[0] = total[1] + s.load[0] * variance[0]


cdef inline double held(const double *prior, Py_ssize_t which, double variance) noexcept nogil:
    return min(max(variance, prior[3 * LOW + which]), prior[3 * HIGH + which])


cdef double variance_log_prior(const double *prior, const double *variance) noexcept nogil:
    cdef Py_ssize_t which
    cdef double ratio, total = 0
    for which in range(3):
        if prior[3 * STRENGTH + which] > 0:
            ratio = prior[3 * TYPICAL + which] / variance[which]
            total += prior[3 * STRENGTH + which] * (ratio - 1 - log(ratio))
    return -0.5 * total


cdef double strata_loglik(const Strata *s, const double *variance) noexcept nogil:
    cdef double total[3]
    cdef double deviance = 0
    cdef Py_ssize_t which
    stratum_variances(s, variance, total)
    for which in range(3):
        deviance += s.dof[which] * log(total[which]) + s.squares[which] / total[which]
    return -0.5 * deviance


cdef void update_variances(const Strata *s, const double *prior, double *variance) noexcept nogil:
    cdef double guess[3]
    cdef double total[3]
    cdef double below = 0, dof, squares, strength, slope, pull
    cdef Py_ssize_t which, _
    for which in range(2, -1, -1):
        dof, squares = s.dof[which], s.squares[which]
        if which == RESIDUAL and dof == 0:
            dof, squares = s.dof[1], s.squares[1]
        strength = prior[3 * STRENGTH + which] + 1e-300
        guess[which] = held(prior, which, (
            max(squares - dof * below, 0) / s.load[which] + strength * prior[3 * TYPICAL + which]
        ) / (dof + strength))
        below += s.load[which] * guess[which]
    if (strata_loglik(s, guess) + variance_log_prior(prior, guess)
            > strata_loglik(s, variance) + variance_log_prior(prior, variance)):
        variance[0], variance[1], variance[2] = guess[0], guess[1], guess[2]
    for _ in range(VARIANCE_STEPS):
        stratum_variances(s, variance, total)
        slope = pull = 0
        for which in range(3):
            slope += s.dof[which] / total[which]
            pull += s.squares[which] / (total[which] * total[which])
            strength = prior[3 * STRENGTH + which]
            if strength > 0:
                squares = (s.load[which] * pull * variance[which] * variance[which]
                           + strength * prior[3 * TYPICAL + which])
                variance[which] = held(prior, which, 2 * squares / (
                    strength + sqrt(strength * strength + 4 * s.load[which] * slope * squares)))


cdef void update_mean(
    const Mixture *m, const double *spectrum, const double *sums, bint is_last, Strata *s,
    double *shrunk, double *row,
) noexcept nogil:
    """Set Θ's posterior given the variances, and the squares that it leaves in each stratum."""
    cdef const double *e = m.level
    cdef const double *t = sums + <int>SUM_CURVE
    cdef double *mean = row + <int>MEAN
    cdef double total[3]
    stratum_variances(s, row, total)
    cdef double n = sums[<int>SIZE], p = m.n_replicates / total[1]
    cdef double r = m.has_level * m.n_replicates / total[0]
    cdef double et = 0, ede = 0, edt = 0, kept = 0, tm = 0, mm = 0, em = 0, trace = 0
    cdef double keep, divergence = 0, growth = 1, own
    cdef Py_ssize_t j
    for j in range(m.n_times):
        keep = 1 / (1 + n * p * spectrum[j])
        shrunk[j] = spectrum[j] * keep
        et += e[j] * t[j]
        ede += e[j] * shrunk[j] * e[j]
        edt += e[j] * shrunk[j] * t[j]
        kept += e[j] * keep * e[j]
    cdef double scale = kept + n * r * ede, gamma = n * (r - p) / scale
    cdef double along = (r - p) * (et - n * p * edt) / scale
    for j in range(m.n_times):
        mean[j] = shrunk[j] * (p * t[j] + along * e[j])
        own = shrunk[j] * (1 - gamma * shrunk[j] * e[j] * e[j])
        tm += t[j] * mean[j]
        mm += mean[j] * mean[j]
        em += e[j] * mean[j]
        trace += own
        if is_last:
            divergence += (own + mean[j] * mean[j]) / spectrum[j]
            growth *= 1 + n * p * spectrum[j]
            if growth > 1e200:  # one logarithm serves many factors
                divergence, growth = divergence + log(growth), 1
    cdef double level_doubt = ede / scale, shape_doubt = max(trace - level_doubt, 0)
    s.squares[0] = m.has_level * m.n_replicates * max(
        sums[<int>SUM_LEVEL2] - 2 * et * em + n * (em * em + level_doubt), 0)
    s.squares[1] = m.n_replicates * max(
        sums[<int>SUM_SHAPE] - 2 * (tm - et * em) + n * (mm - em * em + shape_doubt), 0)
    if is_last:
        row[<int>DOUBT] = 0.5 * (p * shape_doubt + r * level_doubt)
        row[<int>LOG_PRIOR] = -0.5 * (divergence - m.n_times + log(growth * scale))


def maximise(
    Scorer items not None, const double[::1] spectrum not None, const double[:, ::1] prior not None,
    const double[:, ::1] sums not None, const double[:, :] variances not None,
):
    """Components for the sums, improved from the given variances, and the merit of each."""
    cdef const Mixture *m = &items.mixture
    cdef Py_ssize_t k, j, n = sums.shape[0]
    if not (
        spectrum.shape[0] == m.n_times and prior.shape[0] == 4 and prior.shape[1] == 3
        and sums.shape[1] == SUM_CURVE + m.n_times
        and variances.shape[0] == n and variances.shape[1] == 3
    ):
        raise ValueError("the prior, sums and variances do not fit these features")
    components, spare = np.empty((n, MEAN + m.n_times)), np.empty(n + m.n_times)
    cdef double[:, ::1] rows = components
    cdef double[::1] merits = spare
    cdef double *row
    cdef Strata s
    s.load[0], s.load[1], s.load[2] = m.n_times * m.n_replicates, m.n_replicates, 1
    with nogil:
        for k in range(n):
            row = &rows[k, 0]
            s.dof[0] = sums[k, <int>SIZE] * m.has_level
            s.dof[1] = sums[k, <int>SIZE] * (m.n_times - 1)
            s.dof[2] = sums[k, <int>SIZE] * m.n_times * (m.n_replicates - 1)
            s.squares[2] = sums[k, <int>SUM_WITHIN]
            for j in range(3):
                row[j] = variances[k, j]
            update_mean(m, &spectrum[0], &sums[k, 0], False, &s, &merits[n], row)
            update_variances(&s, &prior[0, 0], row)
            update_mean(m, &spectrum[0], &sums[k, 0], True, &s, &merits[n], row)
            row[<int>LOG_PRIOR] += variance_log_prior(&prior[0, 0], row)
            merits[k] = strata_loglik(&s, row) + row[<int>LOG_PRIOR]
    return components, spare[:n]
