"""Gibbs reassignment of every item among the present components.

Given weights w_k ~ Gamma(n_k), an item that is not alone picks k in proportion to w_k times its
density, whatever the others do. So all picks are made at once, in blocks that threads can share,
and then applied in order, sparing any item that is alone by its turn.
"""

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock
from libc.math cimport log
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_gamma, random_standard_uniform_fill

from dpmix._kernels.chain cimport REASSIGNMENT
from dpmix._kernels.membership cimport move_item
from dpmix._kernels.mixture cimport BLOCK, Mixture, size_of
from dpmix._kernels.scoring cimport score_items
from dpmix._kernels.vector cimport padded

cdef Py_ssize_t BLOCKS_A_CLAIM = 2


cdef inline Py_ssize_t blocks_for(Py_ssize_t n_items) noexcept nogil:
    return (n_items + BLOCK - 1) // BLOCK


cdef void pick_block(Chain *c, Py_ssize_t block, double *scores) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t first = block * BLOCK, last = m.n_complete
    cdef int32_t picked[BLOCK]
    if first >= m.n_complete:
        first, last = m.n_complete + (block - blocks_for(m.n_complete)) * BLOCK, m.n_items
    cdef Py_ssize_t n = min(last - first, <Py_ssize_t>BLOCK)
    # Whole vectors are quicker for dgemm, and the blocks have the room.
    score_items(m, first, padded(n) if first < m.n_complete else n, scores, BLOCK)
    m.vector.draw_columns(scores, c.log_weights, m.n_components, BLOCK, n, c.uniforms + first,
                          scores + m.n_components * BLOCK, picked)
    memcpy(c.candidates + first, picked, n * sizeof(int32_t))


cdef void pick_blocks(Chain *c, Py_ssize_t worker) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t n_blocks = blocks_for(m.n_complete) + blocks_for(m.n_items - m.n_complete)
    cdef Py_ssize_t block, first = 0, last = n_blocks
    while first < n_blocks:
        if c.n_workers > 1:
            PyThread_acquire_lock(c.claim, WAIT_LOCK)
            first = c.next_block
            last = c.next_block = first + BLOCKS_A_CLAIM
            PyThread_release_lock(c.claim)
        for block in range(first, min(last, n_blocks)):
            pick_block(c, block, c.workers[worker].scores)
        first = last


cdef void assist(Chain *c, Py_ssize_t worker) noexcept nogil:
    """A helper thread's life: share each sweep's blocks until dismissed."""
    while True:
        PyThread_acquire_lock(c.workers[worker].start, WAIT_LOCK)
        if c.dismissed:
            return
        pick_blocks(c, worker)
        PyThread_release_lock(c.workers[worker].finish)


cdef void reassign_all(Chain *c) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, i, item, worker
    for k in range(m.n_components):
        c.log_weights[k] = log(random_standard_gamma(c.rng, size_of(m, k)))
    random_standard_uniform_fill(c.rng, m.n_items, c.uniforms)

    c.next_block = 0
    for worker in range(1, c.n_workers):
        PyThread_release_lock(c.workers[worker].start)
    pick_blocks(c, 0)
    for worker in range(1, c.n_workers):
        PyThread_acquire_lock(c.workers[worker].finish, WAIT_LOCK)

    c.moves[<int>REASSIGNMENT][0] += m.n_items
    for i in range(m.vector.find_changes(c.labels, c.candidates, m.n_items, c.members)):
        item = c.members[i]
        if size_of(m, c.labels[item]) > 1:
            move_item(c, item, c.candidates[item])
            c.moves[<int>REASSIGNMENT][1] += 1
