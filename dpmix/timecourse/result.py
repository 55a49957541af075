"""The result of clustering time courses, by MCMC or by EM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dpmix import storage
from dpmix.arrays import Bools, Floats, Ints
from dpmix.clustering import Clustering, counted
from dpmix.em.record import Record
from dpmix.errors import InputError, check_choice, check_count
from dpmix.labels import for_all_rows
from dpmix.partitions import LOSSES, similarity_matrix
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.estimate import Estimate
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.priors import Prior
from dpmix.timecourse.run import Run
from dpmix.timecourse.summaries.allocation import allocation_matrix
from dpmix.timecourse.summaries.answer import Answer, find_answer
from dpmix.timecourse.summaries.components import summed
from dpmix.timecourse.summaries.convergence import Diagnostics, diagnose
from dpmix.timecourse.summaries.denoising import denoised_curves
from dpmix.timecourse.summaries.matching import Links, match
from dpmix.timecourse.summaries.membership import memberships
from dpmix.timecourse.summaries.model_check import ModelCheck
from dpmix.timecourse.summaries.novelty import prior_log_density
from dpmix.timecourse.summaries.prediction import Prediction, like_fitted
from dpmix.timecourse.summaries.profiles import Profiles, summarise_profiles

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class TimeCourseResult(Clustering):
    """Two levels: `components` is the model's own partition, and `labels` is the one to use.

    Summaries are computed when first asked for, and kept.
    """

    fit: Run | Estimate
    loss: str = "auto"
    resolution: int | None = None
    """The number of clusters that was asked for with `at`, if any."""
    answer: Answer | None = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, ("auto", *LOSSES))
        if self.answer and len(self.answer.components) != self._used.sum():
            raise InputError("the answer is not one for these data")
        if self.answer and isinstance(self.fit, Run):
            self.answer.check_against(self.fit.draws)
        if self.resolution is not None:
            self._checked_resolution(self.resolution)

    def __getstate__(self) -> dict[str, Any]:
        """Without the compiled scorer, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_items"}

    @classmethod
    def from_run(cls, run: Run) -> "TimeCourseResult":
        return cls(run)

    @property
    def data(self) -> TimeCourses:
        return self.fit.data

    @property
    def prior(self) -> Prior:
        return self.fit.prior

    @property
    def em(self) -> Record | None:
        """How the search went, for a fit by EM."""
        return self.fit.em if isinstance(self.fit, Estimate) else None

    @property
    def ids(self) -> Sequence[str]:
        return self.data.ids

    # The two levels

    @cached_property
    def labels(self) -> Ints:
        """(N,): the components where the model fits, and merged components where it does not."""
        return self.cut(self.n_clusters)

    @cached_property
    def probabilities(self) -> Floats:
        """(N, n_clusters)"""
        return for_all_rows(summed(self._answer.probabilities, self.component_clusters), self._used)

    @property
    def n_clusters(self) -> int:
        return self.resolution or self._answer.n_clusters

    @cached_property
    def components(self) -> Ints:
        """(N,): the partition with the least posterior expected loss, largest first."""
        return for_all_rows(self._answer.components, self._used)

    @cached_property
    def component_probabilities(self) -> Floats:
        """(N, n_components)"""
        return for_all_rows(self._answer.probabilities, self._used)

    @property
    def component_loss(self) -> str:
        """What `components` minimises: "vi", or "binder" where that lumps components together."""
        return self._answer.loss

    @property
    def n_components(self) -> int:
        return len(self.tree) + 1

    @cached_property
    def component_clusters(self) -> Ints:
        """(n_components,): the cluster that each component belongs to."""
        return self._answer.groups(self.n_clusters)

    @property
    def merged(self) -> bool:
        return self.n_clusters < self.n_components

    @property
    def model_check(self) -> ModelCheck:
        return self._answer.check

    @property
    def tree(self) -> Floats:
        """How the components merge, as a linkage matrix for `scipy.cluster.hierarchy`."""
        return self._answer.tree

    def cut(self, k: int) -> Ints:
        """The labels at k clusters, from 1 to `n_components`."""
        groups = self._answer.groups(self._checked_resolution(k))
        return for_all_rows(groups[self._answer.components], self._used)

    def at(self, k: int | None) -> "TimeCourseResult":
        """The whole result at k clusters, or with None, at the number that it chose itself."""
        return replace(self, answer=self._answer, resolution=k)

    def with_loss(self, loss: str) -> "TimeCourseResult":
        """The same draws summarised by the exact minimiser of "vi" or "binder", or by "auto"."""
        return replace(self, loss=loss, answer=None, resolution=None)

    # Curves

    def profiles(self, level: float = 0.95) -> Profiles:
        """Each cluster's size, mean curve and standard deviations, with credible intervals."""
        labels, is_sample = self.labels[self._used], isinstance(self.fit, Run)
        links = self._ties.grouped(self.component_clusters)
        return summarise_profiles(self._draws, links, labels, self.data.centred, level, is_sample)

    def component_profiles(self, level: float = 0.95) -> Profiles:
        return self.at(self.n_components).profiles(level)

    @cached_property
    def denoised(self) -> Floats:
        """(N, J): the posterior mean of each item's own curve μ_i."""
        curves = denoised_curves(self._items.moments, self._draws, self.data.centred)
        return for_all_rows(curves, self._used)

    # New items: a table is transformed as the fitted one was, and an array is taken as given

    def predict_proba(self, new: TimeCourses | ArrayLike) -> Floats:
        """(n, n_clusters), given that each item belongs to a known cluster: see `prediction`."""
        return self._place(like_fitted(new, self.data))[0]

    def prediction(self, new: TimeCourses | ArrayLike) -> Prediction:
        """With the probabilities, the predictive density and the chance of an unknown cluster."""
        courses = like_fitted(new, self.data)
        probabilities, known, items = self._place(courses)
        unknown, alpha = np.empty(0), self._draws.alpha
        if items is not None:
            unknown = prior_log_density(items.moments, self.prior, self.data.centred)
            unknown += np.log(np.mean(alpha / (alpha + self._used.sum())))
        total, used = np.logaddexp(known, unknown), courses.used
        novelty, total = for_all_rows(np.exp(unknown - total), used), for_all_rows(total, used)
        return Prediction(courses.ids, courses.reasons, probabilities, novelty, total)

    # From MCMC only

    @property
    def run(self) -> Run:
        if not isinstance(self.fit, Run):
            raise AttributeError("an EM fit has no draws: `fit` makes them, `fit_em` does not")
        return self.fit

    @property
    def trace(self) -> Mapping[str, Floats]:
        """(chain, draw) arrays of "n_components", "loglik" and "alpha", after warm-up."""
        return self.run.trace

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.run, self._links, self.labels[self._used])

    @property
    def n_components_posterior(self) -> dict[int, float]:
        """The posterior probability of each number of components."""
        numbers, counts = np.unique(self.trace["n_components"].astype(int), return_counts=True)
        return dict(zip(numbers.tolist(), (counts / counts.sum()).tolist(), strict=True))

    @property
    def alpha_posterior(self) -> tuple[float, float, float]:
        """The mean of α, and the ends of its 95% credible interval."""
        lower, upper = np.quantile(self.trace["alpha"], [0.025, 0.975]).tolist()
        return float(self.trace["alpha"].mean()), lower, upper

    def similarity(self, items: ArrayLike | None = None) -> Floats:
        """The probability that two rows share a component, for all rows or those given."""
        try:
            rows = np.arange(len(self._used))[slice(None) if items is None else np.ravel(items)]
        except IndexError:
            raise InputError(f"items must be row numbers below {len(self._used)}") from None
        matrix = similarity_matrix(self.run.draws.labels[:, np.cumsum(self._used)[rows] - 1])
        matrix[~self._used[rows]] = matrix[:, ~self._used[rows]] = np.nan
        return matrix

    def allocation_matrix(
        self, weights: str = "sizes", *, resamples: int = 20, draws: int | None = None
    ) -> Floats:
        """The thesis's P: (N, K) probabilities, aligned by Stephens's relabelling.

        Each draw's mixing weights are drawn `resamples` times from Dirichlet(sizes), or as in the
        thesis from a "symmetric" Dirichlet(α). The first columns follow `components`.
        """
        run, start = self.run, self._answer.probabilities
        matrix = allocation_matrix(
            self._items, run.draws, start, weights, resamples, draws, run.settings.seed
        )
        return for_all_rows(matrix, self._used)

    def to_xarray(self) -> "xr.Dataset":
        """The trace, as ArviZ takes it. This needs xarray."""
        import xarray as xr

        n_chains, n_draws = self.trace["loglik"].shape
        return xr.Dataset(
            {name: (("chain", "draw"), values) for name, values in self.trace.items()},
            coords={"chain": np.arange(n_chains), "draw": np.arange(n_draws)},
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, for `dpmix.load` and `dpmix.resume`."""
        storage.save(replace(self, answer=self._answer), path)

    def _more_columns(self) -> Mapping[str, Any]:
        return {"component": self.components, "reason": self.data.reasons}

    def _more_lines(self) -> Sequence[str]:
        verdict, components = self.model_check.describe(), counted(self.n_components, "component")
        if self.n_clusters != self._answer.n_clusters:
            outcome = (
                f"As asked, its {components} were cut to {counted(self.n_clusters, 'cluster')}"
            )
            line = f"{verdict}. {outcome}; the default is {self._answer.n_clusters}."
        elif self.merged:
            line = f"{verdict}, so its {components} were merged by their curves."
        elif self.model_check.fits:
            line = f"{verdict}, so each cluster is one of its components."
        else:
            line = f"{verdict}, but each cluster is one of its components: none were merged."
        if isinstance(self.fit, Run):
            return [line, *self.diagnostics.describe()]
        return [line, *self.fit.em.describe()]

    def _checked_resolution(self, k: int) -> int:
        if check_count("the number of clusters", k) > self.n_components:
            raise InputError(
                f"the fit has {counted(self.n_components, 'component')}, so it cannot be cut "
                f"into {k} clusters"
            )
        return int(k)

    def _place(self, new: TimeCourses) -> tuple[Floats, Floats, Items | None]:
        if not new.used.any():
            return np.full((len(new.ids), self.n_clusters), np.nan), np.empty(0), None
        items = self._prepared(new)
        probabilities, densities = memberships(
            items, self._draws, self._links, self.n_clusters, self._backend
        )
        return for_all_rows(probabilities, new.used), densities, items

    def _prepared(self, courses: TimeCourses) -> Items:
        used = courses.used
        values = courses.values if used.all() else courses.values[used]
        return Items(values, self.data.centred, self._backend)

    @cached_property
    def _answer(self) -> Answer:
        may_merge = isinstance(self.fit, Run) or self.fit.may_merge
        return self.answer or find_answer(
            self._items, self._draws, self.loss, may_merge, self._backend
        )

    @cached_property
    def _draws(self) -> Draws:
        return self.fit.draws if isinstance(self.fit, Run) else self.fit.as_draws(self._items)

    @property
    def _links(self) -> Links:
        return self._answer.links.grouped(self.component_clusters)

    @cached_property
    def _ties(self) -> Links:
        """By shared items alone and for all draws, as the profiles need them."""
        everything = np.arange(len(self._draws))
        return match(self._draws, everything, self._answer.components, self._backend)

    @cached_property
    def _items(self) -> Items:
        return self._prepared(self.data)

    @cached_property
    def _used(self) -> Bools:
        return self.data.used

    @property
    def _backend(self) -> str:
        return self.fit.settings.backend if isinstance(self.fit, Run) else self.fit.backend
