"""Gibbs reassignment of every item among the present components.

Given weights w_k ~ Gamma(n_k), an item that is not alone picks k in proportion to w_k times its
density, whatever the others do. So all picks are made at once, in blocks that threads can share,
and then applied in order, sparing any item that is alone by its turn.

When sketching, an item with gaps picks by the density of its sketch, at the speed of a complete
one. That is a proposal, and only one that would move the item needs the exact density.
"""

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock
from libc.math cimport exp, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from numpy.random.c_distributions cimport random_standard_gamma, random_standard_uniform_fill

from dpmix._kernels.chain cimport REASSIGNMENT
from dpmix._kernels.membership cimport move_item
from dpmix._kernels.mixture cimport BLOCK, Mixture, size_of
from dpmix._kernels.scoring cimport item_density, score_items, score_linear
from dpmix._kernels.vector cimport padded

cdef Py_ssize_t BLOCKS_A_CLAIM = 2


cdef inline Py_ssize_t blocks_for(Py_ssize_t n_items) noexcept nogil:
    return (n_items + BLOCK - 1) // BLOCK


cdef void correct_picks(
    Chain *c, Py_ssize_t first, Py_ssize_t n, const double *scores, int32_t *picked
) noexcept nogil:
    """The Metropolis-Hastings step that makes picks from sketches exact."""
    cdef Mixture *m = c.mixture
    cdef const double *uniforms = c.uniforms + m.n_items + first - m.n_complete
    cdef int32_t movers[BLOCK + 1]
    cdef Py_ssize_t mover, i, old, new
    for mover in range(m.vector.find_changes(c.labels + first, picked, n, movers)):
        i = movers[mover]
        old, new = c.labels[first + i], picked[i]
        if not uniforms[i] < exp(
            item_density(m, first + i, new) - scores[new * BLOCK + i]
            - item_density(m, first + i, old) + scores[old * BLOCK + i]
        ):
            picked[i] = old


cdef void pick_block(Chain *c, Py_ssize_t block, double *scores) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t first = block * BLOCK, last = m.n_complete
    cdef int32_t picked[BLOCK]
    cdef bint is_gappy = first >= m.n_complete
    if is_gappy:
        first, last = m.n_complete + (block - blocks_for(m.n_complete)) * BLOCK, m.n_items
    cdef Py_ssize_t n = min(last - first, <Py_ssize_t>BLOCK)
    # Whole vectors are quicker for dgemm, and the blocks have the room.
    if is_gappy and c.sketching:
        score_linear(m, c.sketch_blocks, first - m.n_complete, padded(n), scores, BLOCK)
    else:
        score_items(m, first, n if is_gappy else padded(n), scores, BLOCK)
    m.vector.draw_columns(scores, c.log_weights, m.n_components, BLOCK, n, c.uniforms + first,
                          scores + m.n_components * BLOCK, picked)
    if is_gappy and c.sketching:
        correct_picks(c, first, n, scores, picked)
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


cdef void reassign_all(Chain *c, bint may_sketch) noexcept nogil:
    cdef Mixture *m = c.mixture
    cdef Py_ssize_t k, i, item, worker
    for k in range(m.n_components):
        c.log_weights[k] = log(random_standard_gamma(c.rng, size_of(m, k)))
    c.sketching = may_sketch and c.sketch_blocks != NULL
    random_standard_uniform_fill(
        c.rng, m.n_items + c.sketching * (m.n_items - m.n_complete), c.uniforms)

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
