"""EM for time courses, against dense Gaussian algebra and simulated truth."""

import numpy as np
import pytest
from dense_oracle import item_covariance
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import dpmix
from dpmix import InputError, TimeCourseMixture
from dpmix._kernels import curve_em
from dpmix._kernels.scoring import Scorer
from dpmix.labels import adjusted_rand_index
from dpmix.timecourse.posterior import standardise

MODEL = TimeCourseMixture()


def dense_log_densities(values, mean, sds):
    left = (values - mean[:, None]).reshape(len(values), -1)
    patterns, which = np.unique(~np.isnan(left), axis=0, return_inverse=True)
    densities = np.empty(len(values))
    for number, seen in enumerate(patterns):
        normal = multivariate_normal(cov=item_covariance(seen.reshape(values.shape[1:]), sds))
        densities[which.ravel() == number] = normal.logpdf(left[which.ravel() == number][:, seen])
    return densities


def test_the_log_likelihood_is_the_dense_one(backend):
    truth = dpmix.simulate(60, 2, times=[0, 1, 3, 7], n_replicates=2, missing=0.15, seed=1)
    values = 1000 + 50 * truth.values
    fit = MODEL.fit_em(values, truth.times, n_components=2, seed=1, backend=backend).fit
    densities = [dense_log_densities(values, *own) for own in zip(fit.means, fit.sds, strict=True)]
    expected = logsumexp(densities, axis=0, b=fit.weights[:, None]).sum()
    assert fit.em.log_likelihood == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("time_sd", [None, 0.0, 0.3])
def test_one_component_reaches_the_maximum_likelihood_despite_gaps(time_sd):
    values = dpmix.simulate(3000, 1, times=[0, 1, 2], n_replicates=2, sds=0.3, seed=1).values
    values[:1000, 0], values[500:2000, 1, 0] = np.nan, np.nan

    def deviance(x):
        sds = [x[3], x[4] if time_sd is None else time_sd, x[5]]
        return -dense_log_densities(values, x[:3], sds).sum()

    fit = TimeCourseMixture(time_sd=time_sd).fit_em(values, n_components=1, tol=1e-10).fit
    found = np.append(fit.means, fit.sds)
    np.testing.assert_allclose(found, minimize(deviance, found, tol=1).x, atol=0.003)


@st.composite
def problems(draw):
    n_times, n_replicates = draw(st.integers(1, 9)), draw(st.integers(1, 4))
    values = dpmix.simulate(
        draw(st.integers(20, 260)),
        3,
        times=range(n_times),
        n_replicates=n_replicates,
        curves=0.3,
        missing=draw(st.sampled_from([0, 0.02, 0.3])),
        seed=draw(st.integers(0, 1000)),
    ).values
    values = values[~np.isnan(values).all(axis=(1, 2))]
    if n_times > 2 and draw(st.booleans()):
        values -= np.nanmean(values, axis=(1, 2), keepdims=True)
    fixed = draw(st.sampled_from([{}, {}, {"time_sd": 0.1}, {"item_sd": 0}, {"residual_sd": 0.3}]))
    return TimeCourseMixture(**fixed), values


@given(problems())
def test_the_objective_never_falls(problem):
    model, values = problem
    history = model.fit_em(values, n_components=3, seed=1, max_iter=30, tol=0).em.history
    assert len(history) == 31
    assert np.diff(history).min() > -1e-8


@given(problems())
def test_the_backends_agree(problem):
    model, values = problem
    compiled, python = (
        model.fit_em(values, n_components=1, seed=1, max_iter=3, tol=0, backend=backend).fit
        for backend in ("compiled", "python")
    )
    np.testing.assert_allclose(compiled.em.history, python.em.history, rtol=1e-8)
    np.testing.assert_allclose(compiled.sds, python.sds, rtol=1e-6)
    np.testing.assert_allclose(compiled.means, python.means, atol=1e-7)


def test_the_backends_agree_on_a_whole_search():
    data = dpmix.simulate(80, 3, times=range(6), missing=0.05, seed=2).data
    compiled, python = (
        MODEL.fit_em(data, seed=1, max_components=4, backend=name)
        for name in ("compiled", "python")
    )
    assert compiled.labels.tolist() == python.labels.tolist()
    np.testing.assert_allclose(compiled.em.choice.evidence, python.em.choice.evidence, rtol=1e-7)


@pytest.mark.parametrize(
    ("n_items", "n_clusters", "design"),
    [
        (20_000, 8, {"curves": 0.2}),
        (4000, 30, {}),
        (2000, 6, {"curves": 0.3, "missing": 0.1}),
        (1000, 5, {"n_replicates": 1}),
        (5000, 8, {"weights": 0.5 ** np.arange(8)}),
        (500, 1, {}),
    ],
)
def test_the_true_number_is_chosen_and_classified_as_well_as_can_be(n_items, n_clusters, design):
    truth = dpmix.simulate(n_items, n_clusters, seed=7, **design)
    result = MODEL.fit_em(truth.data, seed=1)
    assert result.n_components == result.em.choice.chosen == n_clusters
    best = adjusted_rand_index(truth.labels, truth.classify())
    assert adjusted_rand_index(truth.labels, result.components) > best - 0.02


def test_centred_items_are_clustered_by_shape():
    truth = dpmix.simulate(400, 4, missing=0.1, seed=3)
    centred = truth.values - np.nanmean(truth.values, axis=(1, 2), keepdims=True)
    result = MODEL.fit_em(centred, truth.times, seed=1)
    assert result.data.centred
    assert adjusted_rand_index(truth.labels, result.components) > 0.98


def test_units_change_nothing():
    truth = dpmix.simulate(150, 4, curves=0.3, seed=3)
    plain = MODEL.fit_em(truth.data, seed=1)
    for unit in (1e9, 1e-9):
        scaled = MODEL.fit_em(truth.values * unit, truth.times / 60, seed=1)
        assert scaled.labels.tolist() == plain.labels.tolist()


@pytest.mark.parametrize(
    "values",
    [
        np.ones((1, 3, 2)),
        np.zeros((30, 4, 2)),
        np.arange(2.0)[:, None],
        np.eye(5)[:, :, None].repeat(3, 2),
    ],
)
def test_degenerate_data_give_finite_results(values):
    result = MODEL.fit_em(values, seed=1)
    assert np.isfinite(result.probabilities).all() and np.isfinite(result.em.history).all()


def test_the_result_saves_predicts_and_starts_the_sampler(tmp_path):
    truth = dpmix.simulate(seed=1)
    truth.values[3] = np.nan
    result = MODEL.fit_em(truth.data, n_components=6, seed=1, restarts=2, threads=2)
    result.save(tmp_path / "saved")
    loaded = dpmix.load(tmp_path / "saved")
    assert loaded.labels[3] == -1 and not hasattr(loaded, "trace")
    assert loaded.predict(truth.values).tolist() == result.labels.tolist()
    sampled = MODEL.fit(truth.data, start=loaded, sweeps=40, chains=1, seed=1)
    assert adjusted_rand_index(sampled.labels, result.labels) > 0.95


def test_restarts_in_other_processes_give_the_same_result():
    pytest.importorskip("joblib")
    data = dpmix.simulate(200, 5, curves=0.25, missing=0.05, seed=1).data
    here, there = (MODEL.fit_em(data, seed=1, restarts=3, threads=how) for how in (1, "joblib"))
    np.testing.assert_array_equal(here.em.history, there.em.history)


def test_too_many_components_are_refused():
    with pytest.raises(InputError, match="3 usable items cannot fill 4"):
        MODEL.fit_em(np.eye(3), n_components=4)


def test_the_steps_refuse_arrays_that_do_not_fit():
    _, moments, prior = MODEL.prepare(np.eye(3))
    items = Scorer(standardise(moments, False, prior, "gibbs", 0).target.features)
    for components, n_weights in [((2, 7), 2), ((2, 8), 1), ((0, 8), 0)]:
        with pytest.raises(ValueError, match="do not fit"):
            curve_em.expect(items, np.ones(components), np.zeros(n_weights))
    with pytest.raises(ValueError, match="do not fit"):
        curve_em.maximise(items, np.ones(3), np.ones((4, 3)), np.ones((2, 7)), np.ones((1, 3)))
