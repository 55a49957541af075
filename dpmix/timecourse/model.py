"""The Dirichlet-process random-effects mixture, as users call it."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dpmix import storage
from dpmix.backends import PACKAGES
from dpmix.em.loop import Rules
from dpmix.em.restarts import Search
from dpmix.errors import InputError, check_choice, check_count
from dpmix.kernel_types import SAMPLERS
from dpmix.limits import MOST_CHAINS, check_limit
from dpmix.parallel import Threads, resolve_seed, serial_blas, thread_count
from dpmix.timecourse.chains import Runner
from dpmix.timecourse.data import TimeCourses, as_time_courses
from dpmix.timecourse.em import BRIEF, estimate
from dpmix.timecourse.features import Moments
from dpmix.timecourse.posterior import standardise
from dpmix.timecourse.priors import Prior, PriorChoices
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.run import Run, Settings
from dpmix.timecourse.sampling import Controls, Driver, continue_run, used_moments
from dpmix.timecourse.starts import chosen_start
from dpmix.timecourse.stopping import default_warmup

if TYPE_CHECKING:
    from dpmix._kernels.stepper import Stepper


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeCourseMixture(PriorChoices):
    """Clusters replicated time courses. The model is immutable, and holds only the priors.

    In component k, y_ijr = Θ_kj + φ_i + τ_ij + ε_ijr. `curves` and `mean` set the prior of Θ;
    `item_sd`, `time_sd` and `residual_sd` those of the spread of φ, τ and ε; `alpha`,
    `alpha_prior` and `alpha_update` the concentration. What is left None follows the data.
    """

    def fit(
        self,
        data: TimeCourses | ArrayLike,
        times: ArrayLike | None = None,
        *,
        seed: int | None = None,
        sweeps: int | None = None,
        max_sweeps: int | None = None,
        warmup: int | None = None,
        chains: int = 4,
        sampler: str = "gibbs",
        start: TimeCourseResult | ArrayLike | str = "auto",
        backend: str = "compiled",
        threads: Threads = None,
        progress: bool | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> TimeCourseResult:
        """Sample the posterior of an (N, J, R) or (N, J) array, NaN where missing, or of a table.

        Each chain runs `sweeps` sweeps, `warmup` among them. Without `sweeps`, the chains go on
        until the diagnostics are good or `max_sweeps` is reached. `sampler` is "gibbs", "fu" or
        "neal". `start` is "auto", "em", "samples", "one", "singletons", labels or an earlier
        result. `threads` is a number, None for all cores, or "joblib"; it never changes the
        result. Ctrl-C returns the draws so far. A long run saves itself to `checkpoint` now and
        then, for `resume`.
        """
        check_limit(n_chains := check_count("chains", chains), MOST_CHAINS, "chains")
        sweeps, max_sweeps = (
            count if count is None else check_count(name, count)
            for name, count in (("sweeps", sweeps), ("max_sweeps", max_sweeps))
        )
        if sweeps and max_sweeps:
            raise InputError("give sweeps or max_sweeps, not both")
        check_choice("sampler", sampler, SAMPLERS)
        check_choice("backend", backend, PACKAGES)
        thread_count(threads)
        with serial_blas():
            courses, moments, prior = self.prepare(data, times)
            if warmup is None:
                warmup = default_warmup(len(moments.counts), sweeps, max_sweeps)
            if check_count("warmup", warmup, least=0) >= (sweeps or max_sweeps or np.inf):
                raise InputError(f"a warm-up of {warmup} leaves no sweep to draw from")
            settings = Settings(
                resolve_seed(seed), sampler, backend, n_chains, int(warmup), sweeps, max_sweeps
            )
            chosen = chosen_start(start, courses.used, sweeps)
            driver = Driver(courses, moments, prior, settings)
            del moments  # as large as the features
            run = driver.begin(chosen, Controls(threads, progress, checkpoint))
        return TimeCourseResult.from_run(run)

    def stepper(
        self,
        data: TimeCourses | ArrayLike,
        times: ArrayLike | None = None,
        *,
        seed: int | None = None,
        warmup: int = 250,
        sampler: str = "gibbs",
        start: TimeCourseResult | ArrayLike | str = "auto",
    ) -> "Stepper":
        """One compiled chain to advance by hand: the first that `fit` runs from this start.

        "auto" is "em", as in a fit without `sweeps`.
        """
        check_choice("sampler", sampler, SAMPLERS)
        warmup = check_count("warmup", warmup, least=0)
        with serial_blas():
            courses, moments, prior = self.prepare(data, times)
            posterior = standardise(moments, courses.centred, prior, sampler, warmup)
            runner = Runner(posterior, "compiled")
            (chain_seed,) = np.random.SeedSequence(resolve_seed(seed)).spawn(1)
            state = runner.begin(chosen_start(start, courses.used, None), chain_seed)
            return runner.stepper(state, courses)

    def fit_em(
        self,
        data: TimeCourses | ArrayLike,
        times: ArrayLike | None = None,
        *,
        n_components: int | None = None,
        max_components: int = 100,
        seed: int | None = None,
        restarts: int = 1,
        max_iter: int = 500,
        tol: float = 1e-6,
        backend: str = "compiled",
        threads: Threads = None,
    ) -> TimeCourseResult:
        """A quick point estimate under the same likelihood: a result without draws.

        `n_components` None chooses the number, up to `max_components`. EM stops when the objective
        gains less than `tol` an item. The result can be the `start` of `fit`.
        """
        if n_components is not None:
            n_components = check_count("n_components", n_components)
        most = check_count("max_components", max_components)
        rules, search = Rules(max_iter, tol), Search(restarts, resolve_seed(seed), threads, BRIEF)
        with serial_blas():
            prepared = self.prepare(data, times)
            return TimeCourseResult(estimate(prepared, n_components, most, rules, search, backend))

    def prepare(
        self, data: TimeCourses | ArrayLike, times: ArrayLike | None = None
    ) -> tuple[TimeCourses, Moments, Prior]:
        """The checked data, the moments of its used rows, and the prior that they complete."""
        courses = as_time_courses(data, times)
        if not courses.used.any():
            raise InputError("no item has a value to fit")
        moments = used_moments(courses)
        if not courses.centred and moments.has_no_levels():
            courses = replace(courses, centred=True)
        return courses, moments, self.resolve(courses, moments)


def resume(
    source: TimeCourseResult | Run | str | PathLike[str],
    sweeps: int | None = None,
    *,
    threads: Threads = None,
    progress: bool | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> TimeCourseResult:
    """Go on with a result, a saved one or a checkpoint, exactly as if the run had never stopped.

    It finishes as it was planned, or each chain runs `sweeps` more.
    """
    found = storage.load(source) if isinstance(source, str | PathLike) else source
    run = getattr(found, "run", found)
    if not isinstance(run, Run):
        raise InputError("only an MCMC run of time courses can be resumed")
    more = sweeps if sweeps is None else check_count("sweeps", sweeps)
    return TimeCourseResult.from_run(
        continue_run(run, more, Controls(threads, progress, checkpoint))
    )
