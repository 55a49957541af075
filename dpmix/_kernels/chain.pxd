# One chain, as a plain struct that every move takes. sampler.Sampler owns the memory.

from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int32_t, int64_t
from numpy.random cimport bitgen_t
from numpy.random.c_distributions cimport random_standard_exponential

from dpmix._kernels.mixture cimport Mixture


cdef extern from "numpy/random/distributions.h" nogil:
    double log_gamma "random_loggam"(double x)  # unlike lgamma, it writes no global


cdef enum:  # kernel_types.SAMPLERS
    GIBBS, FU, NEAL

cdef enum:  # kernel_types.ALPHA_UPDATES
    ALPHA_GIBBS, ALPHA_METROPOLIS, ALPHA_FIXED

cdef enum:  # kernel_types.MOVES, after the three standard deviations
    ALPHA = 3
    REASSIGNMENT, BIRTH, SPLIT, MERGE, N_MOVES

cdef enum:  # the codes of dpmix.distributions
    FIXED, LOG_NORMAL, HALF_CAUCHY, INVERSE_GAMMA, UNIFORM

cdef enum:
    SPARE_SLOTS = 3  # for proposed components, after the last real one


cdef struct SdPrior:
    int family
    double first, second  # the family's fields
    double low, high, log_constant  # of log σ
    double centre, precision  # its outline
    double typical_variance, least_variance  # at the centre, and at low


cdef struct Worker:
    double *scores  # (capacity, BLOCK + LANES)
    PyThread_type_lock start, finish


cdef struct Chain:
    Mixture *mixture
    const double *sketch_blocks  # or NULL
    bitgen_t *rng
    int sampler, alpha_update
    double alpha_shape, alpha_rate
    SdPrior sd_priors[3]
    const double *spectrum
    const double *prior_precision  # of Θ by time: (J, width)
    int64_t warmup

    int32_t *labels
    double alpha, loglik
    int64_t sweep, cursor, typical_components
    double log_steps[4]
    int64_t moves[N_MOVES][2]

    double *predictive_panels
    double *scores  # (capacity + LANES,)
    double *log_weights  # (capacity,)
    int32_t *first_member  # (capacity + 1,), into members
    bint lists_complete
    int32_t *members  # (n_items + 1,)
    int32_t *candidates  # (n_items,)
    double *uniforms  # (n_items + the number with gaps,)
    double *spare_row
    double *spare_panel
    double *diagonal  # (width,), and so are the next two
    double *linear
    double *normals
    double *matrix  # (width, width)
    double *batch  # (BLOCK, width)

    Py_ssize_t n_workers, next_block
    Worker *workers
    PyThread_type_lock claim
    bint sketching, dismissed

    void *owner
    int (*grow)(void *owner) except -1 nogil


cdef inline double uniform(Chain *c) noexcept nogil:
    return c.rng.next_double(c.rng.state)


cdef inline Py_ssize_t random_below(Chain *c, Py_ssize_t n) noexcept nogil:
    return <Py_ssize_t>(uniform(c) * n)


cdef inline double log_uniform(Chain *c) noexcept nogil:
    return -random_standard_exponential(c.rng)


cdef inline bint record(Chain *c, int move, bint accepted) noexcept nogil:
    c.moves[move][0] += 1
    c.moves[move][1] += accepted
    return accepted


cdef inline Py_ssize_t pick(
    Chain *c, const double *weights, Py_ssize_t n, double total
) noexcept nogil:
    cdef double threshold = uniform(c) * total, reached = 0
    cdef Py_ssize_t k
    for k in range(n):
        reached += weights[k]
        if reached > threshold:
            return k
    k = n - 1  # rounding left the threshold beyond the sum
    while k > 0 and not weights[k] > 0:
        k -= 1
    return k


cdef inline int make_room(Chain *c) except -1 nogil:
    """K has no cap. On the rare sweep that outgrows its arrays, they double and pointers move."""
    if c.mixture.n_components + SPARE_SLOTS > c.mixture.capacity:
        c.grow(c.owner)
    return 0
