"""Thin scikit-learn estimators over dpmix's models. The full result is their `result_`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats, Ints
from dpmix.clustering import likeliest
from dpmix.errors import InputError, check_choice, check_count
from dpmix.sequences.model import SequenceMixture
from dpmix.timecourse.model import TimeCourseMixture

try:
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError(
        "dpmix.sklearn needs scikit-learn 1.6 or later: install dpmix with its extra [sklearn]"
    ) from error


class _Clusterer(ClusterMixin, BaseEstimator):
    result_: Any

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.result_.predict_proba(self._items(X, reset=False))

    def predict(self, X: Any) -> Ints:
        return likeliest(self.predict_proba(X))

    def score(self, X: Any, y: object = None) -> float:
        """The mean log predictive density of the items that can be used."""
        return float(np.nanmean(self.score_samples(X)))

    def _keep(self, result: Any) -> Self:
        self.result_, self.n_clusters_ = result, result.n_clusters
        self.labels_, self.probabilities_ = result.labels.astype(np.intp), result.probabilities
        return self

    def _seed(self) -> int:
        """A whole number is dpmix's own seed, so both interfaces give one result."""
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _threads(self) -> int | None:
        return None if self.n_jobs == -1 else self.n_jobs or 1


class TimeCourseClusterer(_Clusterer):
    """`TimeCourseMixture` as an estimator.

    X is (N, J, R), or (N, J x `n_replicates`) with each time's replicates side by side; NaN is
    missing. `method` is "mcmc" or "em". `n_clusters` None lets the data choose; under MCMC a
    number is the most clusters that the components are merged into.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        times: ArrayLike | None = None,
        n_replicates: int = 1,
        method: str = "mcmc",
        curves: Any = None,
        item_sd: Any = None,
        time_sd: Any = None,
        residual_sd: Any = None,
        alpha: float | None = None,
        sweeps: int | None = None,
        chains: int = 4,
        sampler: str = "gibbs",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.times = times
        self.n_replicates = n_replicates
        self.method = method
        self.curves = curves
        self.item_sd = item_sd
        self.time_sd = time_sd
        self.residual_sd = residual_sd
        self.alpha = alpha
        self.sweeps = sweeps
        self.chains = chains
        self.sampler = sampler
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        values = self._items(X, reset=True)
        priors = "curves", "item_sd", "time_sd", "residual_sd", "alpha"
        model = TimeCourseMixture(**{name: getattr(self, name) for name in priors})
        how: dict[str, Any] = {"seed": self._seed(), "threads": self._threads()}
        if check_choice("method", self.method, ("mcmc", "em")) == "em":
            return self._keep(model.fit_em(values, self.times, n_components=self.n_clusters, **how))
        most = None if self.n_clusters is None else check_count("n_clusters", self.n_clusters)
        result = model.fit(
            values, self.times, sweeps=self.sweeps, chains=self.chains, sampler=self.sampler, **how
        )
        return self._keep(result.at(most and min(most, result.n_components)))

    def score_samples(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.result_.prediction(self._items(X, reset=False)).log_density

    def _items(self, X: ArrayLike, reset: bool) -> Floats:
        values = validate_data(
            self, X, reset=reset, dtype=np.float64, allow_nd=True, ensure_all_finite="allow-nan"
        )
        if values.ndim > 2:
            return values
        if values.shape[1] % check_count("n_replicates", self.n_replicates):
            raise InputError(
                f"{values.shape[1]} columns are not whole times of {self.n_replicates} replicates"
            )
        return values.reshape(len(values), -1, self.n_replicates)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


class SequenceClusterer(_Clusterer):
    """`SequenceMixture` as an estimator. X is a list of sequences, or one column of them."""

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        assignment: str = "soft",
        pseudocount: float | None = None,
        weights: Any = "learned",
        tables: str = "positional",
        alphabet: str | None = None,
        gaps: str = "missing",
        restarts: int = 10,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.assignment = assignment
        self.pseudocount = pseudocount
        self.weights = weights
        self.tables = tables
        self.alphabet = alphabet
        self.gaps = gaps
        self.restarts = restarts
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        settings = "assignment", "pseudocount", "weights", "tables", "alphabet", "gaps"
        model = SequenceMixture(self.n_clusters, **{name: getattr(self, name) for name in settings})
        sequences = self._items(X, reset=True)
        return self._keep(
            model.fit(sequences, seed=self._seed(), restarts=self.restarts, threads=self._threads())
        )

    def score_samples(self, X: Iterable[str]) -> Floats:
        check_is_fitted(self)
        return self.result_.log_density(self._items(X, reset=False))

    def _items(self, X: Any, reset: bool) -> Iterable[str]:
        is_column = getattr(X, "shape", ())[1:] == (1,)
        return np.asarray(X)[:, 0].tolist() if is_column else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
