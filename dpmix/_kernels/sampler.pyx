"""One compiled chain: its memory, its state going in and out, and its helper threads."""

import threading
from dataclasses import astuple

import numpy as np

from dpmix.kernel_types import ALPHA_UPDATES, SAMPLERS, TRACED, ChainState
from dpmix.parallel import stop_if_abandoned

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.pythread cimport (
    NOWAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.math cimport NAN, exp
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from dpmix._kernels.chain cimport FIXED, N_MOVES, SPARE_SLOTS, SdPrior, Worker
from dpmix._kernels.layout cimport COUNT, GAPPY, PREDICTIVE_CURVE
from dpmix._kernels.membership cimport recount
from dpmix._kernels.mixture cimport (
    BLOCK, Mixture, Noise, component, derive_noise, has_gaps, mean_of, sums_of,
)
from dpmix._kernels.noise_proposals cimport start_noise
from dpmix._kernels.reassignment cimport assist
from dpmix._kernels.scoring cimport address, derive_curve, read_only, tabulate, workspace
from dpmix._kernels.sweep cimport draw_means, sweep
from dpmix._kernels.vector cimport LANES, padded

cdef double WORK_BETWEEN_SIGNALS = 5e7  # items x components x times: some milliseconds


cdef Py_ssize_t sweeps_between_signals(const Mixture *m) noexcept nogil:
    cdef double work = (m.n_items + 100.0) * m.capacity * (m.width + LANES)
    return 1 + <Py_ssize_t>(WORK_BETWEEN_SIGNALS / work)


cdef SdPrior convert_prior(bounded) except *:
    cdef SdPrior prior
    prior.low, prior.high = bounded.log_bounds()
    prior.log_constant = bounded.log_constant()
    prior.family, prior.first, prior.second = FIXED, 0, 0
    prior.centre, spread = prior.low, 1
    if bounded.family is not None:
        prior.family = bounded.family.code
        prior.first, prior.second = (*astuple(bounded.family), 0)[:2]
        prior.centre, spread = bounded.family.outline()
        if not bounded.mass() > 1e-3:
            raise ValueError("a prior has no mass within its bounds")
    prior.precision = 1 / spread**2
    prior.typical_variance, prior.least_variance = exp(2 * prior.centre), exp(2 * prior.low)
    return prior


cdef PyThread_type_lock new_lock(bint held) except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    if held:
        PyThread_acquire_lock(lock, NOWAIT_LOCK)
    return lock


cdef void free_lock(PyThread_type_lock lock) noexcept:
    if lock != NULL:
        PyThread_free_lock(lock)


cdef int grow(void *owner) except -1 with gil:
    return (<Sampler>owner).reserve(2 * (<Sampler>owner).scorer.mixture.capacity)


cdef class Sampler:
    """A chain on `target`, from a ChainState. One with no means yet is a start: only its labels,
    α, step sizes and generator count."""

    def __cinit__(self, target not None, state not None, Py_ssize_t workers=1):
        cdef Chain *c = &self.chain
        self.in_use, c.claim = new_lock(False), new_lock(False)
        self.helpers = []
        self.scorer = Scorer(target.features)
        c.mixture, c.owner, c.grow = &self.scorer.mixture, <void *>self, grow
        self._take_target(target)
        self._make_workspace(max(workers, 1))
        self._take_state(state)

    def __dealloc__(self):
        cdef Py_ssize_t worker
        for worker in range(self.most_workers):
            free_lock(self.chain.workers[worker].start)
            free_lock(self.chain.workers[worker].finish)
        PyMem_Free(self.chain.workers)
        free_lock(self.chain.claim)
        free_lock(self.in_use)

    cdef void *keep(self, list arrays, Py_ssize_t n_doubles, object contents=None) except NULL:
        arrays.append(workspace(n_doubles, contents))
        return address(arrays[len(arrays) - 1])

    cdef int _take_target(self, target) except -1:
        cdef Chain *c = &self.chain
        cdef Mixture *m = c.mixture
        cdef Scorer sketches
        c.sampler = SAMPLERS.index(target.sampler)
        c.alpha_update = ALPHA_UPDATES.index(target.alpha_update)
        c.alpha_shape, c.alpha_rate, c.warmup = target.alpha_shape, target.alpha_rate, target.warmup
        for which in range(3):
            c.sd_priors[which] = convert_prior(target.sd_priors[which])
        spectrum = np.reshape(target.spectrum, m.n_times)
        self.item_arrays = []
        c.spectrum = <double *>self.keep(self.item_arrays, m.width, spectrum)
        if target.sketches is not None:
            sketches = Scorer(target.sketches)
            if (sketches.mixture.n_complete, sketches.mixture.n_times) != (
                m.n_items - m.n_complete, m.n_times
            ):
                raise ValueError("these sketches are not of these items")
            self.item_arrays.append(sketches)
            c.sketch_blocks = sketches.mixture.blocks
        if has_gaps(m):
            basis, precision = target.features.basis, np.zeros((m.n_times, m.width))
            precision[:, :m.n_times] = basis / spectrum @ basis.T
            c.prior_precision = <double *>self.keep(
                self.item_arrays, precision.size, precision.ravel())
        return 0

    cdef int _make_workspace(self, Py_ssize_t workers) except -1:
        cdef Chain *c = &self.chain
        cdef Mixture *m = c.mixture
        cdef list arrays = self.item_arrays
        cdef Py_ssize_t worker
        c.members = <int32_t *>self.keep(arrays, m.n_items // 2 + 1)
        c.candidates = <int32_t *>self.keep(arrays, m.n_items // 2 + 1)
        c.uniforms = <double *>self.keep(arrays, 2 * m.n_items - m.n_complete)
        c.spare_row = <double *>self.keep(arrays, m.row)
        c.spare_panel = <double *>self.keep(arrays, m.gaps.n_fields * LANES)
        c.diagonal = <double *>self.keep(arrays, m.width)
        c.linear = <double *>self.keep(arrays, m.width)
        c.normals = <double *>self.keep(arrays, m.width)
        c.matrix = <double *>self.keep(arrays, m.width * m.width)
        c.batch = <double *>self.keep(arrays, BLOCK * m.width)
        c.workers = <Worker *>PyMem_Calloc(workers, sizeof(Worker))
        if c.workers == NULL:
            raise MemoryError
        self.most_workers, c.n_workers = workers, 1
        for worker in range(workers):
            c.workers[worker].start, c.workers[worker].finish = new_lock(True), new_lock(True)
        return 0

    cdef int reserve(self, Py_ssize_t capacity) except -1:
        """Nothing changes unless all of it can be had."""
        cdef Chain *c = &self.chain
        cdef Py_ssize_t worker
        capacity = padded(capacity)
        panels = workspace(
            capacity * (PREDICTIVE_CURVE + 2 * c.mixture.n_times), self.predictive_panels)
        arrays = [workspace(capacity * (BLOCK + LANES)) for _ in range(self.most_workers)]
        arrays += [workspace(capacity) for _ in range(3)]
        self.scorer.reserve(capacity)
        self.predictive_panels, self.component_arrays = panels, arrays
        c.predictive_panels = address(panels)
        for worker in range(self.most_workers):
            c.workers[worker].scores = address(arrays[worker])
        c.scores = address(arrays[self.most_workers])
        c.log_weights = address(arrays[self.most_workers + 1])
        c.first_member = <int32_t *>address(arrays[self.most_workers + 2])
        return 0

    cdef int _take_state(self, state) except -1:
        cdef Chain *c = &self.chain
        cdef Mixture *m = c.mixture
        cdef Py_ssize_t k, which
        cdef Noise *noise
        self.label_array = np.array(state.labels, dtype=np.int32).reshape(m.n_items)
        cdef int32_t[::1] labels = self.label_array
        rows = np.asarray(self.scorer.views[1])
        if not (
            0 <= self.label_array.min() <= self.label_array.max() < m.n_items
            and np.bincount(self.label_array).all()
            and 0 <= state.cursor < m.n_items and state.sweep >= 0 and state.alpha > 0
            and 0 < state.typical_components <= m.n_items
            and (rows[:, COUNT] == 1).all()
            and (rows[:, GAPPY] == (np.arange(m.n_items) >= m.n_complete)).all()
        ):
            raise ValueError("this is not the state of a chain on these items")
        self.generator = np.random.SFC64(0)
        self.generator.state = state.generator
        c.rng = <bitgen_t *>PyCapsule_GetPointer(self.generator.capsule, "BitGenerator")
        c.labels, c.alpha, c.sweep, c.cursor = &labels[0], state.alpha, state.sweep, state.cursor
        c.typical_components, c.loglik = state.typical_components, NAN
        c.log_steps = np.reshape(state.log_steps, 4).tolist()
        c.moves = np.reshape(state.moves, (N_MOVES, 2)).tolist()
        m.n_components = self.label_array.max() + 1
        self.reserve(m.n_components + 4 * SPARE_SLOTS)
        recount(c)
        if len(state.means) == 0:
            for k in range(m.n_components):
                start_noise(c, sums_of(m, k), &component(m, k).noise)
            draw_means(c)
        else:
            sums = self.slot_columns(sums_of(m, 0), m.row)
            counted = sums[:, [COUNT, GAPPY]]
            sums[:] = state.sums
            sums[:, [COUNT, GAPPY]] = counted  # the loops trust these two
            self.slot_columns(mean_of(m, 0), m.n_times)[:] = state.means
            self.slot_columns(component(m, 0).noise.log_sd, 3)[:] = state.log_sds
            for k in range(m.n_components):
                noise = &component(m, k).noise
                for which in range(3):
                    noise.variance[which] = exp(2 * noise.log_sd[which])
                derive_noise(m, noise)
                derive_curve(m, k)
        tabulate(m, 0, m.n_components)
        return 0

    cdef object slot_columns(self, const double *first, Py_ssize_t length):
        """A view of one field of every component, given where it lies in the first."""
        cdef Mixture *m = self.chain.mixture
        cdef Py_ssize_t offset = first - m.slots
        slots = self.scorer.slots[:m.n_components * m.slot].reshape(m.n_components, m.slot)
        return slots[:, offset:offset + length]

    cdef int enter(self) except -1:
        if not PyThread_acquire_lock(self.in_use, NOWAIT_LOCK):
            raise RuntimeError("another thread is using this chain")
        return 0

    def _assist(self, Py_ssize_t worker, hired):
        if hired is self.helpers:  # only __enter__ can send a thread here
            with nogil:
                assist(&self.chain, worker)

    def __enter__(self):
        """Within `with`, helper threads share the reassignment. The draws do not change."""
        cdef Chain *c = &self.chain
        self.enter()
        try:
            c.dismissed = False
            while c.n_workers < self.most_workers:
                helper = threading.Thread(
                    target=self._assist, args=(c.n_workers, self.helpers), daemon=True)
                helper.start()
                self.helpers.append(helper)
                c.n_workers += 1
        finally:
            PyThread_release_lock(self.in_use)
        return self

    def __exit__(self, *_exception):
        cdef Chain *c = &self.chain
        cdef Py_ssize_t worker
        self.enter()
        try:
            c.dismissed = True
            for worker in range(1, c.n_workers):
                PyThread_release_lock(c.workers[worker].start)
            c.n_workers = 1
            while self.helpers:
                self.helpers.pop().join()
        finally:
            PyThread_release_lock(self.in_use)

    def advance(self, Py_ssize_t n_sweeps, double[:, ::1] trace=None):
        """Run n sweeps. `trace`, if given, gets a row of TRACED for each. Ctrl-C ends it early."""
        cdef Chain *c = &self.chain
        cdef Py_ssize_t row, stop, done = 0
        if trace is not None and (trace.shape[0] != n_sweeps or trace.shape[1] != len(TRACED)):
            raise ValueError(f"the trace must have the shape ({n_sweeps}, {len(TRACED)})")
        self.enter()
        try:
            while done < n_sweeps:
                PyErr_CheckSignals()
                stop_if_abandoned()
                stop = min(n_sweeps, done + sweeps_between_signals(c.mixture))
                with nogil:
                    for row in range(done, stop):
                        sweep(c)
                        if trace is not None:
                            trace[row, 0], trace[row, 1] = c.mixture.n_components, c.loglik
                            trace[row, 2] = c.alpha
                done = stop
        finally:
            PyThread_release_lock(self.in_use)

    @property
    def labels(self):
        return read_only(self.label_array)

    @property
    def sizes(self):
        return self.slot_columns(sums_of(self.chain.mixture, 0) + <int>COUNT, 1)[:, 0].copy()

    @property
    def means(self):
        return self.slot_columns(mean_of(self.chain.mixture, 0), self.chain.mixture.n_times)

    @property
    def log_sds(self):
        return self.slot_columns(component(self.chain.mixture, 0).noise.log_sd, 3)

    @property
    def alpha(self):
        return self.chain.alpha

    @property
    def loglik(self):
        return self.chain.loglik

    @property
    def sweep(self):
        return self.chain.sweep

    def state(self):
        cdef Chain *c = &self.chain
        return ChainState(
            labels=self.label_array.copy(),
            means=self.means.copy(),
            log_sds=self.log_sds.copy(),
            sums=self.slot_columns(sums_of(c.mixture, 0), c.mixture.row).copy(),
            alpha=c.alpha,
            sweep=c.sweep,
            cursor=c.cursor,
            typical_components=c.typical_components,
            log_steps=np.array(c.log_steps),
            moves=np.array(c.moves, dtype=np.int64),
            generator=self.generator.state,
        )
