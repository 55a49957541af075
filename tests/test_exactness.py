"""Every sampler leaves the posterior invariant, and a wrong Hastings ratio is caught."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from dense_oracle import FLAT_LEVEL, group_densities, item_density, partitions
from scipy import integrate, special, stats

from dpmix.backends import kernel
from dpmix.distributions import HalfCauchy, InverseGamma, LogNormal, Uniform
from dpmix.reference import dealing, proposals, split_merge, sweep
from dpmix.timecourse.curve_priors import OrnsteinUhlenbeck
from dpmix.timecourse.data import as_time_courses
from dpmix.timecourse.features import Moments
from dpmix.timecourse.posterior import standardise
from dpmix.timecourse.priors import PriorChoices
from dpmix.timecourse.starts import state_from_labels

SAMPLERS = ["gibbs", "fu", "neal"]
TIMES = np.array([0.0, 1.0, 3.0])
CURVE_COVARIANCE = 0.8**2 * np.exp(-np.abs(TIMES[:, None] - TIMES) / 2)
MEDIANS, SPREAD = np.array([0.3, 0.35, 0.5]), 0.4
CHOICES = PriorChoices(
    curves=OrnsteinUhlenbeck(sd=0.8, length=2.0),
    mean=0.0,
    item_sd=LogNormal(MEDIANS[0], SPREAD),
    time_sd=LogNormal(MEDIANS[1], SPREAD),
    residual_sd=LogNormal(MEDIANS[2], SPREAD),
    alpha_prior=(2.0, 1.5),
)
MOST_Z = 4.5
CASES = ["complete", "gaps", "centred", "centred gaps", "sketched gaps", "one replicate"]


def items_of(case):
    rng = np.random.default_rng(5)
    values = rng.normal(0, 0.6, (5, 3, 1)) + rng.normal(0, 0.5, (5, 3, 2))
    if "gaps" in case:
        values[0, 1] = values[1, 0, 1] = values[3, 2, 0] = values[3, 0, 1] = np.nan
    return values[:, :, :1] if case == "one replicate" else values


def prior_for(values, centred, choices=CHOICES):
    data = replace(as_time_courses(values, TIMES), centred=centred)
    return choices.resolve(data, Moments(values))


def start_at(labels, alpha, seed):
    state = state_from_labels(np.asarray(labels), alpha, np.random.SFC64(seed))
    return replace(state, typical_components=3)


@pytest.fixture
def wrong_ratio(monkeypatch):
    """Plausible slips, made in the reference. It follows the compiled chain draw for draw."""
    right = proposals.fu_ratio

    def as_in_direct(alpha, n_components, n_own, n_target):
        factor = n_components / (n_components + 1)
        slip = 1 if n_target else factor if n_own == 1 else 1 / factor
        return right(alpha, n_components, n_own, n_target) * slip

    def urn_twice(chain, item, propose=proposals.propose_from_urn):
        target, _ = propose(chain, item)
        return target, len(chain.members(target)) or chain.alpha

    monkeypatch.setattr(proposals, "fu_ratio", as_in_direct)
    monkeypatch.setattr(proposals, "propose_from_urn", urn_twice)
    monkeypatch.setattr(split_merge, "log_choice_ratio", lambda alpha, *_: np.log(alpha))
    monkeypatch.setattr(sweep, "CHANGE_PERIOD", 1)


@cache
def enumerated(case):
    """Each partition's posterior probability, with Θ, λ and α integrated out."""
    values = items_of(case)
    nodes, weights = np.polynomial.hermite_e.hermegauss(16)
    sds = MEDIANS * np.exp(SPREAD * np.array(list(itertools.product(nodes, repeat=3))))
    weights = np.prod(list(itertools.product(weights / weights.sum(), repeat=3)), axis=1)
    if "centred" in case:
        sds[:, 0] = FLAT_LEVEL**0.5
    if case == "one replicate":
        sds[:, 1] = 0

    @cache
    def group(members):
        densities = group_densities(values[list(members)], CURVE_COVARIANCE, sds)
        return special.logsumexp(densities, b=weights) + special.gammaln(len(members))

    @cache
    def concentration(k):
        prior = stats.gamma(2.0, scale=1 / 1.5)
        return integrate.quad(lambda a: prior.pdf(a) * a**k / special.poch(a, 5), 0, 50)[0]

    scores = [
        np.log(concentration(max(labels) + 1))
        + sum(group(tuple(np.flatnonzero(np.equal(labels, k)))) for k in set(labels))
        for labels in partitions(5)
    ]
    return special.softmax(scores)


def enumeration_error(case, name, backend, n_draws, thin):
    """The largest z-score of a partition's frequency or of K's mean, and the total variation."""
    values, centred = items_of(case), "centred" in case
    posterior = standardise(Moments(values), centred, prior_for(values, centred), name, warmup=30)
    sampler = kernel(backend, "sampler").Sampler(posterior.target, start_at([0] * 5, 1.0, seed=1))
    sampler.advance(60)
    drawn = np.empty((n_draws, 5), dtype=int)
    for labels in drawn:
        sampler.advance(thin)
        labels[:] = sampler.labels[posterior.place]
    known = np.array(partitions(5))

    def pairings(labels):
        return (labels[:, :, None] == labels[:, None, :]).reshape(-1, 25) @ 2 ** np.arange(25)

    hits = pairings(drawn)[:, None] == pairings(known)
    expected = enumerated(case)
    quantities = np.column_stack([np.eye(len(known))[:, expected * n_draws > 200], known.max(1)])
    batches = hits.reshape(max(50, n_draws // 200), -1, len(known)).mean(axis=1) @ quantities
    z = (batches.mean(axis=0) - expected @ quantities) / stats.sem(batches)
    return np.abs(z).max(), np.abs(hits.mean(axis=0) - expected).sum() / 2


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", SAMPLERS)
def test_partition_frequencies_match_enumeration(name, case, monkeypatch):
    if "sketched" in case:  # with this many gaps the sketches are poor, which is the harder test
        monkeypatch.setattr("dpmix.timecourse.features.MOST_SKETCHED", 1)
    largest_z, variation = enumeration_error(case, name, "compiled", n_draws=40_000, thin=7)
    assert largest_z < MOST_Z
    assert variation < 0.025


def test_rehearsed_splits_match_enumeration(monkeypatch):
    """Only the reference can rehearse on so few items, and make that its one way to change K."""
    monkeypatch.setattr(split_merge, "LEAST_REHEARSED", 2)
    monkeypatch.setattr(dealing, "REHEARSALS", 1)
    monkeypatch.setattr(sweep, "CHANGE_PERIOD", 1)

    def rehearsed_only(chain, eager):
        for _ in range(3):
            move = split_merge.try_split if chain.rng.random() < 0.5 else split_merge.try_merge
            move(chain, affordable=0, rehearsed=True)

    monkeypatch.setattr(sweep, "change_components", rehearsed_only)
    largest_z, variation = enumeration_error("complete", "gibbs", "python", n_draws=2500, thin=1)
    assert largest_z < MOST_Z
    assert variation < 0.12


@pytest.mark.parametrize("name", SAMPLERS)
def test_enumeration_catches_a_wrong_ratio(name, wrong_ratio):
    n_draws = {"gibbs": 1000, "fu": 4000, "neal": 1500}[name]
    assert enumeration_error("complete", name, "compiled", n_draws, thin=1)[0] < MOST_Z
    assert enumeration_error("complete", name, "python", n_draws, thin=1)[0] > MOST_Z


MIXED = replace(
    CHOICES,
    item_sd=HalfCauchy(0.05),
    time_sd=Uniform(0.1, 0.8),
    residual_sd=InverseGamma(3.0, 0.8),
    alpha_update="metropolis",
)


def draw_sds(choices, n, rng):
    if choices is CHOICES:
        return MEDIANS * np.exp(rng.normal(0, SPREAD, (n, 3)))
    item, time = 0.05 * np.abs(rng.standard_cauchy(n)), rng.uniform(0.1, 0.8, n)
    return np.column_stack([item.clip(1e-4, 1e4), time, np.sqrt(0.8 / rng.gamma(3.0, size=n))])


def draw_everything(choices, missing, rng):
    alpha, labels = rng.gamma(2.0, 1 / 1.5), [0]
    for n in range(1, len(missing)):
        is_new = rng.random() < alpha / (alpha + n)
        labels.append(max(labels) + 1 if is_new else labels[rng.integers(n)])
    means = rng.normal(size=(max(labels) + 1, 3)) @ np.linalg.cholesky(CURVE_COVARIANCE).T
    sds = draw_sds(choices, len(means), rng)
    n_items = len(labels)
    noise = [rng.normal(size=shape) for shape in ((n_items, 1, 1), (n_items, 3, 1), missing.shape)]
    values = means[labels][:, :, None] + sum(
        sds[labels, which, None, None] * noise[which] for which in range(3)
    )
    return np.where(missing, np.nan, values), np.array(labels), alpha, means, sds


def quantities_of(values, labels, alpha, means, sds):
    mean, own_sds = means[labels[0]], sds[labels[0]]
    misfit = np.nanmean((values - means[labels][:, :, None]) ** 2 / sds[labels, 2, None, None] ** 2)
    return [
        len(means),
        np.log(alpha),
        np.bincount(labels).max(),
        labels[0] == labels[1],
        *mean,
        mean @ mean,
        *np.log(own_sds),
        *np.log(sds).mean(axis=0),
        np.log(misfit),
        item_density(values[0], mean, own_sds),
    ]


def geweke(name, backend, choices, with_gaps, n_worlds, n_sweeps):
    """A draw from the prior is a draw from the posterior of the data that it generates, and must
    stay one under the sampler. Returns the largest z-score of a change, and correlation kept."""
    rng = np.random.default_rng(11)
    missing = np.zeros((6, 3, 2), dtype=bool)
    missing[0, 1] = missing[1, 0, 1] = missing[4, 2, 0] = with_gaps
    prior = prior_for(items_of("complete"), False, choices)
    before, after = [], []
    for world in range(n_worlds):
        values, labels, alpha, means, sds = truth = draw_everything(choices, missing, rng)
        posterior = standardise(Moments(values), False, prior, name, warmup=0)
        features, placed = posterior.target.features, labels[np.argsort(posterior.place)]
        state = replace(
            start_at(placed, alpha, seed=world),
            means=means @ features.basis / prior.unit,
            log_sds=np.log(sds / prior.unit),
            sums=np.eye(len(means))[placed].T @ features.rows,
        )
        sampler = kernel(backend, "sampler").Sampler(posterior.target, state)
        sampler.advance(n_sweeps)
        draw = posterior.draw(sampler)
        before.append(quantities_of(*truth))
        after.append(quantities_of(values, draw.labels, draw.alpha, draw.means, draw.sds))
    before, after = np.array(before, dtype=float), np.array(after, dtype=float)
    z = stats.ttest_rel(before, after).statistic
    return np.abs(z).max(), (stats.zscore(before) * stats.zscore(after)).mean(axis=0).max()


@pytest.mark.parametrize(
    ("choices", "with_gaps"), [(CHOICES, True), (MIXED, False)], ids=["gaps", "other priors"]
)
@pytest.mark.parametrize("name", SAMPLERS)
def test_joint_distribution_is_invariant(name, choices, with_gaps, monkeypatch):
    monkeypatch.setattr("dpmix.timecourse.features.MOST_SKETCHED", 1)
    largest_z, correlation = geweke(name, "compiled", choices, with_gaps, 2500, n_sweeps=60)
    assert largest_z < MOST_Z
    assert correlation < 0.9  # a sampler that stood still would pass too


@pytest.mark.parametrize("name", SAMPLERS)
def test_invariance_catches_a_wrong_ratio(name, wrong_ratio):
    n_worlds = {"gibbs": 600, "fu": 700, "neal": 500}[name]
    assert geweke(name, "compiled", CHOICES, True, n_worlds, n_sweeps=6)[0] < MOST_Z
    assert geweke(name, "python", CHOICES, True, n_worlds, n_sweeps=6)[0] > MOST_Z
