from libc.math cimport INFINITY, log1p

from dpmix._kernels.chain cimport HALF_CAUCHY, INVERSE_GAMMA, LOG_NORMAL, Chain, SdPrior
from dpmix._kernels.mixture cimport Noise


cdef enum:
    WITHIN_STRATUM, SHAPE_STRATUM, LEVEL_STRATUM


cdef struct Strata:
    # An analysis of variance of some items' replicates, shapes and levels.
    double squares[3]
    double dof[3]


cdef struct Guess:
    # Roughly the posterior of each log σ, from the feature sums alone.
    double variance[3]
    double information[3]
    double width[3]


cdef void draw_noise_from_prior(Chain *c, Noise *noise) noexcept nogil
cdef Strata analyse(Chain *c, const double *sums) noexcept nogil
cdef Guess guess_noise(Chain *c, const double *sums) noexcept nogil
cdef double propose_noise(Chain *c, const double *sums, Noise *noise, bint fresh) noexcept nogil
cdef void start_noise(Chain *c, const double *sums, Noise *noise) noexcept nogil


cdef inline double log_prior(const SdPrior *prior, double log_sd, double variance) noexcept nogil:
    if not prior.low <= log_sd <= prior.high:
        return -INFINITY
    if prior.family == LOG_NORMAL:
        return prior.log_constant - 0.5 * prior.precision * (log_sd - prior.centre) ** 2
    if prior.family == HALF_CAUCHY:
        return prior.log_constant + log_sd - log1p(variance / prior.first ** 2)
    if prior.family == INVERSE_GAMMA:
        return prior.log_constant - 2 * prior.first * log_sd - prior.second / variance
    return prior.log_constant + log_sd
