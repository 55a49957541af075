"""Each summary of a time-course result, against a direct computation."""

import pickle
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from dense_oracle import FLAT_LEVEL, group_densities, item_covariance, item_density
from scipy.cluster import hierarchy
from scipy.special import logsumexp, softmax

import dpmix
from dpmix import InputError, adjusted_rand_index
from dpmix.partitions import point_estimate
from dpmix.timecourse.features import Moments
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.summaries.novelty import prior_log_density

MODEL = dpmix.TimeCourseMixture()


@pytest.fixture(scope="module")
def truth():
    return dpmix.simulate(300, 5, times=range(8), n_replicates=3, missing=0.1, seed=3)


@pytest.fixture(scope="module")
def result(truth):
    """Row 7 is left out."""
    values = np.insert(truth.values, 7, np.nan, axis=0)
    return MODEL.fit(values, seed=1, sweeps=600, chains=2)


@pytest.fixture(scope="module")
def small():
    values = dpmix.simulate(14, 3, times=range(4), n_replicates=2, missing=0.15, seed=8).values
    return MODEL.fit(values, seed=2, sweeps=108, warmup=100, chains=1)


def dense_densities(values, draw):
    return np.array(
        [[item_density(y, *own) for own in zip(draw.means, draw.sds, strict=True)] for y in values]
    )


def each_draw(fit):
    return map(fit.run.draws.draw, range(len(fit.run.draws)))


def test_labels_and_probabilities_agree_and_keep_every_row(result):
    frame, used = result.to_frame(), result.data.used
    assert list(frame)[:3] == ["id", "cluster", "probability"] and len(frame) == 301
    assert frame.cluster.isna().tolist() == (~used).tolist() and frame.reason[7]
    assert result.labels[7] == result.components[7] == result.cut(2)[7] == -1
    assert np.isnan(result.probabilities[7]).all() and np.isnan(result.denoised[7]).all()
    ranked = np.argsort(-result.probabilities[used], axis=1)
    assert (ranked[:, 0] == result.labels[used]).all()
    assert (ranked[:, 1] == result.second_choices[used]).all()
    assert np.allclose(result.probabilities[used].sum(axis=1), 1)
    assert (np.diff(result.sizes) <= 0).all()
    assert "1 left out" in repr(result) and "The model fits" in repr(result)


def test_cuts_follow_the_tree(result):
    used = result.data.used
    assert hierarchy.is_valid_linkage(result.tree) and hierarchy.is_monotonic(result.tree)
    for k in range(1, result.n_components + 1):
        theirs = hierarchy.cut_tree(result.tree, k)[result.components[used], 0]
        view = result.at(k)
        assert adjusted_rand_index(result.cut(k)[used], theirs) == 1
        assert (view.labels == result.cut(k)).all() and view.probabilities.shape[1] == k
        assert (np.diff(view.profiles().sizes) <= 0).all()
    assert (result.at(2).at(None).labels == result.labels).all()
    for bad in (0, 2.0, result.n_components + 1):
        with pytest.raises(InputError, match="clusters"):
            result.at(bad)


def test_intervals_cover_the_true_curves_and_sds(result, truth):
    labels, found = np.delete(result.labels, 7), result.profiles()
    true = [np.bincount(truth.labels[labels == k]).argmax() for k in range(5)]
    means, sds = truth.means[true], truth.sds[true]
    assert ((found.lower < means) & (means < found.upper)).mean() >= 0.85
    assert ((found.sds_lower < sds) & (sds < found.sds_upper)).mean() >= 0.8
    assert (found.upper - found.lower).max() < 0.25
    assert (result.profiles(0.5).upper < found.upper).all()


def test_a_merged_cluster_has_the_curve_and_spread_of_its_items(result, truth):
    whole, curves = result.at(1).profiles(), np.nanmean(truth.values, axis=(0, 2))
    assert np.allclose(whole.means[0], curves, atol=0.04)
    assert (whole.sds**2).sum() == pytest.approx(np.nanvar(truth.values - curves[:, None]), rel=0.1)


@pytest.mark.parametrize("centred", [False, True])
def test_denoised_curves_are_conditional_means(small, centred):
    fit = MODEL.fit(replace(small.data, centred=centred), seed=1, sweeps=8, chains=1)
    expected = np.zeros(fit.denoised.shape)
    for draw in each_draw(fit):
        for i, (values, k) in enumerate(zip(fit.data.values, draw.labels, strict=True)):
            seen, sds = ~np.isnan(values), draw.sds[k] + [centred * FLAT_LEVEL**0.5, 0, 0]
            times = np.nonzero(seen)[0]
            cross = sds[0] ** 2 + sds[1] ** 2 * (np.arange(4)[:, None] == times)
            left = np.linalg.solve(item_covariance(seen, sds), values[seen] - draw.means[k, times])
            expected[i] += draw.means[k] + cross @ left
    assert np.allclose(fit.denoised, expected / len(fit.run.draws), atol=1e-5)


@pytest.mark.parametrize("weights", ["sizes", "symmetric"])
def test_the_allocation_matrix_matches_a_direct_computation(small, weights):
    found, rng = small.allocation_matrix(weights, resamples=20_000), np.random.default_rng(0)
    total = np.zeros(found.shape)
    for draw in each_draw(small):
        shapes = draw.sizes if weights == "sizes" else np.full(len(draw.sizes), draw.alpha)
        sampled = np.log(rng.dirichlet(shapes, 5000) + 1e-100)[:, None]
        q = softmax(sampled + dense_densities(small.data.values, draw), axis=2).mean(axis=0)
        logs = np.log(np.maximum(found, 1e-300))
        orders = permutations(range(found.shape[1]), q.shape[1])
        total[:, list(max(orders, key=lambda order: (q * logs[:, order]).sum()))] += q
    assert np.allclose(found, total / len(small.run.draws), atol=0.01)


def test_the_allocation_matrix_follows_the_components(result):
    matrix = result.allocation_matrix(draws=40)
    assert np.isnan(matrix[7]).all()
    assert np.allclose(np.delete(matrix[:, :5] - result.probabilities, 7, axis=0), 0, atol=0.1)


@pytest.mark.parametrize("centred", [False, True])
def test_the_density_of_an_unknown_component_matches_monte_carlo(small, centred):
    data, moments, prior = MODEL.prepare(replace(small.data, centred=centred))
    sds = prior.sample_components(8000, np.random.default_rng(1))[1]
    sds[:, 0] += centred * FLAT_LEVEL**0.5
    items = data.values[:, None] - prior.mean[:, None]
    expected = [logsumexp(group_densities(y, prior.covariance, sds), b=1 / len(sds)) for y in items]
    expected += centred * np.log(2 * np.pi * FLAT_LEVEL) / 2
    assert np.allclose(prior_log_density(moments, prior, centred), expected, atol=0.12)


def test_the_predictive_density_is_the_mean_of_the_draws_mixtures(small):
    new = small.data.values[:5] + 0.3
    fresh = prior_log_density(Moments(new), small.prior, centred=False)
    known = [np.exp(dense_densities(new, d)) @ d.sizes / (14 + d.alpha) for d in each_draw(small)]
    unknown = np.exp(fresh) * np.mean([d.alpha / (14 + d.alpha) for d in each_draw(small)])
    total, found = np.mean(known, axis=0) + unknown, small.prediction(new)
    assert np.allclose(found.log_density, np.log(total))
    assert np.allclose(found.novelty, unknown / total)


def test_new_items_are_placed_or_called_novel(result, truth):
    values = result.data.values
    assert np.allclose(result.predict_proba(values), result.probabilities, equal_nan=True)
    assert (result.predict(values) == result.labels).all()
    zigzag = np.resize([1.5, -1.5], (1, 8))
    assert result.prediction(zigzag).novelty[0] > 0.99
    assert np.median(result.prediction(truth.values).novelty) < 1e-3
    assert result.prediction(values[7:8]).labels.tolist() == [-1]


def test_new_items_must_match_the_fit(result, truth):
    with pytest.raises(InputError, match="8 times"):
        result.predict_proba(truth.values[:, :5])
    with pytest.raises(InputError, match="'2' where the fit has '1'"):
        result.predict_proba(replace(truth.data, times=2 * truth.times))


def test_similarity_of_chosen_rows(result):
    labels, matrix = result.run.draws.labels, result.similarity([3, 7, 20])
    assert matrix[0, 2] == (labels[:, 3] == labels[:, 19]).mean()
    assert np.isnan(matrix[1]).all() and matrix[2, 2] == 1
    with pytest.raises(InputError, match="row numbers"):
        result.similarity([301])


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::RuntimeWarning")  # K stands still
def test_diagnostics_match_arviz_on_the_export(result):
    arviz = pytest.importorskip("arviz")
    found, exported = result.diagnostics, result.to_xarray()
    assert found.rhat["loglik"] == pytest.approx(float(arviz.rhat(exported)["loglik"]))
    assert found.ess["alpha"] == pytest.approx(float(arviz.ess(exported)["alpha"]))
    assert found.agreement.shape == (2, 5) and found.agreement.min() > 0.9
    assert max(result.n_components_posterior, key=result.n_components_posterior.get) == 5
    mean, lower, upper = result.alpha_posterior
    assert 0 < lower < mean < upper


def test_chains_that_disagree_are_reported(result):
    draws, labels = result.run.draws, result.run.draws.labels.copy()
    moved = np.flatnonzero(np.delete(result.labels, 7) == 0)
    others = np.flatnonzero(np.delete(result.labels, 7) == 1)
    second = np.flatnonzero(draws.chain == 1)[5:]
    labels[np.ix_(second, moved[::3])] = labels[second, others[0], None]
    torn = TimeCourseResult(replace(result.run, draws=replace(draws, labels=labels)))
    assert torn.diagnostics.agreement.min() < 0.8
    assert torn.diagnostics.agreement[0].min() > 0.9 and "The chains differ" in repr(torn)


def test_a_named_loss_gives_its_minimiser(small):
    for loss in ("vi", "binder"):
        expected = point_estimate(small.run.draws.labels, loss)
        assert (small.with_loss(loss).components == expected).all()
    with pytest.raises(InputError, match="loss"):
        small.with_loss("hinge")


def test_a_used_result_pickles(result):
    assert result.denoised.shape == (301, 8)
    assert (pickle.loads(pickle.dumps(result)).predict(result.data) == result.labels).all()


def test_an_em_fit_has_the_same_summaries_without_intervals(truth):
    fit = MODEL.fit_em(truth.data, seed=1)
    found = fit.profiles()
    assert found.lower is None and not hasattr(fit, "trace")
    assert np.abs(found.means[fit.labels] - truth.means[truth.labels]).mean() < 0.05
    assert (fit.predict(truth.values) == fit.labels).all() and fit.at(2).n_clusters == 2
