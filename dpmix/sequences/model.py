"""The mixture of letter tables, as users call it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.backends import PACKAGES
from dpmix.em.choice import by_held_out
from dpmix.em.loop import Fit, Rules, begin, iterate, step
from dpmix.em.record import Record
from dpmix.em.restarts import Search, Solution, Start, best_solution, good_start, solve
from dpmix.errors import InputError, check_choice, check_count
from dpmix.labels import for_all_rows, largest_first, numbered
from dpmix.limits import MOST_ITEMS, check_limit, check_memory
from dpmix.parallel import Threads, resolve_seed, serial_blas
from dpmix.sequences.alphabets import Alphabet, as_alphabet
from dpmix.sequences.data import Sequences, as_sequences
from dpmix.sequences.encoding import Encoded, encode
from dpmix.sequences.family import TableFamily
from dpmix.sequences.result import SequenceResult
from dpmix.shares import IMPOSSIBLE, safe_log

START_ITEMS = 400  # a family, in the sample on which a start is made
TABLE_COPIES = 30  # of each family, in the starts and restarts
BRIEF = Rules(max_iter=15, tol=1e-4)


@dataclass(frozen=True, eq=False)
class SequenceMixture:
    """Clusters sequences into families, each a table of letter probabilities. It is immutable.

    `n_components` None chooses the number of families, up to `max_components`.
    """

    n_components: int | None = None
    _: KW_ONLY
    assignment: str = "soft"
    """Or "hard": each sequence counts in its best family alone."""
    pseudocount: float | None = None
    """Added to each letter's count. By default 1, and less at conserved positions."""
    weights: str | Sequence[float] = "learned"
    """The mixing weights: "learned", "equal", numbers to hold fixed, or "none"."""
    tables: str = "positional"
    """Or "shared": one table for all positions, so that lengths may differ."""
    alphabet: Alphabet | str | None = None
    """One of "dna", "rna" and "protein", or the letters. By default it is recognised."""
    gaps: str = "missing"
    """Or "letter": an alignment gap is one more letter."""
    max_components: int = 30

    def __post_init__(self) -> None:
        if self.n_components is not None:
            object.__setattr__(self, "n_components", check_count("n_components", self.n_components))
        most = check_count("max_components", self.max_components)
        object.__setattr__(self, "max_components", most)
        check_choice("assignment", self.assignment, ("soft", "hard"))
        check_choice("tables", self.tables, ("positional", "shared"))
        check_choice("gaps", self.gaps, ("missing", "letter"))
        given = self.pseudocount
        if not (given is None or (isinstance(given, Real) and 0 <= given < math.inf)):
            raise InputError(f"pseudocount must be a number from 0 up, not {given!r}")
        if self.alphabet is not None:
            as_alphabet(self.alphabet)
        if isinstance(self.weights, str):
            check_choice("weights", self.weights, ("learned", "equal", "none"))
        else:
            weights = _probabilities("weights", self.weights)
            if weights.ndim != 1 or not weights.all():
                raise InputError("fixed weights must be a list of positive numbers")
            object.__setattr__(self, "weights", tuple(weights.tolist()))
            self._n_families()

    def fit(
        self,
        sequences: Iterable[str],
        *,
        seed: int | None = None,
        restarts: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-11,
        start: SequenceResult | ArrayLike | str = "auto",
        threads: Threads = None,
        backend: str = "compiled",
    ) -> SequenceResult:
        """Fit by EM from `restarts` starts, and keep the best.

        EM stops when the objective gains less than `tol` a sequence; `tol=0` runs all of
        `max_iter`. `start` is "auto", "random", or one start to follow: (K, L, A) tables, (K, A)
        for all positions alike, or an earlier result. `threads` is a number, None for all cores,
        or "joblib"; it never changes the result.
        """
        search = Search(restarts, resolve_seed(seed), threads, BRIEF)
        rules = Rules(max_iter, tol, hard=self.assignment == "hard")
        with serial_blas():
            alphabet = start.alphabet if isinstance(start, SequenceResult) else None
            given, encoded, guide, family = self._prepare(sequences, backend, alphabet)
            if not isinstance(start, str):
                components, log_weights = _given_start(start, family)
                rules = self._weighted(rules, self._n_families(len(components)))
                fit = iterate(family, begin(family, components, log_weights, rules), rules)
                record = Record.of(fit, None, 1, search.seed, backend)
                return self._result(given, encoded, family, solve(family, fit, rules), record)

            check_choice("start", start, ("auto", "random"))
            asked, choice, known = self._n_families(), None, list[Fit]()
            if asked is None:
                choice, known = by_held_out(guide, self.max_components, search)
            elif asked > family.n_items:
                raise InputError(
                    f"{family.n_items:,} usable sequences cannot fill {asked} families"
                )
            n_families = asked or len(known[0])
            starter = partial(
                good_start, guide, n_families, START_ITEMS * max(n_families, 8), BRIEF
            )
            if start == "random":
                starter, known = partial(_random_start, guide, n_families), []
            solution = best_solution(
                family, starter, self._weighted(rules, n_families), search, known
            )
            record = Record.of(
                solution.fit, n_families, search.restarts, search.seed, backend, choice
            )
            return self._result(given, encoded, family, solution, record)

    def fit_labels(
        self, sequences: Iterable[str], labels: ArrayLike, *, backend: str = "compiled"
    ) -> SequenceResult:
        """Estimate the families from a known label, a number or a name, for each sequence."""
        given, encoded, _, family = self._prepare(sequences, backend, None)
        names, numbers = numbered("labels", labels, encoded.used)
        rules = self._weighted(Rules(0, 0.0), self._n_families(len(names)))
        members = [family.take(np.flatnonzero(numbers == k)) for k in range(len(names))]
        fits = [_one_family(each) for each in members]
        sums, components = (
            np.vstack([getattr(f, name) for f in fits]) for name in ("sums", "components")
        )
        fit = step(family, sums, components, rules)
        shares = (np.arange(len(names))[:, None] == numbers).astype(float)
        record = replace(Record.of(fit, None, 0, None, backend), converged=True)
        solution = Solution(replace(fit, sums=sums), shares, numbers, fit.loglik, np.arange(0))
        return self._result(given, encoded, family, solution, record, names.astype(str))

    def _prepare(
        self, sequences: Iterable[str], backend: str, alphabet: Alphabet | None
    ) -> tuple[Sequences, Encoded, TableFamily, TableFamily]:
        """The last two are the family with the default pseudocounts, which guides the starts and
        the choice of K, and the family as the model states it."""
        check_choice("backend", backend, PACKAGES)
        given = as_sequences(sequences)
        alphabet = alphabet if self.alphabet is None else as_alphabet(self.alphabet)
        check_limit(len(given), MOST_ITEMS, "sequences")
        encoded = encode(given, alphabet, gap_is_letter=self.gaps == "letter")
        if not encoded.used.any():
            raise InputError(
                "no sequence has a known letter" if given else "there are no sequences"
            )
        guide = family = TableFamily.of(encoded, given, self.tables == "shared", backend).adapted()
        if self.pseudocount is not None:
            family = replace(guide, pseudocounts=np.full_like(guide.background, self.pseudocount))
        most = min(self._n_families() or self.max_components, family.n_items)
        n_numbers = most * (4 * family.n_items + TABLE_COPIES * guide.background.size)
        check_memory(8 * n_numbers, f"fitting {most:,} families", "use fewer families or sequences")
        return given, encoded, guide, family

    def _n_families(self, implied: int | None = None) -> int | None:
        """The number that the settings, and the start or labels that imply one, agree on."""
        n_weights = None if isinstance(self.weights, str) else len(self.weights)
        sources = {"n_components": self.n_components, "weights": n_weights, "the input": implied}
        stated = {name: count for name, count in sources.items() if count is not None}
        if len(set(stated.values())) > 1:
            said = " but ".join(f"{count} by {name}" for name, count in stated.items())
            raise InputError(f"the number of families is {said}")
        return next(iter(stated.values()), None)

    def _weighted(self, rules: Rules, n_families: int | None) -> Rules:
        if self.weights == "learned" or n_families is None:
            return rules
        if self.weights == "none":
            return replace(rules, fixed_log_weights=np.zeros(n_families))
        weights = np.full(n_families, 1 / n_families) if self.weights == "equal" else self.weights
        return replace(rules, fixed_log_weights=np.log(weights))

    def _result(
        self,
        sequences: Sequences,
        encoded: Encoded,
        family: TableFamily,
        solution: Solution,
        record: Record,
        names: np.ndarray | None = None,
    ) -> SequenceResult:
        fit, best = solution.fit, solution.best
        if fit.history[0] < IMPOSSIBLE / 2:
            raise InputError("the starting tables give some sequence probability 0 in every family")
        order, shape = largest_first(best, len(fit)), (len(fit), *family.background.shape)
        seen = fit.sums[:, 1:].reshape(shape).sum(axis=2)
        weights = np.exp(fit.log_weights[order])
        weighting = self.weights if self.weights in ("learned", "none") else "fixed"
        return SequenceResult(
            sequences=sequences,
            reasons=encoded.reasons,
            labels=for_all_rows(np.argsort(order)[best], encoded.used),
            probabilities=for_all_rows(solution.shares[order].T, encoded.used),
            alphabet=encoded.alphabet,
            tables=np.exp(fit.components[order]).reshape(shape),
            coverage=np.minimum(seen / np.maximum(fit.sizes, 1e-300)[:, None], 1)[order],
            weights=weights / weights.sum(),
            weighting=str(weighting),
            pseudocounts=family.pseudocounts[:, 0].copy(),
            shared=self.tables == "shared",
            hard=self.assignment == "hard",
            em=record,
            family_names=None if names is None else names[order].tolist(),
        )


def _one_family(family: TableFamily) -> Fit:
    """It takes more than one step only to share out ambiguous letters."""
    rules = Rules(max_iter=1000, tol=1e-13)
    start = np.log(family.background).reshape(1, -1)
    return iterate(family, begin(family, start, np.zeros(1), rules), rules)


def _random_start(
    family: TableFamily, n_families: int, _restart: int, rng: np.random.Generator
) -> Start:
    """Tables drawn uniformly, as in the textbook."""
    length, n_letters = family.background.shape
    tables = rng.dirichlet(np.ones(n_letters), (n_families, length))
    return safe_log(tables).reshape(n_families, -1), np.full(n_families, -np.log(n_families))


def _given_start(start: SequenceResult | ArrayLike, family: TableFamily) -> Start:
    earlier = start if isinstance(start, SequenceResult) else None
    tables = _probabilities("start", earlier.tables if earlier else start)
    length, n_letters = family.background.shape
    if tables.shape[1:] not in ((n_letters,), (1, n_letters), (length, n_letters)):
        raise InputError(
            f"start must be (K, {length}, {n_letters}) or (K, {n_letters}) probabilities, "
            f"not {tables.shape}"
        )
    tables = tables.reshape(len(tables), -1, n_letters) * np.ones((length, 1))
    weights = earlier.weights if earlier else np.full(len(tables), 1 / len(tables))
    return safe_log(tables).reshape(len(tables), -1), safe_log(weights)


def _probabilities(name: str, given: object) -> Floats:
    """Numbers scaled to sum to 1 along the last axis."""
    try:
        numbers = np.array(np.asarray_chkfinite(given, dtype=float), ndmin=1, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of finite numbers") from None
    totals = numbers.sum(axis=-1, keepdims=True)
    if not numbers.size or (numbers < 0).any() or not totals.all():
        raise InputError(f"{name} must be probabilities: none negative, and not all 0")
    return numbers / totals
