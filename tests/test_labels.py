"""Whether the default labels are right, where the model fits and where it does not."""

import numpy as np
import pytest

import dpmix
from dpmix import adjusted_rand_index
from dpmix.timecourse.summaries.gaps import CUT_CLOUD, join_without_gaps
from dpmix.timecourse.summaries.shapes import ShapeGroups, Unlikeness, resting_curve

MODEL = dpmix.TimeCourseMixture()


def quick_fit(values, seed=1, **how):
    return MODEL.fit(values, seed=seed, sweeps=400, chains=2, threads=1, **how)


def strayed(kind):
    """Five clear clusters, whose items break the model in one way."""
    truth, rng = dpmix.simulate(400, 5, curves=0.8, seed=4), np.random.default_rng(0)
    curves, own = truth.means[truth.labels], 0.12 * rng.standard_normal((400, 18))
    noise = 0.25 * rng.standard_normal((400, 18, 3))
    if kind == "correlation":
        own = own.cumsum(axis=1) / 2
    elif kind == "amplitude":
        curves = curves * rng.uniform(0.6, 1.4, (400, 1))
    elif kind == "noise":
        noise *= rng.lognormal(0, 0.4, (400, 1, 1))
    elif kind == "outliers":
        own = 0.12 * rng.standard_t(3, own.shape)
    return (curves + own)[:, :, None] + noise, truth.labels


@pytest.mark.parametrize("kind", ["correlation", "amplitude", "noise", "outliers"])
def test_each_misfit_is_named_and_mended(kind):
    values, labels = strayed(kind)
    result = quick_fit(values)
    assert kind in result.model_check.misfits and result.merged
    assert adjusted_rand_index(result.labels, labels) > 0.95
    assert "merged by their curves" in repr(result)
    assert (result.component_clusters[result.components] == result.labels).all()
    assert (result.probabilities.argmax(axis=1) == result.labels).all()
    assert (result.cut(result.n_clusters) == result.labels).all()


def test_the_check_is_quiet_on_data_from_the_model():
    scores = []
    for seed in range(12):
        design = {"times": range(3 + seed), "n_replicates": 1 + seed % 3, "missing": seed % 2 / 5}
        result = quick_fit(dpmix.simulate(150, 3, seed=seed, **design).values)
        assert result.model_check.fits and not result.merged
        scores.append(result.model_check.scores["correlation"])
    assert abs(np.mean(scores)) < 0.8 and 0.3 < np.std(scores) < 1.6


@pytest.mark.parametrize(("n_replicates", "missing"), [(4, 0), (4, 0.1), (1, 0), (1, 0.1)])
def test_one_true_cluster_gives_one(n_replicates, missing):
    truth = dpmix.simulate(400, 1, n_replicates=n_replicates, missing=missing, seed=5)
    assert quick_fit(truth.values).n_clusters == 1


def test_overlapping_clusters_near_the_true_classifier_with_honest_probabilities():
    gaps, claimed, right = [], [], []
    for seed in range(4):
        truth = dpmix.simulate(
            1000, 6, curves=0.3, sds=(0.1, 0.15, 0.3), missing=seed % 2 / 10, seed=seed
        )
        result = quick_fit(truth.data, start=truth.labels)  # a short run needs no search then
        ours, best = (
            adjusted_rand_index(x, truth.labels) for x in (result.labels, truth.classify())
        )
        gaps.append(best - ours)
        true = [
            np.bincount(truth.labels[result.labels == k]).argmax() for k in range(result.n_clusters)
        ]
        doubtful = np.abs(result.probabilities.max(axis=1) - 0.8) < 0.15
        claimed.extend(result.probabilities.max(axis=1)[doubtful])
        right.extend((np.take(true, result.labels) == truth.labels)[doubtful])
    assert np.mean(gaps) < 0.02
    assert len(right) > 200 and np.mean(right) == pytest.approx(np.mean(claimed), abs=0.06)


def test_components_that_overlap_much_are_not_lumped():
    curves = 0.22 * np.eye(8)[:4] + 0.22 * np.eye(8)[4:]
    truth = dpmix.simulate(
        3000, 4, times=range(8), curves=curves, sds=(0.05, 0.15, 0.2), weights=1, seed=1
    )
    result = quick_fit(truth.data)
    assert result.with_loss("vi").n_clusters < 4 and result.component_loss == "binder"
    best = adjusted_rand_index(truth.classify(), truth.labels)
    assert adjusted_rand_index(result.labels, truth.labels) > best - 0.03


def test_units_and_offsets_change_no_merged_cluster():
    values, _ = strayed("correlation")
    changed = quick_fit(1e6 * values + 3e7, times=60 * np.arange(18))
    assert adjusted_rand_index(changed.labels, quick_fit(values).labels) == 1


def test_both_backends_merge_alike():
    values = (
        strayed("correlation")[0][:120, ::2]
        + np.random.default_rng(1).normal(0, 0.3, (120, 1, 1)) * np.arange(9)[:, None] / 3
    )
    how = {"seed": 1, "sweeps": 12, "chains": 1, "start": strayed("correlation")[1][:120]}
    ours, theirs = (MODEL.fit(values, backend=name, **how) for name in ("compiled", "python"))
    assert ours.merged and (ours.labels == theirs.labels).all()
    assert np.allclose(ours.probabilities, theirs.probabilities)


@pytest.mark.parametrize(("distance", "n_groups"), [(0, 1), (6, 2)])
def test_pieces_of_a_cloud_close_up_but_a_gap_stays(distance, n_groups):
    rng = np.random.default_rng(2)
    items = rng.standard_normal((2000, 5)) * [1, 0.1, 0.1, 0.1, 0.1]
    items[::2, 0] += distance
    tiles = items[:, 0].argsort().argsort() // 200
    curves = np.array([items[tiles == tile].mean(axis=0) for tile in range(10)])
    assert len(set(join_without_gaps(curves, items - curves[tiles], tiles, CUT_CLOUD))) == n_groups


def test_shape_groups_part_flat_strong_and_opposite_responses():
    wave = np.sin(np.arange(12))
    curves = np.repeat([0, 0.02, 1, 1.4, -1], 20)[:, None] * wave
    groups = ShapeGroups(curves, Unlikeness(resting_curve(curves), scatter=0.2)).groups
    assert adjusted_rand_index(groups, np.repeat([0, 0, 1, 1, 2], 20)) == 1


def test_what_all_items_share_is_no_response():
    shared, wave = 10 * np.cos(np.arange(12) / 2), np.sin(2 * np.arange(12))
    curves = shared + np.repeat([1, -1], 30)[:, None] * wave
    assert ShapeGroups(curves, Unlikeness(resting_curve(curves), 0.2)).groups.max() == 1


def labelled(table, labels, n_points):
    values = np.loadtxt(table, skiprows=1, usecols=range(1, 1 + 4 * n_points))
    return values.reshape(-1, n_points, 4), np.loadtxt(labels, skiprows=1, usecols=1)


@pytest.mark.parametrize(("name", "least"), [("strong", 0.99), ("weak", 0.9)])
def test_the_public_simulations(public_data, name, least):
    found = []
    for stem in (public_data / "simulated" / f"{name}{number}" for number in (1, 2, 3)):
        values, labels = labelled(f"{stem}.tsv", f"{stem}.labels.tsv", 18)
        result = MODEL.fit(values, dpmix.simulate().times, seed=1, max_sweeps=5000)
        found.append(adjusted_rand_index(result.labels, labels))
    assert np.mean(found) >= least


@pytest.mark.parametrize("form", ["whole", "averaged", "gappy"])
def test_galactose(public_data, form):
    folder = public_data / "galactose"
    values, labels = labelled(folder / "expression.tsv", folder / "labels.tsv", 20)
    if form == "averaged":
        values = values.mean(axis=2)
    if form == "gappy":
        values[np.random.default_rng(0).random(values.shape) < 0.2] = np.nan
    result = dpmix.TimeCourseMixture(curves="independent").fit(values, seed=1, sweeps=800)
    assert result.merged and adjusted_rand_index(result.labels, labels) >= 0.9
