"""The order of the moves in one sweep of each sampler."""

from libc.string cimport memset

from dpmix._kernels.chain cimport GIBBS, make_room, uniform
from dpmix._kernels.curves cimport draw_mean_through_curves
from dpmix._kernels.means cimport draw_mean, refresh_predictive
from dpmix._kernels.membership cimport gappy_members, list_members, recount
from dpmix._kernels.mixture cimport Mixture, has_gaps
from dpmix._kernels.proposals cimport propose_labels
from dpmix._kernels.reassignment cimport reassign_all
from dpmix._kernels.scoring cimport tabulate
from dpmix._kernels.split_merge cimport try_merge, try_split
from dpmix._kernels.variances cimport update_alpha, update_variances
from dpmix._kernels.visits cimport visit

cdef int RECOUNT_PERIOD = 128
cdef int CHANGE_PERIOD = 6  # the collapsed moves come in rounds, which share their set-up
cdef int EAGER_SWEEPS = 30  # early in warm-up there is a round every sweep


cdef int change_components(Chain *c, bint eager) except -1 nogil:
    """Births, deaths, splits and merges. Their number must not depend on the present state."""
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, attempt, _visit
    cdef Py_ssize_t n_visits = c.typical_components + m.n_items // 64
    cdef Py_ssize_t n_attempts = c.typical_components * min(2000 + m.n_items, 6000) // 2000
    cdef double boost = 4 if eager else 1, affordable = (30 + m.n_items / 600.0) * boost
    cdef Py_ssize_t n_rehearsed = <Py_ssize_t>(c.typical_components * boost / 12 + uniform(c))
    if has_gaps(m) and not eager:  # then each costs a dense factorisation
        n_visits, n_attempts = n_visits // 4, n_attempts // 3
    for k in range(m.n_components):
        refresh_predictive(c, k)
    for _visit in range(1 + n_visits):
        visit(c, c.cursor)
        c.cursor = (c.cursor + 1) % m.n_items
    for attempt in range(1 + n_attempts + n_rehearsed):
        if uniform(c) < 0.5:
            try_split(c, affordable, attempt > n_attempts)
        else:
            try_merge(c, affordable, attempt > n_attempts)
    return 0


cdef void draw_means(Chain *c) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k
    if has_gaps(m):
        list_members(c, 2 * m.n_complete < m.n_items)
    for k in range(m.n_components):
        draw_mean(c, k, gappy_members(c, k))


cdef int sweep(Chain *c) except -1 nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k
    cdef bint eager = c.sweep < min(c.warmup, EAGER_SWEEPS)
    cdef bint thorough = eager or c.sweep % CHANGE_PERIOD == 0
    make_room(c)  # in case the last sweep ended for lack of it
    if c.sweep % RECOUNT_PERIOD == 0:
        recount(c)
    if c.sweep < c.warmup:
        c.typical_components = m.n_components
    elif c.sweep == c.warmup:
        memset(c.moves, 0, sizeof(c.moves))

    if c.sampler == GIBBS:
        reassign_all(c, not thorough)
        if thorough:
            change_components(c, eager)
        draw_means(c)
    else:
        propose_labels(c)
        list_members(c, True)
        for k in range(m.n_components):
            draw_mean_through_curves(c, k)
    update_variances(c)
    update_alpha(c)
    tabulate(m, 0, m.n_components)
    c.sweep += 1
    return 0
