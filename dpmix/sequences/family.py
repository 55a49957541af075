"""Tables of letter probabilities, as EM sees them. A component is a table's logarithm, flat."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.backends import kernel
from dpmix.sequences.data import Sequences
from dpmix.sequences.encoding import Encoded, aligned
from dpmix.shares import assign, safe_log

PSEUDOCOUNT_RANGE = (0.01, 1.0)
MERIT_POSITIONS = 1000
SEED_SHARE = 0.3  # of a starting table that comes from its own sequence


class Tallies:
    """Sequences reduced to (N, S) counts of symbols: all that one shared table sees of them."""

    def __init__(self, codes: Floats, n_symbols: int) -> None:
        self.codes, self.n_symbols = codes, n_symbols

    def expect(
        self, log_tables: Floats, log_weights: Floats, hard: bool
    ) -> tuple[float, Floats, Floats]:
        shares, logliks = assign(self.log_densities(log_tables), log_weights, hard)
        counts = (shares @ self.codes)[:, None]
        return float(logliks.sum()), counts, shares.sum(axis=1)

    def log_densities(self, log_tables: Floats) -> Floats:
        return log_tables[:, 0] @ self.codes.T


@dataclass(frozen=True, eq=False)
class TableFamily:
    reader: Any
    """A backend's Letters, or Tallies."""
    meanings: Floats
    """(S, A)"""
    background: Floats
    """(L, A): the letter frequencies of all the sequences together, none of them 0."""
    pseudocounts: Floats
    """(L, A)"""

    @classmethod
    def of(
        cls,
        encoded: Encoded,
        sequences: Sequences,
        shared: bool,
        backend: str,
        length: int | None = None,
    ) -> "TableFamily":
        """The family with flat pseudocounts of 1."""
        n_symbols, n_letters = encoded.meanings.shape
        if shared:
            starts = np.cumsum(encoded.lengths) - encoded.lengths
            counts = [
                np.add.reduceat(encoded.symbols == s, starts, dtype=float) for s in range(n_symbols)
            ]
            reader, length = Tallies(np.column_stack(counts), n_symbols), 1
        else:
            reader = kernel(backend, "letters").Letters(
                aligned(encoded, sequences, length), n_symbols
            )
            length = reader.codes.shape[1]
        flat = np.ones((length, n_letters))
        return cls(reader, encoded.meanings, flat / n_letters, flat)

    def adapted(self) -> "TableFamily":
        """The family with the background of its sequences, and pseudocounts that suit it.

        A pseudocount of 1 at a conserved position costs a small family more than its few own
        positions earn. So each position gets that of the symmetric Dirichlet under which two
        letters match as often as they do there.
        """
        start = np.log(self.background).reshape(1, -1)
        counts = self.expect(start, np.zeros(1), False)[1][0, 1:].reshape(self.background.shape)
        n_letters = self.meanings.shape[1]
        background = _normalised(counts + 0.5 / n_letters)
        matching = (background**2).sum(axis=1, keepdims=True)
        suited = (1 - matching) / np.maximum(n_letters * matching - 1, 1e-9)
        pseudocounts = np.clip(suited, *PSEUDOCOUNT_RANGE) * np.ones(n_letters)
        return replace(self, background=background, pseudocounts=pseudocounts)

    @property
    def n_items(self) -> int:
        return len(self.reader.codes)

    @property
    def n_parameters(self) -> int:
        return self.background.size - len(self.background)

    def take(self, items: Ints) -> "TableFamily":
        reader = type(self.reader)(self.reader.codes[items], len(self.meanings))
        return replace(self, reader=reader)

    def letter_counts(self, items: Ints) -> Floats:
        """(len(items), L, A). An ambiguous symbol is split evenly among its letters."""
        split = self.meanings / np.maximum(self.meanings.sum(axis=1, keepdims=True), 1)
        codes = self.reader.codes[items]
        return (codes @ split)[:, None] if isinstance(self.reader, Tallies) else split[codes]

    def distances(self, items: Ints) -> Floats:
        if isinstance(self.reader, Tallies):
            roots = np.sqrt(_normalised(self.letter_counts(np.arange(self.n_items))[:, 0]))
            return np.maximum(1 - roots[items] @ roots.T, 0)
        known = self.meanings.any(axis=1)
        differs = (self.meanings @ self.meanings.T == 0) * np.outer(known, known).astype(float)
        return self.reader.log_densities(differs[self.reader.codes[items]]) ** 2

    def around(self, items: Ints) -> Floats:
        counts = self.letter_counts(items) + (1 / SEED_SHARE - 1) * self.background
        return np.log(_normalised(counts)).reshape(len(items), -1)

    def log_densities(self, components: Floats) -> Floats:
        return self.reader.log_densities(self._log_symbols(components))

    def expect(self, components: Floats, log_weights: Floats, hard: bool) -> tuple[float, Floats]:
        log_symbols = self._log_symbols(components)
        loglik, counts, sizes = self.reader.expect(log_symbols, log_weights, hard)
        n_letters = self.meanings.shape[1]
        letters = counts[:, :, :n_letters]
        if self.meanings[n_letters:].any():  # each takes its part of the ambiguous symbols
            odds = counts[:, :, n_letters:] / np.maximum(
                np.exp(log_symbols[:, :, n_letters:]), 1e-200
            )
            letters = letters + np.exp(log_symbols[:, :, :n_letters]) * (
                odds @ self.meanings[n_letters:]
            )
        return loglik, np.concatenate([sizes[:, None], letters.reshape(len(sizes), -1)], axis=1)

    def maximise(self, sums: Floats, components: Floats) -> Floats:
        counts = self._counts(sums)
        totals = (counts @ np.ones(counts.shape[2]))[:, :, None]
        if not totals.all():  # nothing was seen there, and there is no pseudocount
            counts = np.where(totals > 0, counts, self.background)
            totals = np.where(totals > 0, totals, 1)
        return safe_log(counts / totals).reshape(components.shape)

    def log_prior(self, components: Floats) -> float:
        if not self.pseudocounts[0, 0]:
            return 0.0
        return float((components @ self.pseudocounts.ravel() - self._prior_peak).sum())

    def merit(self, sums: Floats) -> Floats:
        positions = self._telling_positions
        pseudocounts = np.maximum(self.pseudocounts[positions], 1e-12)  # so that 0 log 0 is 0
        counts = sums[:, 1:].reshape(-1, *self.background.shape)[:, positions] + pseudocounts
        totals, cells = counts @ np.ones(counts.shape[2]), counts.reshape(len(sums), -1)
        own = np.vecdot(cells, np.log(cells)) - np.vecdot(totals, np.log(totals))
        return own - _peak(pseudocounts)

    def log_occam(self, components: Floats, sums: Floats) -> float:
        return -0.5 * self.n_parameters * float(np.log1p(sums[:, 0]).sum())

    @cached_property
    def _prior_peak(self) -> float:
        return _peak(self.pseudocounts)

    @cached_property
    def _telling_positions(self) -> Ints | slice:
        """The most varied positions of long sequences: enough to tell which families are alike."""
        if len(self.background) <= MERIT_POSITIONS:
            return slice(None)
        return np.sort(np.argsort((self.background**2).sum(axis=1))[:MERIT_POSITIONS])

    def _counts(self, sums: Floats) -> Floats:
        return sums[:, 1:].reshape(-1, *self.background.shape) + self.pseudocounts

    def _log_symbols(self, components: Floats) -> Floats:
        """(K, L, S). An ambiguous symbol has its letters' summed probability; a missing one, 1."""
        log_tables = components.reshape(-1, *self.background.shape)
        extras = self.meanings[log_tables.shape[2] :]
        if not len(extras):
            return log_tables
        log_extras = np.zeros((*log_tables.shape[:2], len(extras)))
        if (known := extras.any(axis=1)).any():
            log_extras[:, :, known] = safe_log(np.exp(log_tables) @ extras[known].T)
        return np.concatenate([log_tables, log_extras], axis=2)


def _peak(pseudocounts: Floats) -> float:
    return float((pseudocounts * np.log(_normalised(pseudocounts))).sum())


def _normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
