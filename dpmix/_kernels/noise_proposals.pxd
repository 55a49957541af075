from dpmix._kernels.chain cimport Chain, SdPrior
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


cdef double log_prior(const SdPrior *prior, double log_sd, double variance) noexcept nogil
cdef void draw_noise_from_prior(Chain *c, Noise *noise) noexcept nogil
cdef Strata analyse(Chain *c, const double *sums) noexcept nogil
cdef Guess guess_noise(Chain *c, const double *sums) noexcept nogil
cdef double propose_noise(Chain *c, const double *sums, Noise *noise, bint fresh) noexcept nogil
cdef void start_noise(Chain *c, const double *sums, Noise *noise) noexcept nogil
