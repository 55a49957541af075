"""A chain for other programs to drive, from Python or through the table of dpmix.h."""

import numpy as np

from dpmix.errors import InputError

from cpython.exc cimport PyErr_CheckSignals, PyErr_Clear
from cpython.pycapsule cimport PyCapsule_New
from cpython.pythread cimport NOWAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock
from libc.math cimport isinf, isnan, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from dpmix._kernels.blas cimport times_vector
from dpmix._kernels.chain cimport Chain
from dpmix._kernels.layout cimport GAP_PAIRS
from dpmix._kernels.mixture cimport Mixture, component, lane_of, mean_of, size_of
from dpmix._kernels.sampler cimport Sampler, sweeps_between_signals
from dpmix._kernels.scoring cimport address, read_only, set_gap_lane, workspace
from dpmix._kernels.sweep cimport sweep
from dpmix._kernels.vector cimport LANES
from dpmix.capi cimport (
    DPMIX_API_VERSION, DPMIX_BAD_ARGUMENT, DPMIX_BUSY, DPMIX_NO_MEMORY, DPMIX_OK, dpmix_api,
    dpmix_chain, dpmix_state, dpmix_status,
)

ctypedef int (*Fallible)(void *, int64_t) noexcept nogil


cdef class Stepper:
    """One chain, advanced by its caller. TimeCourseMixture.stepper makes it.

    Its arrays are read-only views, in the order and units of the data. They change when it
    advances; those with a row for each component must then be asked for again.
    """

    cdef Sampler sampler
    cdef dpmix_state shown
    cdef const Py_ssize_t[::1] place
    cdef const double[::1] offset
    cdef double unit, log_jacobian
    cdef Py_ssize_t capacity
    cdef object label_array, size_array, mean_array, sd_array, panel_array, item_arrays
    cdef object as_values  # checks a caller's array, as `fit` does
    cdef Mixture newcomer  # room for one item to score, whatever its gaps

    def __cinit__(self, Sampler sampler not None, place, offset, double unit,
                  double log_jacobian, Py_ssize_t n_replicates, as_values):
        cdef Mixture *m = &self.newcomer
        cdef int32_t[::1] counts, labels
        self.sampler, self.unit, self.log_jacobian = sampler, unit, log_jacobian
        self.as_values = as_values
        m[0] = sampler.chain.mixture[0]
        self.place = np.array(place, dtype=np.intp)
        self.offset = np.array(offset, dtype=float).reshape(m.n_times)
        if n_replicates < 1 or np.max(self.place) >= m.n_items:
            raise ValueError("these places or replicates do not fit the sampler")
        labels = self.label_array = np.empty(len(self.place), dtype=np.int32)
        counts = np.zeros(m.width, dtype=np.int32)
        self.item_arrays = workspace(m.width), workspace(n_replicates), counts
        m.gaps.means, m.gaps.tallies = address(self.item_arrays[0]), address(self.item_arrays[1])
        m.gaps.counts, m.gaps.n_replicates = &counts[0], n_replicates
        m.gaps.n_fields = GAP_PAIRS + 2 * (n_replicates + 1) + m.n_times
        self.shown.n_items, self.shown.n_times = len(labels), m.n_times
        self.shown.n_replicates, self.shown.labels = n_replicates, &labels[0]
        self.publish()

    cdef int reserve(self, Py_ssize_t capacity) except -1 with gil:
        cdef int32_t[::1] sizes = np.zeros(capacity, dtype=np.int32)
        means, sds = np.zeros((capacity, self.shown.n_times)), np.zeros((capacity, 3))
        self.panel_array = workspace(capacity * self.newcomer.gaps.n_fields)
        self.size_array, self.mean_array, self.sd_array = sizes.base, means, sds
        self.shown.sizes, self.newcomer.gap_panels = &sizes[0], address(self.panel_array)
        self.shown.means, self.shown.sds = address(means.ravel()), address(sds.ravel())
        self.capacity = capacity
        return 0

    cdef int publish(self) except -1 nogil:
        cdef Chain *c = &self.sampler.chain
        cdef Mixture *m = c.mixture
        cdef dpmix_state *shown = &self.shown
        cdef Py_ssize_t i, j, k
        cdef double *mean
        if m.capacity > self.capacity:
            self.reserve(m.capacity)
        shown.n_components, shown.sweep = m.n_components, c.sweep
        shown.alpha, shown.loglik = c.alpha, c.loglik + self.log_jacobian
        for i in range(shown.n_items):
            (<int32_t *>shown.labels)[i] = c.labels[self.place[i]] if self.place[i] >= 0 else -1
        for k in range(m.n_components):
            (<int32_t *>shown.sizes)[k] = <int32_t>size_of(m, k)
            mean = <double *>shown.means + k * m.n_times
            times_vector(False, m.n_times, m.basis, mean_of(m, k), mean)
            for j in range(m.n_times):
                mean[j] = self.offset[j] + self.unit * mean[j]
            for j in range(3):
                (<double *>shown.sds)[3 * k + j] = (
                    self.unit * sqrt(component(m, k).noise.variance[j]))
        return 0

    def advance(self, int64_t n_sweeps=1):
        """Run sweeps without the GIL."""
        cdef int64_t n
        cdef dpmix_status status
        while True:
            n = min(n_sweeps, sweeps_between_signals(self.sampler.chain.mixture))
            with nogil:
                status = advance(<dpmix_chain *><void *>self, n)
            check(status, "the number of sweeps must not be negative")
            n_sweeps -= n
            if n_sweeps == 0:
                return
            PyErr_CheckSignals()

    def score(self, values):
        """(n, K) log densities of (n, J, R) values, NaN where missing, under the components."""
        cdef const double[:, :, ::1] items = self.as_values(values)
        cdef double[:, ::1] densities
        cdef dpmix_status status
        shape = self.shown.n_times, self.shown.n_replicates
        if (items.shape[1], items.shape[2]) != shape:
            raise InputError(f"values must be (n, {shape[0]}, {shape[1]}), not {np.shape(values)}")
        self.sampler.enter()  # so that K cannot change under the output
        try:
            densities = np.empty((len(items), self.shown.n_components))
            with nogil:
                status = score_held(self, &items[0, 0, 0], items.shape[0], &densities[0, 0])
            check(status, "values must not be infinite")
        finally:
            PyThread_release_lock(self.sampler.in_use)
        return densities.base

    @property
    def labels(self):
        return read_only(self.label_array)

    @property
    def sizes(self):
        return read_only(self.size_array)[:self.shown.n_components]

    @property
    def means(self):
        return read_only(self.mean_array)[:self.shown.n_components]

    @property
    def sds(self):
        return read_only(self.sd_array)[:self.shown.n_components]

    @property
    def n_components(self):
        return self.shown.n_components

    @property
    def alpha(self):
        return self.shown.alpha

    @property
    def loglik(self):
        return self.shown.loglik

    @property
    def sweep(self):
        return self.shown.sweep


cdef int check(dpmix_status status, str bad_argument) except -1:
    if status == DPMIX_BUSY:
        raise RuntimeError("another thread is using this chain")
    if status == DPMIX_BAD_ARGUMENT:
        raise InputError(bad_argument)
    if status == DPMIX_NO_MEMORY:
        raise MemoryError
    return 0


cdef int step_and_publish(void *stepper, int64_t n_sweeps) except -1 nogil:
    cdef int64_t _sweep
    for _sweep in range(n_sweeps):
        sweep(&(<Stepper>stepper).sampler.chain)
    return (<Stepper>stepper).publish()


cdef bint take_item(Mixture *m, const double *values) noexcept nogil:
    """Reduce one item to its counts, means and tallies. False if a value is infinite."""
    cdef Py_ssize_t j, r, count, n_replicates = m.gaps.n_replicates
    cdef double *tallies = <double *>m.gaps.tallies
    cdef double mean, within = 0
    memset(tallies, 0, (n_replicates + 1) * sizeof(double))
    for j in range(m.n_times):
        count, mean = 0, 0
        for r in range(n_replicates):
            if isinf(values[r]):
                return False
            if not isnan(values[r]):
                count += 1
                within += (values[r] - mean) ** 2 * (count - 1) / count
                mean += (values[r] - mean) / count
        (<double *>m.gaps.means)[j], (<int32_t *>m.gaps.counts)[j] = mean, count
        tallies[count] += 1
        values += n_replicates
    tallies[0] = within
    return True


cdef dpmix_status score_held(
    Stepper stepper, const double *values, ptrdiff_t n_items, double *densities
) noexcept nogil:
    cdef Mixture *m = &stepper.newcomer
    cdef const dpmix_state *shown = &stepper.shown
    cdef Py_ssize_t i, k, n_components = shown.n_components
    cdef double variance[3]
    for k in range(n_components):
        for i in range(3):
            variance[i] = shown.sds[3 * k + i] ** 2
        set_gap_lane(m, lane_of(m.gap_panels, m.gaps.n_fields, k), variance,
                     shown.means + k * m.n_times)
        if k == n_components - 1 or k % LANES == LANES - 1:
            m.vector.derive_gap_panel(
                lane_of(m.gap_panels, m.gaps.n_fields, k - k % LANES), shown.n_replicates)
    for i in range(n_items):
        if not take_item(m, values + i * m.n_times * shown.n_replicates):
            return DPMIX_BAD_ARGUMENT
        m.vector.score_gappy(
            &m.gaps, 0, 1, m.gap_panels, n_components, densities + i * n_components, 1)
    return DPMIX_OK


cdef dpmix_chain *chain_of(object stepper) except NULL:
    if not isinstance(stepper, Stepper):
        raise TypeError(f"expected a Stepper, not {type(stepper).__name__}")
    return <dpmix_chain *><void *>stepper


cdef const dpmix_state *state(const dpmix_chain *chain) noexcept nogil:
    return &(<Stepper><void *>chain).shown


cdef dpmix_status advance(dpmix_chain *chain, int64_t n_sweeps) noexcept nogil:
    if n_sweeps < 0:
        return DPMIX_BAD_ARGUMENT
    if not PyThread_acquire_lock((<Stepper><void *>chain).sampler.in_use, NOWAIT_LOCK):
        return DPMIX_BUSY
    # The cast lets the one possible failure, a MemoryError, come back as a number.
    cdef bint failed = (<Fallible><void *>step_and_publish)(chain, n_sweeps) < 0
    PyThread_release_lock((<Stepper><void *>chain).sampler.in_use)
    if failed:
        with gil:
            PyErr_Clear()
    return DPMIX_NO_MEMORY if failed else DPMIX_OK


cdef dpmix_status score(
    dpmix_chain *chain, const double *values, ptrdiff_t n_items, double *densities
) noexcept nogil:
    if n_items < 0:
        return DPMIX_BAD_ARGUMENT
    if not PyThread_acquire_lock((<Stepper><void *>chain).sampler.in_use, NOWAIT_LOCK):
        return DPMIX_BUSY
    cdef dpmix_status status = score_held(<Stepper><void *>chain, values, n_items, densities)
    PyThread_release_lock((<Stepper><void *>chain).sampler.in_use)
    return status


cdef dpmix_api table = dpmix_api(DPMIX_API_VERSION, chain_of, state, advance, score)
API = PyCapsule_New(&table, "dpmix_api", NULL)
