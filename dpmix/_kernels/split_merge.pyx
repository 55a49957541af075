"""Split-merge moves with sequential allocation, and Θ integrated out.

A split takes a random component and two of its members as anchors, deals out the others one by
one, and proposes λ for each side. A merge takes a random component and a partner that would suit
its average member. Each undoes the other, so they share one ratio.
"""

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from dpmix._kernels.chain cimport (
    MERGE, SPLIT, log_gamma, log_uniform, make_room, pick, random_below, record, uniform,
)
from dpmix._kernels.layout cimport COUNT, DOF, GAPPY, LEVEL, LEVEL2, SHAPE, WITHIN
from dpmix._kernels.means cimport evidence, refresh_predictive
from dpmix._kernels.membership cimport Members, copy_component, drop_component
from dpmix._kernels.mixture cimport (
    RESIDUAL, Mixture, component, curve_dot, has_gaps, row_of, size_of, sums_of,
)
from dpmix._kernels.noise_proposals cimport (
    LEVEL_STRATUM, SHAPE_STRATUM, WITHIN_STRATUM, Strata, analyse, propose_noise,
)

cdef double PARTNER_POWER = 0.5  # flattens the choice of partner
cdef double SCAN_COST = 0.01  # of looking at a label, in items dealt
cdef double MOST_LOG_ODDS = 30  # no side is ever certain, or a merge could not be undone


cdef struct Side:
    double *sums
    double square  # of the summed curve
    double precision[3]  # by stratum
    double log_precision[2]


cdef inline bint worth_trying(Chain *c, double size, double affordable) noexcept nogil:
    """Large moves are tried less often. The size is the same in both directions."""
    return uniform(c) * (size + SCAN_COST * c.mixture.n_items) < affordable


cdef Py_ssize_t gather(Chain *c, int32_t a, int32_t b) noexcept nogil:
    """List the members of a and b in c.members, and note in c.candidates which are in b."""
    cdef Py_ssize_t i, count = 0
    cdef const int32_t *labels = c.labels
    cdef int32_t *members = c.members
    for i in range(c.mixture.n_items):
        members[count] = i
        count += (labels[i] == a) | (labels[i] == b)
    for i in range(count):
        c.candidates[i] = labels[members[i]] == b
    return count


cdef void estimate_spread(Chain *c, Side *side, const double *pooled) noexcept nogil:
    """A side's own variances, drawn towards the pooled ones by one item's worth."""
    cdef Strata strata = analyse(c, side.sums)
    cdef double[2] weight = [side.sums[<int>DOF] / side.sums[<int>COUNT] + 1, c.mixture.n_times]
    cdef int s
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


cdef double deal(
    Chain *c, Py_ssize_t whole, Py_ssize_t count, const Py_ssize_t *anchors, bint fresh,
    double least,
) noexcept nogil:
    """The log probability of dealing the gathered members as in c.candidates, which are first
    drawn if `fresh`. The sides are summed in the first two spare slots. Gives up below `least`."""
    cdef Mixture *m = c.mixture
    cdef Strata strata = analyse(c, sums_of(m, whole))
    cdef double pooled[3]
    cdef double cross[2]
    cdef Side sides[2]
    cdef Side *side
    cdef const double *row
    cdef double odds, log_odds, inverse = 1, log_probability = 0
    cdef Py_ssize_t i, size, _step
    cdef int s
    for s in range(3):
        pooled[s] = (
            max(strata.squares[s], 0) / max(strata.dof[s], 1)
            + c.sd_priors[<int>RESIDUAL].least_variance)
    for s in range(2):
        row = row_of(m, c.members[anchors[s]])
        c.candidates[anchors[s]] = s
        sides[s].sums = sums_of(m, m.n_components + s)
        sides[s].square = row[<int>SHAPE] + row[<int>LEVEL2]
        memcpy(sides[s].sums, row, m.row * sizeof(double))
        if count > 2:
            estimate_spread(c, &sides[s], pooled)
    i = anchors[0]
    for _step in range(count - 1):
        i = i + 1 if i + 1 < count else 0
        if i == anchors[1]:
            continue
        row = row_of(m, c.members[i])
        for s in range(2):
            cross[s] = curve_dot(m, row, sides[s].sums)
        log_odds = affinity(m, &sides[1], row, cross[1]) - affinity(m, &sides[0], row, cross[0])
        odds = exp(min(max(log_odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)) * (
            sides[1].sums[<int>COUNT] / sides[0].sums[<int>COUNT])
        if fresh:
            c.candidates[i] = uniform(c) * (1 + odds) < odds
        s = c.candidates[i]
        inverse *= 1 + 1 / odds if s else 1 + odds
        if inverse > 1e6:
            log_probability -= log(inverse)
            inverse = 1
            if log_probability < least:
                return -INFINITY
        side = &sides[s]
        side.square += 2 * cross[s] + row[<int>SHAPE] + row[<int>LEVEL2]
        m.vector.add_row(side.sums, row, 1, m.row)
        size = <Py_ssize_t>side.sums[<int>COUNT]
        if size & (size - 1) == 0:
            estimate_spread(c, side, pooled)
    return log_probability - log(inverse)


cdef double score_group(
    Chain *c, Py_ssize_t k, Py_ssize_t count, int side, bint fresh
) noexcept nogil:
    """A component's factor in the ratio. It holds the gathered members of `side`, or all (-1)."""
    cdef Mixture *m = c.mixture
    cdef double log_weight = propose_noise(c, sums_of(m, k), &component(m, k).noise, fresh)
    cdef int32_t *listed = <int32_t *>c.uniforms  # idle between reassignments
    cdef Py_ssize_t i, n_listed = 0, n_gappy = <Py_ssize_t>sums_of(m, k)[<int>GAPPY]
    if log_weight == -INFINITY:
        return log_weight
    log_weight += log_gamma(size_of(m, k))
    if n_gappy == 0 and not fresh:
        return log_weight + component(m, k).evidence
    for i in range(count if n_gappy else 0):
        listed[n_listed] = c.members[i]
        n_listed += side < 0 or c.candidates[i] == side
    return log_weight + evidence(c, k, Members(listed + (n_listed - n_gappy), n_gappy, True))


cdef double weigh_partners(
    Chain *c, Py_ssize_t k, Py_ssize_t n_choices, Py_ssize_t barred, Py_ssize_t also_barred
) noexcept nogil:
    """Leave in c.scores how well each component suits k's average member; return the total."""
    cdef Mixture *m = c.mixture
    m.vector.combine_rows(c.spare_row, 1 / size_of(m, k), sums_of(m, k), 0, sums_of(m, k), m.row)
    m.vector.predict(c.predictive_panels, n_choices, m.n_times, c.spare_row, m.level, c.scores)
    c.scores[barred] = c.scores[also_barred] = -INFINITY
    return m.vector.weigh_row(c.scores, n_choices, PARTNER_POWER)


cdef inline double log_choice_ratio(
    Chain *c, double n_merged, double first, double second
) noexcept nogil:
    """α, and the odds of choosing the merge and its anchors against choosing the split and its."""
    cdef double size = first + second
    return log(c.alpha * n_merged * size * (size - 1) / ((n_merged + 1) * first * second))


cdef int try_split(Chain *c, double affordable) except -1 nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, first = m.n_components, second = first + 1
    cdef Py_ssize_t whole = random_below(c, m.n_components)
    cdef Py_ssize_t anchors[2]
    if size_of(m, whole) < 2 or not worth_trying(c, size_of(m, whole), affordable):
        return 0
    cdef Py_ssize_t count = gather(c, whole, -1)
    anchors[0] = random_below(c, count)
    anchors[1] = random_below(c, count - 1)
    anchors[1] += anchors[1] >= anchors[0]
    cdef double log_ratio = -deal(c, whole, count, anchors, True, -INFINITY)
    log_ratio += log_choice_ratio(c, m.n_components, size_of(m, first), size_of(m, second))
    log_ratio += score_group(c, first, count, 0, True)
    log_ratio += score_group(c, second, count, 1, True)
    log_ratio -= score_group(c, whole, count, -1, False)
    cdef double total, needed = log_uniform(c)
    if log_ratio > needed:  # the chance of being partners can only lower it
        refresh_predictive(c, second)
        total = weigh_partners(c, first, second + 1, first, whole)
        log_ratio += log(c.scores[second] / total)
    if not record(c, SPLIT, log_ratio > needed):
        return 0
    copy_component(c, first, whole)
    copy_component(c, second, first)
    refresh_predictive(c, whole)
    for i in range(count):
        if c.candidates[i]:
            c.labels[c.members[i]] = first
    m.n_components += 1
    return make_room(c)


cdef Py_ssize_t random_anchor(Chain *c, Py_ssize_t count, int side, double size) noexcept nogil:
    cdef Py_ssize_t i, skip = random_below(c, <Py_ssize_t>size)
    for i in range(count):
        skip -= c.candidates[i] == side
        if skip < 0:
            return i
    return count - 1


cdef void try_merge(Chain *c, double affordable) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, count = 0, whole = m.n_components + 2
    cdef Py_ssize_t anchors[2]
    if m.n_components < 2:
        return
    cdef Py_ssize_t first = random_below(c, m.n_components)
    cdef double total = weigh_partners(c, first, m.n_components, first, first)
    cdef Py_ssize_t second = pick(c, c.scores, m.n_components, total)
    if first == second or not worth_trying(c, size_of(m, first) + size_of(m, second), affordable):
        return
    cdef double log_ratio = -log(c.scores[second] / total)
    if has_gaps(m):
        count = gather(c, first, second)
    m.vector.combine_rows(sums_of(m, whole), 1, sums_of(m, first), 1, sums_of(m, second), m.row)
    log_ratio -= log_choice_ratio(c, m.n_components - 1, size_of(m, first), size_of(m, second))
    log_ratio += score_group(c, whole, count, -1, True)
    log_ratio -= score_group(c, first, count, 0, False)
    log_ratio -= score_group(c, second, count, 1, False)
    cdef double needed = log_uniform(c)
    if log_ratio > needed:  # the chance of dealing them so can only lower it
        count = count or gather(c, first, second)
        anchors[0] = random_anchor(c, count, 0, size_of(m, first))
        anchors[1] = random_anchor(c, count, 1, size_of(m, second))
        log_ratio += deal(c, whole, count, anchors, False, needed - log_ratio)
    if not record(c, MERGE, log_ratio > needed):
        return
    copy_component(c, whole, first)
    refresh_predictive(c, first)
    for i in range(count):
        c.labels[c.members[i]] = first
    drop_component(c, second)
