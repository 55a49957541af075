from collections import Counter

import numpy as np
import pytest
from dense_oracle import partitions
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dpmix import InputError
from dpmix.process import (
    DirichletProcess,
    expected_clusters,
    log_partition_probability,
    polya_urn,
    stick_breaking,
)


@given(n_items=st.integers(1, 6), alpha=st.floats(1e-3, 1e12))
def test_partition_probabilities_sum_to_one_with_the_expected_count(n_items, alpha):
    every = partitions(n_items)
    probabilities = np.exp([log_partition_probability(labels, alpha) for labels in every])
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities @ (np.max(every, axis=1) + 1) == pytest.approx(
        expected_clusters(n_items, alpha)
    )


def test_a_partition_by_hand():
    assert np.exp(log_partition_probability(["a", "a", "b"], 2)) == pytest.approx(1 / 3 * 2 / 4)


def test_the_urn_draws_partitions_with_their_probabilities():
    rng = np.random.default_rng(0)
    counts = Counter(tuple(polya_urn(4, 1.5, rng)) for _ in range(6000))
    expected = [6000 * np.exp(log_partition_probability(p, 1.5)) for p in partitions(4)]
    assert stats.chisquare([counts[p] for p in partitions(4)], expected).pvalue > 0.001


def test_each_break_takes_a_beta_share_of_what_is_left():
    rng = np.random.default_rng(0)
    sticks = [stick_breaking(3.0, rng) for _ in range(1500)]
    assert all(1 - 1e-10 <= weights.sum() <= 1 + 1e-12 for weights in sticks)
    for k in 0, 4:
        shares = [weights[k] / weights[k:].sum() for weights in sticks]
        assert stats.kstest(shares, stats.beta(1, 3).cdf).pvalue > 0.001


def test_the_posterior_gives_a_set_its_beta_distribution():
    prior = DirichletProcess(2.0, lambda rng, size: rng.normal(size=size))
    posterior, rng = prior.posterior([0.5, 1.2, 3.0, -1.0]), np.random.default_rng(0)
    measures = [posterior.draw_measure(rng) for _ in range(1000)]
    positive = [weights[atoms > 0].sum() for atoms, weights in measures]
    assert stats.kstest(positive, stats.beta(1 + 3, 1 + 1).cdf).pvalue > 0.001


def test_values_repeat_as_often_as_expected():
    process = DirichletProcess(5.0, lambda rng, size: rng.normal(size=(size, 2)))
    counts = [len(np.unique(process.draw_values(200, seed), axis=0)) for seed in range(300)]
    assert stats.ttest_1samp(counts, expected_clusters(200, 5.0)).pvalue > 0.001


@pytest.mark.parametrize("alpha", [0, -1, np.nan, np.inf, "1"])
def test_alpha_must_be_positive(alpha):
    with pytest.raises(InputError, match="alpha"):
        polya_urn(3, alpha)


def test_bad_seeds_and_labels_are_refused():
    for seed in -1, "one":
        with pytest.raises(InputError, match="seed"):
            polya_urn(5, 1.0, seed)
    for labels in [None, 1], [[0, 1]], 3:
        with pytest.raises(InputError, match="labels"):
            log_partition_probability(labels, 1.0)
