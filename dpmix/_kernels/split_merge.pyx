"""Split-merge moves with Θ integrated out.

A split takes a random component and two of its members as anchors, deals out the others,
and proposes λ for each side. A merge takes a random component and a partner that would suit
its average member. Each undoes the other, so they share one ratio.
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t

from dpmix._kernels.chain cimport (
    MERGE, SPLIT, log_gamma, log_uniform, make_room, pick, random_below, record, uniform,
)
from dpmix._kernels.dealing cimport deal
from dpmix._kernels.layout cimport GAPPY
from dpmix._kernels.means cimport evidence, refresh_predictive
from dpmix._kernels.membership cimport Members, copy_component, drop_component
from dpmix._kernels.mixture cimport Mixture, component, has_gaps, size_of, sums_of
from dpmix._kernels.noise_proposals cimport propose_noise

cdef double PARTNER_POWER = 0.5  # flattens the choice of partner
cdef double SCAN_COST = 0.01  # of looking at a label, in items dealt
cdef double LEAST_REHEARSED = 24  # members


cdef inline bint worth_trying(
    Chain *c, double size, double affordable, bint rehearsed
) noexcept nogil:
    """Large moves are tried less often, unless rehearsed. Both directions have the same size."""
    if rehearsed:
        return size >= LEAST_REHEARSED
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


cdef int try_split(Chain *c, double affordable, bint rehearsed) except -1 nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, first = m.n_components, second = first + 1
    cdef Py_ssize_t whole = random_below(c, m.n_components)
    cdef Py_ssize_t anchors[2]
    if size_of(m, whole) < 2 or not worth_trying(c, size_of(m, whole), affordable, rehearsed):
        return 0
    cdef Py_ssize_t count = gather(c, whole, -1)
    anchors[0] = random_below(c, count)
    anchors[1] = random_below(c, count - 1)
    anchors[1] += anchors[1] >= anchors[0]
    cdef double log_ratio = -deal(c, whole, count, anchors, rehearsed, True, -INFINITY)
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


cdef void try_merge(Chain *c, double affordable, bint rehearsed) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t i, count = 0, whole = m.n_components + 2
    cdef Py_ssize_t anchors[2]
    if m.n_components < 2:
        return
    cdef Py_ssize_t first = random_below(c, m.n_components)
    cdef double total = weigh_partners(c, first, m.n_components, first, first)
    cdef Py_ssize_t second = pick(c, c.scores, m.n_components, total)
    cdef double size = size_of(m, first) + size_of(m, second)
    if first == second or not worth_trying(c, size, affordable, rehearsed):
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
        log_ratio += deal(c, whole, count, anchors, rehearsed, False, needed - log_ratio)
    if not record(c, MERGE, log_ratio > needed):
        return
    copy_component(c, whole, first)
    refresh_predictive(c, first)
    for i in range(count):
        c.labels[c.members[i]] = first
    drop_component(c, second)
