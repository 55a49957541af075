import contextlib
from itertools import combinations

import numpy as np
import pytest
from dense_oracle import partitions
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from test_kernel_safety import REFUSALS, spoiled

from dpmix import InputError, adjusted_rand_index
from dpmix._kernels import partitions as compiled
from dpmix._kernels import pooling
from dpmix.labels import renumbered, runners_up
from dpmix.partitions import expected_loss, point_estimate, similarity_matrix
from dpmix.reference import pooling as reference_pooling
from dpmix.relabelling import relabel

small_draws = arrays(
    int, st.tuples(st.integers(1, 6), st.integers(1, 9)), elements=st.integers(-2, 3)
)


def noisy_draws(n_draws, n_items, n_clusters, noise, seed):
    rng = np.random.default_rng(seed)
    truth, shape = rng.integers(n_clusters, size=n_items), (n_draws, n_items)
    draws = np.where(rng.random(shape) < noise, rng.integers(n_clusters + 1, size=shape), truth)
    return truth, np.array([rng.permutation(n_clusters + 1)[drawn] for drawn in draws])


def variation_of_information(a, b):
    entropies = sum(entropy(np.unique(x, return_counts=True)[1]) for x in (a, b))
    return (entropies - 2 * mutual_info_score(a, b)) / np.log(2)


def disputed_pairs(a, b):
    return np.mean([(a[i] == a[j]) != (b[i] == b[j]) for i, j in combinations(range(len(a)), 2)])


@pytest.mark.parametrize(
    ("loss", "oracle"), [("vi", variation_of_information), ("binder", disputed_pairs)]
)
def test_the_expected_loss_matches_its_definition(loss, oracle):
    truth, draws = noisy_draws(7, 30, 3, 0.3, seed=1)
    expected = np.mean([oracle(truth, drawn) for drawn in draws])
    assert expected_loss(draws, truth, loss) == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["vi", "binder"])
@pytest.mark.parametrize("seed", range(6))
def test_the_estimate_is_the_best_of_all_partitions(loss, seed):
    _, draws = noisy_draws(12, 6, 3, 0.4, seed)
    least = min(expected_loss(draws, labels, loss) for labels in partitions(6))
    assert expected_loss(draws, point_estimate(draws, loss), loss) == pytest.approx(least)


def test_the_estimate_sees_through_noise_with_more_than_256_clusters():
    truth, draws = noisy_draws(30, 3000, 300, 0.1, seed=2)
    assert adjusted_rand_index(point_estimate(draws), truth) == 1


def test_clusters_that_most_draws_join_are_merged():
    halves = np.repeat([0, 1, 2], 40)
    draws = np.array([halves // 2, halves // 2, halves, halves // 2, halves // 2])
    assert (point_estimate(draws, starts=1) == halves // 2).all()


@pytest.mark.parametrize("loss", ["vi", "binder"])
@pytest.mark.parametrize("n_items", [40, 700])
def test_both_backends_find_the_same_estimate(loss, n_items):
    _, draws = noisy_draws(15, n_items, 5, 0.55, seed=3)
    found = [point_estimate(draws, loss, starts=1, backend=name) for name in ("compiled", "python")]
    assert (found[0] == found[1]).all()


@given(small_draws, st.sampled_from(["vi", "binder"]))
def test_no_draw_beats_the_estimate(draws, loss):
    estimate = point_estimate(draws, loss, starts=len(draws))
    best_draw = min(expected_loss(draws, drawn, loss) for drawn in draws)
    assert expected_loss(draws, estimate, loss) <= best_draw + 1e-6
    assert (np.diff(np.bincount(estimate)) <= 0).all()


@given(small_draws)
def test_similarity_is_the_share_of_draws_together(draws):
    assert np.allclose(similarity_matrix(draws), (draws[:, :, None] == draws[:, None]).mean(axis=0))


def test_bad_draws_are_refused():
    with pytest.raises(InputError, match="whole numbers"):
        point_estimate(np.zeros((3, 4)))
    with pytest.raises(InputError, match="choose some"):
        similarity_matrix(np.zeros((1, 30_000), dtype=int))


@given(small_draws)
def test_the_rand_index_matches_scikit_learn(draws):
    a, b = draws[0], draws[-1]
    assert adjusted_rand_index(a, b.astype(str)) == pytest.approx(adjusted_rand_score(a, b))


def test_the_rand_index_of_many_items_does_not_overflow():
    a, b = np.arange(400_000) // 200_000, np.arange(400_000) // 150_000
    assert adjusted_rand_index(a, b) == pytest.approx(adjusted_rand_score(a, b))
    with pytest.raises(InputError, match="equally long"):
        adjusted_rand_index([1, 2], [1])


def test_numbering_and_second_choices():
    assert renumbered(np.array([7, 2, 2, 5, 5, 0])).tolist() == [2, 0, 0, 1, 1, 3]
    probabilities = np.array([[0.5, 0.2, 0.3], [0, 1, 0], [np.nan] * 3])
    assert runners_up(np.array([0, 1, -1]), probabilities).tolist() == [2, -1, -1]


def test_relabelling_undoes_known_permutations_with_varying_k():
    rng = np.random.default_rng(4)
    centres = 1 + 30 * np.eye(5)[rng.integers(4, size=60)]
    aligned = [rng.gamma(centres[:, : 4 + (draw % 3 == 1)]) for draw in range(25)]
    aligned = [q / q.sum(axis=1, keepdims=True) for q in aligned]
    shuffles = [np.arange(4)] + [rng.permutation(q.shape[1]) for q in aligned[1:]]
    found = relabel(lambda draw: aligned[draw][:, shuffles[draw]], len(aligned))
    assert found.converged
    assert [own.tolist() for own in found.columns] == [own.tolist() for own in shuffles]
    padded = [np.pad(q, ((0, 0), (0, 5 - q.shape[1]))) for q in aligned]
    assert np.allclose(found.probabilities, np.mean(padded, axis=0))


def pooling_arguments(n_items):
    rng = np.random.default_rng(5)
    mixtures = 20 * rng.standard_normal((5, n_items)), rng.random(5), np.array([0, 2, 5])
    links = np.array([0, 1, 1, 2, 3, 4]), np.array([0, 1, 2, 2, 0, 0]), rng.random(6)
    return [*mixtures, *links, np.ones((3, n_items))]


@pytest.mark.parametrize("n_items", [1, 64, 131])
def test_both_backends_pool_alike(n_items):
    ours, theirs = pooling_arguments(n_items), pooling_arguments(n_items)
    assert np.allclose(pooling.add_memberships(*ours), reference_pooling.add_memberships(*theirs))
    assert np.allclose(ours[-1], theirs[-1], rtol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_the_kernels_refuse_spoiled_arguments_or_run():
    draws, offsets = np.array([[0, 1, 1], [0, 0, 2]], dtype=np.uint8), np.array([0, 2, 5])
    table = [draws, offsets, np.array([0, 0, 1], dtype=np.int32), 2]
    calls = {
        compiled.count_overlaps: table,
        compiled.move_items: [*table, np.arange(4, dtype=np.uint32), 3, 0],
        compiled.joint_gains: [compiled.count_overlaps(*table), np.arange(4) ** 2],
        pooling.add_memberships: pooling_arguments(9),
    }
    for kernel, arguments in calls.items():
        kernel(*arguments)
        n_refused = 0
        for place, argument in enumerate(arguments):
            wide = (
                argument.astype(np.int64)
                if np.ndim(argument) and argument.dtype.kind == "u"
                else argument
            )
            for bad in spoiled(wide):
                if wide is not argument and bad is not None:
                    bad = bad.astype(argument.dtype)
                n_refused += 1
                with contextlib.suppress(*REFUSALS):
                    kernel(*arguments[:place], bad, *arguments[place + 1 :])
                    n_refused -= 1
        assert n_refused > 5 * len(arguments)
