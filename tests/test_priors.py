import numpy as np
import pytest
from scipy import integrate, stats

import dpmix
from dpmix.distributions import BoundedSd, HalfCauchy, InverseGamma, LogNormal, Uniform
from dpmix.timecourse.curve_priors import NAMED, Brownian, BrownianWithDrift, OrnsteinUhlenbeck

FAMILIES = [
    (LogNormal(0.5, 0.7), stats.lognorm(0.7, scale=0.5).cdf),
    (HalfCauchy(0.4), stats.halfcauchy(scale=0.4).cdf),
    (InverseGamma(2, 0.3), lambda sd: stats.invgamma(2, scale=0.3).cdf(np.square(sd))),
    (Uniform(0.1, 2), stats.uniform(0.1, 1.9).cdf),
]


@pytest.mark.parametrize(("family", "cdf"), FAMILIES)
def test_a_bounded_prior_has_scipys_density_and_draws(family, cdf):
    bounded = BoundedSd(family, 0.2, 1.2).in_units_of(0.1)

    def expected(sd):
        return (cdf(sd / 10) - cdf(0.2)) / (cdf(1.2) - cdf(0.2))

    mass = integrate.quad(lambda x: np.exp(bounded.log_density(x)), np.log(2), np.log(5))[0]
    assert mass == pytest.approx(expected(5))
    rng = np.random.default_rng(0)
    assert stats.kstest(np.exp([bounded.draw(rng) for _ in range(1500)]), expected).pvalue > 0.001


def test_curve_priors_have_the_covariance_of_their_processes():
    times, rng = np.array([2.0, 3.0, 7.0]), np.random.default_rng(0)
    start, drift, *steps = rng.normal(size=(4, 200_000))
    motion = 0.5 * start + 0.3 * np.array([0 * start, steps[0], steps[0] + 2 * steps[1]])
    decayed = [start]
    for gap, step in zip(np.diff(times), steps, strict=True):
        decayed.append(np.exp(-gap / 3) * decayed[-1] + np.sqrt(1 - np.exp(-2 * gap / 3)) * step)
    for prior, paths in [
        (Brownian(0.5, 0.3), motion),
        (BrownianWithDrift(0.5, 0.3, 0.1), motion + 0.1 * np.outer(times - 2, drift)),
        (OrnsteinUhlenbeck(0.8, 3), 0.8 * np.array(decayed)),
    ]:
        np.testing.assert_allclose(prior.covariance(times), np.cov(paths), atol=0.01)


@pytest.mark.parametrize("curves", NAMED)
def test_default_priors_follow_the_units(curves):
    truth, model = (
        dpmix.simulate(60, 3, missing=0.1, seed=0),
        dpmix.TimeCourseMixture(curves=curves),
    )
    *_, prior = model.prepare(truth.values, truth.times)
    *_, other = model.prepare(1000 * truth.values + 7, truth.times / 60 + 3)
    np.testing.assert_allclose(other.mean, 1000 * prior.mean + 7)
    np.testing.assert_allclose(other.covariance, 1e6 * prior.covariance, rtol=1e-6)
    for a, b in zip(other.sds, prior.sds, strict=True):
        assert (a.family.median, a.low) == pytest.approx((1000 * b.family.median, 1000 * b.low))


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"curves": "spline"}, "curves"),
        ({"residual_sd": 0}, "residual_sd"),
        ({"time_sd": "wide"}, "time_sd"),
        ({"alpha": -1}, "alpha"),
        ({"alpha_prior": (1, 0)}, "rate"),
        ({"alpha_update": "slice"}, "alpha_update"),
        ({"mean": [0, np.inf]}, "mean"),
        ({"mean": [0, 1]}, "mean"),
        ({"residual_sd": Uniform(0, 1e-12)}, "out of scale"),
    ],
)
def test_a_bad_prior_is_named(choice, cause):
    with pytest.raises(dpmix.InputError, match=cause):
        dpmix.TimeCourseMixture(**choice).prepare(dpmix.simulate(20, 2, seed=0).values)


def test_a_difference_in_level_goes_to_the_curve_and_not_to_the_items():
    means = np.outer([0, 0.6], np.ones(30))
    truth = dpmix.simulate(
        200, 2, times=range(30), curves=means, sds=(0.05, 0.1, 0.2), weights=[14, 1], seed=0
    )
    result = dpmix.TimeCourseMixture(curves="independent").fit(truth.data, seed=1, sweeps=1000)
    np.testing.assert_allclose(result.profiles().means.mean(axis=1), [0, 0.6], atol=0.05)


@pytest.mark.parametrize(("n_items", "n_times"), [(12, 18), (30, 5)])
def test_a_few_items_of_one_cluster_stay_together(n_items, n_times):
    for seed in range(100, 106):
        data = dpmix.simulate(n_items, 1, times=range(n_times), n_replicates=1, seed=seed).data
        assert dpmix.TimeCourseMixture().fit(data, seed=1, sweeps=1000).n_clusters == 1
