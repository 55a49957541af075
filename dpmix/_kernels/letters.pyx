"""The E-step for sequences of one length.

Neighbouring letters are packed into a word, so that one look-up scores several positions for a
panel of eight families. The words are stored in strips whose tables fit in the cache.
"""

import numpy as np

from dpmix.kernel_types import aligned_zeros

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from dpmix._kernels.vector cimport LANES, Routines, padded, routines


cdef enum:
    MOST_SPELLINGS = 1024  # of one word
    STRIP_ROWS = 4096  # of all the words in a strip
    CHUNK = 16384  # sequences scored before any is counted
    ROW_COST = 6  # of filling and emptying a table's row, in look-ups
    TILE = 256  # rows of a panel that stay in the cache while each of its lanes is copied


cdef struct Packing:
    const Routines *vector
    const uint16_t *words
    Py_ssize_t n_items, length, n_symbols
    Py_ssize_t word_length, n_spellings, n_words, strip_words


cdef void spell_out(
    const Packing *p, Py_ssize_t word, const double *by_symbol, double *rows
) noexcept nogil:
    """The row of each spelling of a word: the sum of its symbols' rows."""
    cdef Py_ssize_t position, symbol, row, lane, n_filled = 1
    cdef double added[LANES]
    memset(rows, 0, LANES * sizeof(double))
    for position in range(word * p.word_length, min((word + 1) * p.word_length, p.length)):
        for symbol in range(p.n_symbols - 1, -1, -1):
            for lane in range(LANES):
                added[lane] = by_symbol[(position * p.n_symbols + symbol) * LANES + lane]
            for row in range(n_filled):
                for lane in range(LANES):
                    rows[(symbol * n_filled + row) * LANES + lane] = (
                        rows[row * LANES + lane] + added[lane])
        n_filled *= p.n_symbols


cdef void fold_back(
    const Packing *p, Py_ssize_t word, double *rows, double *by_symbol
) noexcept nogil:
    """Add the count of each spelling of a word to its symbols. Ruins `rows`."""
    cdef Py_ssize_t first = word * p.word_length, last = min(first + p.word_length, p.length)
    cdef Py_ssize_t position, symbol, row, lane, _, n_left = 1
    cdef double total[LANES]
    cdef double count
    for _ in range(first + 1, last):
        n_left *= p.n_symbols
    for position in range(last - 1, first - 1, -1):
        for symbol in range(p.n_symbols):
            memset(total, 0, sizeof(total))
            for row in range(n_left):
                for lane in range(LANES):
                    count = rows[(symbol * n_left + row) * LANES + lane]
                    total[lane] += count
                    if symbol:
                        rows[row * LANES + lane] += count
            for lane in range(LANES):
                by_symbol[(position * p.n_symbols + symbol) * LANES + lane] += total[lane]
        n_left //= p.n_symbols


cdef void score_panel(
    const Packing *p, Py_ssize_t first, Py_ssize_t n_items, const double *by_symbol,
    const double *log_weights, double *table, double *scores,
) noexcept nogil:
    cdef Py_ssize_t word, width, start = 0
    while start < p.n_words:
        width = min(p.strip_words, p.n_words - start)
        for word in range(width):
            spell_out(p, start + word, by_symbol, table + word * p.n_spellings * LANES)
        p.vector.add_word_scores(
            p.words + start * p.n_items + first * width, n_items, width, table,
            <const double *>scores if start else log_weights, LANES if start else 0, scores)
        start += width


cdef void count_panel(
    const Packing *p, Py_ssize_t first, Py_ssize_t n_items, const double *shares, double *table,
    double *by_symbol,
) noexcept nogil:
    cdef Py_ssize_t word, width, start = 0
    while start < p.n_words:
        width = min(p.strip_words, p.n_words - start)
        memset(table, 0, width * p.n_spellings * LANES * sizeof(double))
        p.vector.count_words(
            p.words + start * p.n_items + first * width, n_items, width, shares, table)
        for word in range(width):
            fold_back(p, start + word, table + word * p.n_spellings * LANES, by_symbol)
        start += width


cdef double award(
    double *scores, Py_ssize_t n_items, Py_ssize_t n_panels, Py_ssize_t stride
) noexcept nogil:
    """Give each sequence wholly to its first best family, and return their summed scores."""
    cdef Py_ssize_t i, panel, lane, place, winner
    cdef double best, score, total = 0
    for i in range(n_items):
        best, winner = -INFINITY, i * LANES
        for panel in range(n_panels):
            place = panel * stride + i * LANES
            for lane in range(LANES):
                score = scores[place + lane]
                winner += (score > best) * (place + lane - winner)
                best = score if score > best else best
            memset(scores + place, 0, LANES * sizeof(double))
        scores[winner] = 1
        total += best
    return total


cdef void pack(const Packing *p, const uint8_t *codes, uint16_t *words) noexcept nogil:
    cdef Py_ssize_t i, word, width, position, first, spelling, start = 0
    cdef const uint8_t *sequence
    while start < p.n_words:
        width = min(p.strip_words, p.n_words - start)
        for i in range(p.n_items):
            sequence = codes + i * p.length
            for word in range(width):
                first, spelling = (start + word) * p.word_length, 0
                for position in range(min(first + p.word_length, p.length) - 1, first - 1, -1):
                    spelling = spelling * p.n_symbols + sequence[position]
                words[0] = <uint16_t>(word * p.n_spellings + spelling)
                words += 1
        start += width


cdef inline Py_ssize_t lane_of(Py_ssize_t k, Py_ssize_t n_rows) noexcept nogil:
    return k // LANES * n_rows * LANES + k % LANES


cdef void to_panels(
    const double *by_family, Py_ssize_t n_families, Py_ssize_t n_rows, double *panels
) noexcept nogil:
    cdef Py_ssize_t k, row, first = 0
    cdef double *lane
    while first < n_rows:
        for k in range(n_families):
            lane = panels + lane_of(k, n_rows)
            for row in range(first, min(first + TILE, n_rows)):
                lane[row * LANES] = by_family[k * n_rows + row]
        first += TILE


cdef void from_panels(
    const double *panels, Py_ssize_t panel_rows, Py_ssize_t n_families, Py_ssize_t n_rows,
    double *by_family, Py_ssize_t stride,
) noexcept nogil:
    cdef Py_ssize_t k, row, first = 0
    cdef const double *lane
    while first < n_rows:
        for k in range(n_families):
            lane = panels + lane_of(k, panel_rows)
            for row in range(first, min(first + TILE, n_rows)):
                by_family[k * stride + row] = lane[row * LANES]
        first += TILE


cdef object cheapest_word_length(n_items, length, n_symbols):
    costs = {
        n: (n_items + ROW_COST * n_symbols**n) * ((length + n - 1) // n)
        for n in range(1, 11) if n_symbols**n <= MOST_SPELLINGS
    }
    return min(costs, key=costs.get)


cdef class Letters:
    """(N, L) symbols, each below `n_symbols`. Threads may share them."""

    cdef Packing packing
    cdef uint16_t[::1] words
    cdef readonly object codes

    def __cinit__(self, codes not None, Py_ssize_t n_symbols):
        cdef const uint8_t[:, ::1] view = codes
        cdef Packing *p = &self.packing
        if not (view.shape[0] and view.shape[1] and int(np.max(view)) < n_symbols <= 256):
            raise ValueError("there must be codes, all below n_symbols, which is at most 256")
        self.codes = codes
        p.vector = routines()
        p.n_items, p.length, p.n_symbols = view.shape[0], view.shape[1], n_symbols
        p.word_length = cheapest_word_length(min(p.n_items, CHUNK), p.length, n_symbols)
        p.n_spellings = int(n_symbols) ** int(p.word_length)
        p.n_words = (p.length + p.word_length - 1) // p.word_length
        p.strip_words = min(p.n_words, STRIP_ROWS // p.n_spellings)
        self.words = np.empty(p.n_items * p.n_words, dtype=np.uint16)
        cdef uint16_t *words = &self.words[0]
        with nogil:
            pack(p, &view[0, 0], words)
        p.words = words

    def __reduce__(self):
        return Letters, (self.codes, self.packing.n_symbols)

    def expect(
        self, const double[:, :, ::1] log_tables not None, const double[::1] log_weights not None,
        bint hard,
    ):
        """The log likelihood, (K, L, S) expected counts and K sizes, for (K, L, S) log tables."""
        cdef const Packing *p = &self.packing
        cdef Work work = Work(self, log_tables, log_weights)
        counts = np.empty((work.n_families, p.length, p.n_symbols))
        cdef double[:, :, ::1] by_family = counts
        cdef double *found = &by_family[0, 0, 0]
        cdef Py_ssize_t panel, n_items, first = 0
        cdef double loglik = 0
        with nogil:
            while first < p.n_items:
                n_items = work.score(p, first)
                if hard:
                    loglik += award(work.scores, n_items, work.n_panels, work.stride)
                else:
                    loglik += p.vector.share_out(work.scores, n_items, work.n_panels, work.stride)
                for panel in range(work.n_panels):
                    count_panel(p, first, n_items, work.scores + panel * work.stride, work.table,
                                work.counts + panel * work.n_cells * LANES)
                first += n_items
            from_panels(work.counts, work.n_cells, work.n_families, work.n_cells,
                        found, work.n_cells)
        return loglik, counts, counts[:, 0].sum(axis=1)

    def log_densities(self, const double[:, :, ::1] log_tables not None):
        """(K, N): each sequence's log probability in each family."""
        cdef const Packing *p = &self.packing
        cdef Work work = Work(self, log_tables, np.zeros(log_tables.shape[0]))
        densities = np.empty((work.n_families, p.n_items))
        cdef double[:, ::1] found = densities
        cdef Py_ssize_t n_items, first = 0
        with nogil:
            while first < p.n_items:
                n_items = work.score(p, first)
                from_panels(work.scores, work.stride // LANES, work.n_families, n_items,
                            &found[0, first], p.n_items)
                first += n_items
        return densities


cdef class Work:
    """The memory of one pass over the sequences, with the families laid out in panels."""

    cdef double[::1] memory
    cdef Py_ssize_t n_families, n_panels, n_cells, stride
    cdef double *log_weights
    cdef double *log_tables
    cdef double *counts
    cdef double *scores
    cdef double *table

    def __cinit__(
        self, Letters letters not None, const double[:, :, ::1] log_tables not None,
        const double[::1] log_weights not None,
    ):
        cdef const Packing *p = &letters.packing
        cdef Py_ssize_t k, n_lanes = padded(log_tables.shape[0])
        if not (
            0 < log_tables.shape[0] == log_weights.shape[0]
            and log_tables.shape[1] == p.length and log_tables.shape[2] == p.n_symbols
        ):
            raise ValueError("the tables and weights do not fit these sequences")
        self.n_families, self.n_panels = log_tables.shape[0], n_lanes // LANES
        self.n_cells, self.stride = p.length * p.n_symbols, min(p.n_items, CHUNK) * LANES
        self.memory = aligned_zeros(
            n_lanes * (1 + 2 * self.n_cells) + self.n_panels * self.stride
            + p.strip_words * p.n_spellings * LANES)
        self.log_weights = &self.memory[0]
        self.log_tables = self.log_weights + n_lanes
        self.counts = self.log_tables + n_lanes * self.n_cells
        self.scores = self.counts + n_lanes * self.n_cells
        self.table = self.scores + self.n_panels * self.stride
        for k in range(n_lanes):
            self.log_weights[k] = log_weights[k] if k < self.n_families else -INFINITY
        with nogil:
            to_panels(&log_tables[0, 0, 0], self.n_families, self.n_cells, self.log_tables)

    cdef Py_ssize_t score(self, const Packing *p, Py_ssize_t first) noexcept nogil:
        """Score the chunk that begins at `first`, and return its size."""
        cdef Py_ssize_t panel, n_items = min(CHUNK, p.n_items - first)
        for panel in range(self.n_panels):
            score_panel(
                p, first, n_items, self.log_tables + panel * self.n_cells * LANES,
                self.log_weights + panel * LANES, self.table, self.scores + panel * self.stride)
        return n_items
