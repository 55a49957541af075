"""λ for a new component: from its prior, or from a guess at its posterior."""

from libc.math cimport M_PI, exp, fabs, log, sqrt, tan
from numpy.random.c_distributions cimport (
    random_standard_exponential, random_standard_gamma, random_standard_normal,
)

from dpmix._kernels.chain cimport FIXED, HALF_CAUCHY, INVERSE_GAMMA, LOG_NORMAL, uniform
from dpmix._kernels.layout cimport COUNT, DOF, LEVEL, LEVEL2, SHAPE, SHARE, WITHIN
from dpmix._kernels.mixture cimport ITEM, RESIDUAL, Mixture, curve_dot, derive_noise

cdef double LAPLACE_SCALE = 0.8  # the Laplace distribution nearest to a standard normal


cdef double draw_log_sd(Chain *c, const SdPrior *prior) noexcept nogil:
    cdef double log_sd
    while prior.family != FIXED:
        if prior.family == LOG_NORMAL:
            log_sd = prior.centre + prior.second * random_standard_normal(c.rng)
        elif prior.family == HALF_CAUCHY:
            log_sd = log(prior.first * tan(M_PI / 2 * (1 - uniform(c))))
        elif prior.family == INVERSE_GAMMA:
            log_sd = 0.5 * log(prior.second / random_standard_gamma(c.rng, prior.first))
        else:
            log_sd = log(prior.second - (prior.second - prior.first) * uniform(c))
        if prior.low <= log_sd <= prior.high:
            return log_sd
    return prior.low


cdef inline void set_log_sd(Noise *noise, int which, double log_sd) noexcept nogil:
    noise.log_sd[which] = log_sd
    noise.variance[which] = exp(2 * log_sd)


cdef void draw_noise_from_prior(Chain *c, Noise *noise) noexcept nogil:
    cdef int which
    for which in range(3):
        set_log_sd(noise, which, draw_log_sd(c, &c.sd_priors[which]))
    derive_noise(c.mixture, noise)


cdef Strata analyse(Chain *c, const double *sums) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef double count = sums[<int>COUNT], level2 = sums[<int>LEVEL] ** 2
    cdef Strata strata
    strata.squares[<int>WITHIN_STRATUM] = sums[<int>WITHIN]
    strata.squares[<int>SHAPE_STRATUM] = (
        sums[<int>SHAPE] - (curve_dot(m, sums, sums) - level2) / count)
    strata.squares[<int>LEVEL_STRATUM] = sums[<int>LEVEL2] - level2 / count
    strata.dof[<int>WITHIN_STRATUM] = sums[<int>DOF]
    strata.dof[<int>SHAPE_STRATUM] = (count - 1) * (m.n_times - 1)
    strata.dof[<int>LEVEL_STRATUM] = (count - 1) * m.has_level
    return strata


cdef Guess guess_noise(Chain *c, const double *sums) noexcept nogil:
    """Each variance is what the finest stratum that shows it has left, after the finer ones."""
    cdef Mixture *m = c.mixture
    cdef Strata strata = analyse(c, sums)
    cdef int between = SHAPE_STRATUM if m.n_times > 1 else LEVEL_STRATUM
    cdef int[3] source = [
        LEVEL_STRATUM, between, <int>WITHIN_STRATUM if m.n_replicates > 1 else between]
    cdef double share = sums[<int>SHARE] / sums[<int>COUNT]
    cdef double explained = 0, dof, excess
    cdef const SdPrior *prior
    cdef Guess guess
    cdef int which
    for which in range(RESIDUAL, ITEM - 1, -1):
        prior = &c.sd_priors[which]
        dof = strata.dof[source[which]]
        guess.information[which] = 0
        excess = prior.typical_variance * (m.n_times if which == ITEM else 1)
        if prior.family != FIXED and dof > 0:
            excess = max(
                strata.squares[source[which]] / dof - explained,
                explained * sqrt(0.5 / dof) + prior.least_variance,
            )
            guess.information[which] = 2 * dof * (excess / (explained + excess)) ** 2
        guess.variance[which] = excess / m.n_times if which == ITEM else excess
        guess.width[which] = 1 / sqrt(guess.information[which] + prior.precision)
        explained += excess * share if which == RESIDUAL else excess
    return guess


cdef inline double guessed_log_sd(
    const SdPrior *prior, const Guess *guess, int which
) noexcept nogil:
    cdef double centre = prior.centre
    if guess.information[which] > 0:
        centre += guess.information[which] * guess.width[which] ** 2 * (
            0.5 * log(guess.variance[which]) - prior.centre)
    return min(max(centre, prior.low), prior.high)


cdef double propose_noise(Chain *c, const double *sums, Noise *noise, bint fresh) noexcept nogil:
    """log(prior / proposal density) of `noise`, which is first drawn if `fresh`.

    The proposal is a Laplace distribution around the guess: its tails forgive a poor one.
    """
    cdef Guess guess = guess_noise(c, sums)
    cdef double centre, scale, offset, log_weight = 0, volume = 1
    cdef const SdPrior *prior
    cdef int which
    for which in range(3):
        prior = &c.sd_priors[which]
        if prior.family == FIXED:
            noise.log_sd[which], noise.variance[which] = prior.low, prior.typical_variance
            continue
        centre, scale = guessed_log_sd(prior, &guess, which), LAPLACE_SCALE * guess.width[which]
        if fresh:
            offset = scale * random_standard_exponential(c.rng)
            set_log_sd(noise, which, centre + (offset if uniform(c) < 0.5 else -offset))
        log_weight += log_prior(prior, noise.log_sd[which], noise.variance[which])
        log_weight += fabs(noise.log_sd[which] - centre) / scale
        volume *= 2 * scale
    if fresh:
        derive_noise(c.mixture, noise)
    return log_weight + log(volume)


cdef void start_noise(Chain *c, const double *sums, Noise *noise) noexcept nogil:
    cdef Guess guess = guess_noise(c, sums)
    cdef int which
    for which in range(3):
        set_log_sd(noise, which, guessed_log_sd(&c.sd_priors[which], &guess, which))
    derive_noise(c.mixture, noise)
