"""Fits a finite mixture of the time-course model by EM."""

from dataclasses import replace
from functools import partial

import numpy as np

from dpmix.em.choice import MOST_ITEMS, by_evidence
from dpmix.em.loop import Fit, Rules
from dpmix.em.record import Record
from dpmix.em.restarts import Search, best_solution, good_start
from dpmix.errors import InputError
from dpmix.kernel_types import MEAN, Target
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.estimate import Estimate
from dpmix.timecourse.family import CurveFamily, conjugate_prior
from dpmix.timecourse.features import Moments
from dpmix.timecourse.posterior import standardise
from dpmix.timecourse.priors import Prior

BRIEF = Rules(max_iter=10, tol=2e-3)


def family_of(target: Target, backend: str) -> CurveFamily:
    variance_prior = np.column_stack([conjugate_prior(sd) for sd in target.sd_priors])
    return CurveFamily(target.features, target.spectrum, variance_prior, backend)


def estimate(
    prepared: tuple[TimeCourses, Moments, Prior],
    n_components: int | None,
    max_components: int,
    rules: Rules,
    search: Search,
    backend: str,
) -> Estimate:
    data, moments, prior = prepared
    posterior = standardise(moments, data.centred, prior, sampler="gibbs", warmup=0)
    target = posterior.target
    family = family_of(target, backend)

    choice, known = None, list[Fit]()
    if n_components is None:
        choice, known = by_evidence(family, max_components, search)
    elif n_components > family.n_items:
        raise InputError(f"{family.n_items:,} usable items cannot fill {n_components} components")
    asked = n_components or len(known[0])
    starter = partial(good_start, family, asked, MOST_ITEMS, search.brief)
    solution = best_solution(family, starter, rules, search, known)

    fit, shift = solution.fit, posterior.log_jacobian
    fit = replace(fit, loglik=solution.loglik + shift, history=tuple(np.add(fit.history, shift)))
    if choice is not None:
        choice = choice.shifted(shift * choice.n_items / family.n_items)
    return Estimate(
        data,
        prior,
        weights=np.exp(fit.log_weights),
        means=prior.mean + prior.unit * fit.components[:, MEAN:] @ target.features.basis.T,
        sds=prior.unit * np.sqrt(fit.components[:, :3]),
        em=Record.of(fit, asked, search.restarts, search.seed, backend, choice),
        may_merge=n_components is None,
        backend=backend,
    )
