"""The scale parameters: each component's three λ, and the concentration α."""

from libc.math cimport INFINITY, exp, log, sqrt
from numpy.random.c_distributions cimport (
    random_beta, random_standard_gamma, random_standard_normal,
)

from dpmix._kernels.chain cimport (
    ALPHA, ALPHA_GIBBS, ALPHA_METROPOLIS, FIXED, SdPrior, log_gamma, log_uniform, record, uniform,
)
from dpmix._kernels.layout cimport COUNT, CURVE, LEVEL, LEVEL2, SHAPE, WITHIN
from dpmix._kernels.membership cimport Members, complete_sums, gappy_members
from dpmix._kernels.mixture cimport Mixture, Noise, component, curve_of, mean_of, sums_of
from dpmix._kernels.noise_proposals cimport Guess, guess_noise, log_prior
from dpmix._kernels.scoring cimport derive_noise, set_gap_lane
from dpmix._kernels.vector cimport LANES

cdef double BEST_ACCEPTANCE = 0.44  # of a random walk in one dimension
cdef double LEAST_ALPHA = 1e-300  # a gamma draw of small shape can be exactly 0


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


cdef void score_outcomes(
    Chain *c, Py_ssize_t k, Members gappy, const Noise *proposed, double *densities
) noexcept nogil:
    """The gappy members' density after each of the eight outcomes of three proposals, in one
    pass over them: bit `which` of a lane says whether that proposal was accepted."""
    cdef Mixture *m = c.mixture
    cdef const Noise *now = &component(m, k).noise
    cdef double variance[3]
    cdef int lane, which
    for lane in range(LANES):
        for which in range(3):
            variance[which] = proposed.variance[which] if lane >> which & 1 else now.variance[which]
        set_gap_lane(m, c.spare_panel + lane, variance, curve_of(m, k))
    m.vector.derive_gap_panel(c.spare_panel, m.n_replicates)
    m.vector.sum_gappy(&m.gaps, gappy.items, gappy.count, c.spare_panel, densities)


cdef double update_component(
    Chain *c, Py_ssize_t k, const double *steps, int *n_accepted
) noexcept nogil:
    """A random-walk step on each log σ in turn. Returns the members' log density."""
    cdef Mixture *m = c.mixture
    cdef Members gappy = gappy_members(c, k)
    cdef Noise *now = &component(m, k).noise
    cdef Noise proposed = now[0], trial
    # The widths depend on the members alone, so the walk is symmetric.
    cdef Guess guess = guess_noise(c, sums_of(m, k))
    cdef const SdPrior *prior
    cdef double needed[3]
    cdef double[8] gappy_density = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef int which, outcome = 0
    for which in range(3):
        prior = &c.sd_priors[which]
        if prior.family != FIXED:
            proposed.log_sd[which] += (
                steps[which] * guess.width[which] * random_standard_normal(c.rng))
            proposed.variance[which] = exp(2 * proposed.log_sd[which])
            needed[which] = (
                log_uniform(c) + log_prior(prior, now.log_sd[which], now.variance[which])
                - log_prior(prior, proposed.log_sd[which], proposed.variance[which]))
    if gappy.count:
        score_outcomes(c, k, gappy, &proposed, gappy_density)

    cdef Residuals left = residuals_of(c, k, gappy)
    cdef double density = complete_density(&left, now) + gappy_density[0], tried
    for which in range(3):
        if c.sd_priors[which].family == FIXED:
            continue
        trial = now[0]
        trial.log_sd[which], trial.variance[which] = proposed.log_sd[which], proposed.variance[which]
        derive_noise(m, &trial)
        tried = complete_density(&left, &trial) + gappy_density[outcome | 1 << which]
        if record(c, which, needed[which] < INFINITY and tried - density > needed[which]):
            now[0], density = trial, tried
            outcome |= 1 << which
            n_accepted[which] += 1
    return density


cdef inline void adapt(Chain *c, int move, double acceptance) noexcept nogil:
    if c.sweep < c.warmup:
        c.log_steps[move] += (acceptance - BEST_ACCEPTANCE) / sqrt(c.sweep + 10.0)


cdef void update_variances(Chain *c) noexcept nogil:
    """Given Θ, with the items' own curves integrated out. Sets c.loglik."""
    cdef Py_ssize_t k, n_components = c.mixture.n_components
    cdef int[3] n_accepted = [0, 0, 0]
    cdef double steps[3]
    cdef int which
    for which in range(3):
        steps[which] = exp(c.log_steps[which])
    c.loglik = 0
    for k in range(n_components):
        c.loglik += update_component(c, k, steps, n_accepted)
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
