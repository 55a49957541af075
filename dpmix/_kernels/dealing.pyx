"""Deals a component's members out to the two sides of a split, each of which has one anchor.

Either the sides learn as they are dealt to, or they are first fitted by a few steps of EM and then
held still. The first suits small groups and halves that are alike; only the second can part two
large clusters that overlap. Both depend on nothing but the members and the anchors.
"""

from libc.math cimport INFINITY, exp, log
from libc.string cimport memcpy

from dpmix._kernels.chain cimport uniform
from dpmix._kernels.layout cimport COUNT, DOF, LEVEL, LEVEL2, SHAPE, WITHIN, prefetch
from dpmix._kernels.mixture cimport RESIDUAL, Mixture, curve_dot, row_of, size_of, sums_of
from dpmix._kernels.noise_proposals cimport (
    LEVEL_STRATUM, SHAPE_STRATUM, WITHIN_STRATUM, Strata, analyse,
)
from dpmix._kernels.vector cimport LANES

cdef double MOST_LOG_ODDS = 30  # no side is ever certain, or a merge could not be undone
cdef int REHEARSALS = 6
cdef Py_ssize_t MOST_REHEARSED = 600  # members


cdef struct Side:
    double *sums
    double square  # of the summed curve
    double precision[3]  # by stratum
    double log_precision[2]


cdef inline const double *member_row(Chain *c, Py_ssize_t i, Py_ssize_t count) noexcept nogil:
    """The members lie scattered, so a later one's row is sent for meanwhile."""
    cdef Py_ssize_t line
    if i + 6 < count:
        for line in range(c.mixture.row // LANES):
            prefetch(row_of(c.mixture, c.members[i + 6]) + line * LANES)
    return row_of(c.mixture, c.members[i])


cdef void estimate_spread(Chain *c, Side *side, const double *pooled) noexcept nogil:
    """A side's own variances, drawn towards the pooled ones by one item's worth."""
    cdef Strata strata = analyse(c, side.sums)
    cdef double[2] weight = [side.sums[<int>DOF] / side.sums[<int>COUNT] + 1, c.mixture.n_times]
    cdef int s
    side.square = curve_dot(c.mixture, side.sums, side.sums)
    for s in range(2):
        side.precision[s] = (strata.dof[s] + weight[s]) / (
            max(strata.squares[s], 0) + weight[s] * pooled[s])
        side.log_precision[s] = log(side.precision[s])
    side.precision[<int>LEVEL_STRATUM] = c.mixture.has_level / pooled[<int>LEVEL_STRATUM]


cdef inline double affinity(
    Mixture *m, const Side *side, const double *row, double cross
) noexcept nogil:
    """Roughly the log density of a row around a side's running mean."""
    cdef double count = side.sums[<int>COUNT], inverse = 1 / count, kept = count / (count + 1)
    cdef double level = (row[<int>LEVEL] - side.sums[<int>LEVEL] * inverse) ** 2
    cdef double shape = (
        row[<int>SHAPE] + row[<int>LEVEL2] + (side.square * inverse - 2 * cross) * inverse - level)
    return 0.5 * (
        row[<int>DOF] * side.log_precision[<int>WITHIN_STRATUM]
        - row[<int>WITHIN] * side.precision[<int>WITHIN_STRATUM]
        + (m.n_times - 1) * (side.log_precision[<int>SHAPE_STRATUM] - 2 / (2 * count + 1))
        - kept * (shape * side.precision[<int>SHAPE_STRATUM]
                  + level * side.precision[<int>LEVEL_STRATUM])
    )


cdef inline double odds_of_second(
    Mixture *m, const Side *sides, const double *row, double *cross
) noexcept nogil:
    cross[0], cross[1] = curve_dot(m, row, sides[0].sums), curve_dot(m, row, sides[1].sums)
    cdef double log_odds = (
        affinity(m, &sides[1], row, cross[1]) - affinity(m, &sides[0], row, cross[0]))
    return exp(min(max(log_odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)) * (
        sides[1].sums[<int>COUNT] / sides[0].sums[<int>COUNT])


cdef void rehearse(
    Chain *c, Py_ssize_t whole, Py_ssize_t count, Side *sides, const double *pooled
) noexcept nogil:
    """Fit the sides, in rows of their own. They come holding their anchors."""
    cdef Mixture *m = c.mixture
    cdef double *anchors[2]
    cdef double *totals[2]
    cdef double cross[2]
    cdef const double *row
    cdef double share
    cdef Py_ssize_t i
    cdef int s, rehearsal
    for s in range(2):
        anchors[s], sides[s].sums = sides[s].sums, c.batch + s * m.row
        totals[s] = c.batch + (2 + s) * m.row
        m.vector.combine_rows(
            totals[s], 1, anchors[s], 2 / size_of(m, whole), sums_of(m, whole), m.row)
    for rehearsal in range(REHEARSALS + 1):
        for s in range(2):
            memcpy(sides[s].sums, totals[s], m.row * sizeof(double))
            memcpy(totals[s], anchors[s], m.row * sizeof(double))
            estimate_spread(c, &sides[s], pooled)
        for i in range(min(count, MOST_REHEARSED) if rehearsal < REHEARSALS else 0):
            row = member_row(c, i * count // min(count, MOST_REHEARSED), count)
            share = 1 / (1 + odds_of_second(m, sides, row, cross))
            m.vector.add_row(totals[0], row, share, m.row)
            m.vector.add_row(totals[1], row, 1 - share, m.row)


cdef double deal(
    Chain *c, Py_ssize_t whole, Py_ssize_t count, const Py_ssize_t *anchors, bint rehearsed,
    bint fresh, double least,
) noexcept nogil:
    """The log probability of dealing c.members as c.candidates says, which is first drawn if
    `fresh`. The sides are summed in the first two spare slots. Gives up below `least`."""
    cdef Mixture *m = c.mixture
    cdef Strata strata = analyse(c, sums_of(m, whole))
    cdef double pooled[3]
    cdef double cross[2]
    cdef Side sides[2]
    cdef const double *row
    cdef double odds, inverse = 1, log_probability = 0
    cdef Py_ssize_t i = anchors[0], size, _step
    cdef int s
    for s in range(3):
        pooled[s] = (
            max(strata.squares[s], 0) / max(strata.dof[s], 1)
            + c.sd_priors[<int>RESIDUAL].least_variance)
    for s in range(2):
        c.candidates[anchors[s]] = s
        sides[s].sums = sums_of(m, m.n_components + s)
        memcpy(sides[s].sums, row_of(m, c.members[anchors[s]]), m.row * sizeof(double))
        if count > 2:
            estimate_spread(c, &sides[s], pooled)
    if rehearsed:
        rehearse(c, whole, count, sides, pooled)
    for _step in range(count - 1):
        i = i + 1 if i + 1 < count else 0
        if i == anchors[1]:
            continue
        row = member_row(c, i, count)
        odds = odds_of_second(m, sides, row, cross)
        if fresh:
            c.candidates[i] = uniform(c) * (1 + odds) < odds
        s = c.candidates[i]
        inverse *= 1 + 1 / odds if s else 1 + odds
        if inverse > 1e6:
            log_probability -= log(inverse)
            inverse = 1
            if log_probability < least:
                return -INFINITY
        m.vector.add_row(sums_of(m, m.n_components + s), row, 1, m.row)
        if not rehearsed:
            sides[s].square += 2 * cross[s] + row[<int>SHAPE] + row[<int>LEVEL2]
            size = <Py_ssize_t>sides[s].sums[<int>COUNT]
            if size & (size - 1) == 0:
                estimate_spread(c, &sides[s], pooled)
    return log_probability - log(inverse)
