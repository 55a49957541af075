"""The scale parameters: each component's three λ, and the concentration α."""

from libc.math cimport exp, log, sqrt
from libc.string cimport memset
from numpy.random.c_distributions cimport (
    random_beta, random_standard_gamma, random_standard_normal,
)

from dpmix._kernels.chain cimport (
    ALPHA, ALPHA_GIBBS, ALPHA_METROPOLIS, FIXED, SdPrior, log_gamma, log_uniform, record, uniform,
)
from dpmix._kernels.layout cimport COUNT, CURVE, LEVEL, LEVEL2, SHAPE, WITHIN
from dpmix._kernels.membership cimport Members, complete_sums, gappy_members
from dpmix._kernels.mixture cimport (
    ITEM, RESIDUAL, TIME, Mixture, Noise, component, curve_of, derive_noise, mean_of, sums_of,
)
from dpmix._kernels.noise_proposals cimport Guess, guess_noise, log_prior
from dpmix._kernels.scoring cimport set_gap_lane
from dpmix._kernels.vector cimport LANES

cdef double BEST_ACCEPTANCE = 0.44  # of a random walk in one dimension
cdef double LEAST_ALPHA = 1e-300  # a gamma draw of small shape can be exactly 0


cdef enum:
    GROUP = 16


cdef struct Residuals:
    # Of the complete members, around Θ.
    double count, within, shape, level


cdef Residuals residuals_of(Chain *c, Py_ssize_t k, Members gappy) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef const double *sums = complete_sums(c, k, gappy)
    cdef const double *mean = mean_of(m, k)
    cdef double count = sums[<int>COUNT], level = m.vector.dot(mean, m.level, m.width)
    cdef double along = level * (count * level - 2 * sums[<int>LEVEL])
    cdef double whole = m.vector.combine_rows(c.linear, count, mean, -2, sums + <int>CURVE, m.width)
    return Residuals(
        count, sums[<int>WITHIN], sums[<int>SHAPE] + whole - along, sums[<int>LEVEL2] + along)


cdef inline double complete_density(const Residuals *left, const Noise *noise) noexcept nogil:
    return -0.5 * (
        left.count * noise.log_norm + left.within * noise.residual_precision
        + left.shape * noise.p + left.level * noise.r
    )


cdef struct Walk:
    # One component's three random-walk steps, on each log σ in turn.
    Noise proposed
    double needed[3]  # the gain in log density at which each is accepted
    Residuals left
    # The gappy members' density after each of the eight outcomes: bit `which` of the index says
    # whether that step was accepted.
    double gappy_density[8]
    int outcome
    double density


cdef void score_outcomes(Chain *c, Py_ssize_t k, Members gappy, Walk *walk) noexcept nogil:
    """One pass over the members serves all three steps, with an outcome in each lane."""
    cdef Mixture *m = c.mixture
    cdef Noise *now = &component(m, k).noise
    cdef double variance[3]
    cdef int lane, which
    for lane in range(LANES):
        for which in range(3):
            variance[which] = (&walk.proposed if lane >> which & 1 else now).variance[which]
        set_gap_lane(m, c.spare_panel + lane, variance, curve_of(m, k))
    m.vector.derive_gap_panel(c.spare_panel, m.n_replicates)
    m.vector.sum_gappy(&m.gaps, gappy.items, gappy.count, c.spare_panel, walk.gappy_density)


cdef void propose_steps(
    Chain *c, const Noise *now, const Guess *guess, const double *steps, Walk *walk
) noexcept nogil:
    """The guess depends on the members alone, so the walk is symmetric."""
    cdef const SdPrior *prior
    cdef double log_sd, variance
    cdef int which
    for which in range(3):
        prior, log_sd, variance = &c.sd_priors[which], now.log_sd[which], now.variance[which]
        if prior.family != FIXED:
            walk.needed[which] = log_prior(prior, log_sd, variance)
            log_sd += steps[which] * guess.width[which] * random_standard_normal(c.rng)
            variance = exp(2 * log_sd)
            walk.needed[which] += log_uniform(c) - log_prior(prior, log_sd, variance)
        walk.proposed.log_sd[which], walk.proposed.variance[which] = log_sd, variance


cdef inline int decide(
    Chain *c, Py_ssize_t first, Py_ssize_t n, Walk *walks, int which
) noexcept nogil:
    """Accept or refuse one step of each walk; return how many were accepted."""
    cdef Noise trials[GROUP]
    cdef Noise *now
    cdef Walk *walk
    cdef double tried
    cdef int i, other, n_accepted = 0
    if c.sd_priors[which].family == FIXED:
        return 0
    for i in range(n):
        now = &component(c.mixture, first + i).noise
        for other in range(3):
            trials[i].log_sd[other] = (&walks[i].proposed if other == which else now).log_sd[other]
            trials[i].variance[other] = (
                &walks[i].proposed if other == which else now).variance[other]
        derive_noise(c.mixture, &trials[i])
    for i in range(n):
        walk = &walks[i]
        tried = complete_density(&walk.left, &trials[i])
        tried += walk.gappy_density[walk.outcome | 1 << which]
        if record(c, which, tried - walk.density > walk.needed[which]):
            component(c.mixture, first + i).noise = trials[i]
            walk.density = tried
            walk.outcome |= 1 << which
            n_accepted += 1
    return n_accepted


cdef void update_group(
    Chain *c, Py_ssize_t first, Py_ssize_t n, const double *steps, int *n_accepted
) noexcept nogil:
    """Stage by stage, so that the slow divisions and logarithms of n components overlap."""
    cdef Mixture *m = c.mixture
    cdef Guess guesses[GROUP]
    cdef Walk walks[GROUP]
    cdef Members gappy
    cdef Py_ssize_t i
    for i in range(n):
        guesses[i] = guess_noise(c, sums_of(m, first + i))
    for i in range(n):
        propose_steps(c, &component(m, first + i).noise, &guesses[i], steps, &walks[i])
    for i in range(n):
        gappy = gappy_members(c, first + i)
        memset(walks[i].gappy_density, 0, 8 * sizeof(double))
        if gappy.count:
            score_outcomes(c, first + i, gappy, &walks[i])
        walks[i].left, walks[i].outcome = residuals_of(c, first + i, gappy), 0
        walks[i].density = walks[i].gappy_density[0] + complete_density(
            &walks[i].left, &component(m, first + i).noise)
    n_accepted[<int>ITEM] += decide(c, first, n, walks, ITEM)
    n_accepted[<int>TIME] += decide(c, first, n, walks, TIME)
    n_accepted[<int>RESIDUAL] += decide(c, first, n, walks, RESIDUAL)
    for i in range(n):
        c.loglik += walks[i].density


cdef inline void adapt(Chain *c, int move, double acceptance) noexcept nogil:
    if c.sweep < c.warmup:
        c.log_steps[move] += (acceptance - BEST_ACCEPTANCE) / sqrt(c.sweep + 10.0)


cdef void update_variances(Chain *c) noexcept nogil:
    """Given Θ, with the items' own curves integrated out. Sets c.loglik."""
    cdef Py_ssize_t k = 0, n_components = c.mixture.n_components
    cdef int[3] n_accepted = [0, 0, 0]
    cdef double steps[3]
    cdef int which
    for which in range(3):
        steps[which] = exp(c.log_steps[which])
    c.loglik = 0
    while k < n_components:
        update_group(c, k, min(<Py_ssize_t>GROUP, n_components - k), steps, n_accepted)
        k += GROUP
    for which in range(3):
        if c.sd_priors[which].family != FIXED:
            adapt(c, which, <double>n_accepted[which] / n_components)


cdef double log_alpha_density(Chain *c, double alpha) noexcept nogil:
    """Of log α given K."""
    return (
        (c.alpha_shape + c.mixture.n_components) * log(alpha) - c.alpha_rate * alpha
        + log_gamma(alpha) - log_gamma(alpha + c.mixture.n_items)
    )


cdef void update_alpha(Chain *c) noexcept nogil:
    cdef double n_items = c.mixture.n_items, shape = c.alpha_shape + c.mixture.n_components
    cdef double rate, proposed
    cdef bint accepted
    if c.alpha_update == ALPHA_GIBBS:  # Escobar and West (1995)
        rate = c.alpha_rate - log(random_beta(c.rng, c.alpha + 1, n_items))
        if uniform(c) * (shape - 1 + n_items * rate) >= shape - 1:
            shape -= 1
        c.alpha = max(random_standard_gamma(c.rng, shape) / rate, LEAST_ALPHA)
    elif c.alpha_update == ALPHA_METROPOLIS:
        proposed = c.alpha * exp(
            exp(c.log_steps[<int>ALPHA]) / sqrt(shape) * random_standard_normal(c.rng))
        accepted = log_uniform(c) < log_alpha_density(c, proposed) - log_alpha_density(c, c.alpha)
        if record(c, ALPHA, accepted and proposed > LEAST_ALPHA):
            c.alpha = proposed
        adapt(c, ALPHA, accepted)
