"""A fitted mixture of sequence families."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.clustering import Clustering, choice_columns
from dpmix.em.choice import Choice
from dpmix.em.record import Record
from dpmix.errors import InputError, check_count
from dpmix.labels import LEFT_OUT, for_all_rows
from dpmix.parallel import resolve_seed
from dpmix.sequences.alphabets import GAP, Alphabet
from dpmix.sequences.data import Sequences, as_sequences
from dpmix.sequences.encoding import encode
from dpmix.sequences.family import TableFamily
from dpmix.shares import IMPOSSIBLE, assign, safe_log


@dataclass(frozen=True, eq=False, repr=False)
class SequenceResult(Clustering):
    """K families of sequences. A family is a cluster, so they are numbered largest first."""

    sequences: Sequences
    reasons: Sequence[str]
    """(N,) why a sequence was left out; "" for one that was used."""
    labels: Ints = field()
    probabilities: Floats = field()
    alphabet: Alphabet
    tables: Floats
    """(K, L, A): the probability of each of `letters` at each position. L is 1 if `shared`."""
    coverage: Floats
    """(K, L): the share of a family's sequences that have a letter at a position."""
    weights: Floats
    """(K,) the mixing weights; equal where the model has none."""
    weighting: str
    """One of "learned", "fixed" and "none"."""
    pseudocounts: Floats
    """(L,): what was added to each letter's count."""
    shared: bool
    """Whether one table serves all positions."""
    hard: bool
    em: Record
    family_names: Sequence[str] | None = None
    """The known label behind each family, after `fit_labels`."""

    def __post_init__(self) -> None:
        n_families, length, n_letters = self.tables.shape
        if not (
            self.probabilities.shape == (len(self.sequences), n_families)
            and self.labels.shape == (len(self.reasons),) == (len(self.sequences),)
            and self.labels.dtype.kind == "i"
            and -1 <= self.labels.min() <= self.labels.max() < n_families
            and self.coverage.shape == (n_families, length)
            and self.weights.shape == (n_families,)
            and n_letters == len(self.letters)
        ):
            raise InputError("the arrays of this result do not fit each other")

    @property
    def ids(self) -> Sequence[str]:
        return self.sequences.ids

    @property
    def letters(self) -> str:
        """The columns of `tables`."""
        return self.alphabet.letters

    @property
    def log_likelihood(self) -> float:
        return self.em.log_likelihood

    @property
    def history(self) -> Floats:
        """The objective at the start, and after each iteration."""
        return self.em.history

    @property
    def converged(self) -> bool:
        return self.em.converged

    @property
    def n_iter(self) -> int:
        return self.em.n_iter

    @property
    def choice(self) -> Choice | None:
        """The table behind the number of families; None if that was given."""
        return self.em.choice

    @property
    def consensus(self) -> list[str]:
        """Each family's likeliest letters, with - where most of its sequences have none."""
        likeliest = np.array(list(self.letters))[self.tables.argmax(axis=2)]
        return ["".join(row) for row in np.where(self.coverage < 0.5, GAP, likeliest)]

    @property
    def information(self) -> Floats:
        """(K, L): how many bits a position tells, against equally likely letters."""
        entropy = -(self.tables * safe_log(self.tables)).sum(axis=2)
        return np.maximum(np.log2(len(self.letters)) - entropy / np.log(2), 0)

    @property
    def background(self) -> Floats:
        """(A,): the share of each letter, over all families and positions."""
        totals = np.einsum("k,kl,kla->a", self.sizes, self.coverage, self.tables)
        return totals / totals.sum()

    def predict_proba(self, new: Iterable[str]) -> Floats:
        """(n, K). A sequence with no known letter, or that no family can produce, gets NaN."""
        return self._score(new)[0]

    def log_density(self, new: Iterable[str]) -> Floats:
        """(n,): the log probability of each new sequence under the mixture."""
        return self._score(new)[1]

    def prediction_columns(self, new: Iterable[str]) -> dict[str, Any]:
        """The table of new sequences, by column, as `columns` is of the fitted ones."""
        sequences = as_sequences(new)
        shares, logliks, reasons = self._score(sequences)
        labels = np.where(np.isnan(shares[:, 0]), LEFT_OUT, shares.argmax(axis=1))
        more = {"log_density": logliks, "reason": reasons, "sequence": sequences.texts}
        return {"id": sequences.ids, **choice_columns(labels, shares), **more}

    def sample(
        self, n: int, *, length: int | None = None, seed: int | None = None
    ) -> tuple[list[str], Ints]:
        """`n` new sequences and their families. One shared table needs a `length`."""
        if self.shared:
            length = check_count("length", length)
        elif length not in (None, self.tables.shape[1]):
            raise InputError(f"these families have {self.tables.shape[1]} positions, not {length}")
        rng = np.random.default_rng(resolve_seed(seed))
        labels = rng.choice(len(self.weights), check_count("n", n), p=self.weights)
        length = length or self.tables.shape[1]
        bounds = self.tables.cumsum(axis=2)
        uniforms, drawn = rng.random((n, length)), np.zeros((n, length), dtype=np.uint8)
        for letter in range(len(self.letters) - 1):
            drawn += uniforms >= (bounds[:, :, letter] / bounds[:, :, -1])[labels]
        characters = np.array(list(self.letters))[drawn]
        return characters.view(f"U{length}")[:, 0].tolist(), labels

    def _score(self, new: Iterable[str]) -> tuple[Floats, Floats, list[str]]:
        sequences = as_sequences(new)
        encoded = encode(sequences, self.alphabet, gap_is_letter=False)
        shares, logliks = np.empty((len(self.tables), 0)), np.empty(0)
        if encoded.used.any():
            length = self.tables.shape[1]
            family = TableFamily.of(encoded, sequences, self.shared, self.em.backend, length)
            densities = family.log_densities(safe_log(self.tables))
            shares, logliks = assign(densities, safe_log(self.weights), hard=False)
            if self.hard:
                shares = assign(densities, safe_log(self.weights), hard=True)[0]
            logliks[logliks < IMPOSSIBLE / 2] = -np.inf
            shares[:, np.isneginf(logliks)] = np.nan
        logliks, reasons = for_all_rows(logliks, encoded.used), list(encoded.reasons)
        for row in np.flatnonzero(np.isneginf(logliks)):
            reasons[row] = "no family can produce it"
        return for_all_rows(shares.T, encoded.used), logliks, reasons

    def _more_columns(self) -> Mapping[str, Any]:
        return {"reason": self.reasons, "sequence": self.sequences.texts}

    def _more_lines(self) -> Sequence[str]:
        layout = "one table for all positions" if self.shared else f"length {len(self.coverage[0])}"
        return [f"Alphabet: {self.alphabet}; {layout}.", *self.em.describe()]
