"""Metropolis-Hastings reassignment, with new components drawn from G0.

"fu" proposes any other label with equal chance (Fu et al. 2013); "neal" proposes from the Pólya
urn (Neal 2000, algorithm 5).
"""

from libc.math cimport log, sqrt
from libc.string cimport memset
from numpy.random.c_distributions cimport random_standard_normal

from dpmix._kernels.chain cimport (
    FU, REASSIGNMENT, log_uniform, make_room, random_below, record, uniform,
)
from dpmix._kernels.membership cimport drop_component, move_item
from dpmix._kernels.mixture cimport Mixture, component, mean_of, size_of, sums_of
from dpmix._kernels.noise_proposals cimport draw_noise_from_prior
from dpmix._kernels.scoring cimport derive_curve, item_density, tabulate


cdef void draw_from_base(Chain *c, Py_ssize_t k) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t j
    draw_noise_from_prior(c, &component(m, k).noise)
    for j in range(m.n_times):
        mean_of(m, k)[j] = sqrt(c.spectrum[j]) * random_standard_normal(c.rng)
    memset(sums_of(m, k), 0, m.row * sizeof(double))
    derive_curve(m, k)
    tabulate(m, k, k + 1)


cdef double fu_ratio(Chain *c, Py_ssize_t own, Py_ssize_t target) noexcept nogil:
    """The Hastings ratio, less the likelihood's part."""
    cdef Mixture *m = c.mixture
    cdef double others = size_of(m, own) - 1, n_components = m.n_components
    if target == m.n_components:
        return c.alpha / others * n_components / (n_components + 1) if others else 1
    if others:
        return size_of(m, target) / others
    return size_of(m, target) / c.alpha * n_components / (n_components - 1)


cdef int propose_labels(Chain *c) except -1 nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t item, own, target, other
    cdef double place, log_ratio
    for item in range(m.n_items):
        own = c.labels[item]
        if c.sampler == FU:
            target = random_below(c, m.n_components)
            target += target >= own
            log_ratio = log(fu_ratio(c, own, target))
        else:
            place = uniform(c) * (m.n_items - 1 + c.alpha)
            target, log_ratio = m.n_components, 0
            if place < m.n_items - 1:
                other = <Py_ssize_t>place
                target = c.labels[other + (other >= item)]
            if target == own:
                continue
        if target == m.n_components:
            draw_from_base(c, target)
        log_ratio += item_density(m, item, target) - item_density(m, item, own)
        if record(c, REASSIGNMENT, log_uniform(c) < log_ratio):
            m.n_components += target == m.n_components
            move_item(c, item, target)
            if size_of(m, own) == 0:
                drop_component(c, own)
            make_room(c)
    return 0
