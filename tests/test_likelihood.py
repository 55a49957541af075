import csv

import numpy as np
import pytest
from dense_oracle import FLAT_LEVEL, item_density
from hypothesis import given
from hypothesis import strategies as st

from dpmix import InputError
from dpmix.timecourse.likelihood import Items


def random_case(seed, n_items, n_times, n_replicates, missing):
    rng = np.random.default_rng(seed)
    values = rng.normal(1, 1, (n_items, n_times, n_replicates))
    lost = rng.random(values.shape) < missing * (rng.random((n_items, 1, 1)) < 0.7)
    lost[:, 0, 0] = False
    sds = rng.uniform(0.1, 1, (11, 3))
    sds[0, 0] = sds[1, 1] = 0
    return np.where(lost, np.nan, values), rng.normal(1, 1, (11, n_times)), sds


cases = st.builds(
    random_case,
    st.integers(0, 1000),
    st.integers(1, 9),
    st.integers(1, 20),
    st.integers(1, 5),
    st.sampled_from([0, 0.1, 0.6]),
)


@pytest.mark.parametrize("backend", ["compiled", "python"])
@given(case=cases)
def test_matches_the_dense_density(backend, case):
    values, means, sds = case
    dense = [
        [item_density(item, *pair) for item in values] for pair in zip(means, sds, strict=True)
    ]
    found = Items(values, backend=backend).log_density(means, sds)
    np.testing.assert_allclose(found, dense, rtol=0, atol=1e-9)


@given(case=cases)
def test_a_centred_item_has_a_flat_level(case):
    values, means, sds = case
    wide = np.array([FLAT_LEVEL**0.5, *sds[2, 1:]])
    dense = [item_density(item, means[2], wide) for item in values]
    found = Items(values, centred=True).log_density(means[2], sds[2])[0]
    np.testing.assert_allclose(found - 0.5 * np.log(2 * np.pi * FLAT_LEVEL), dense, atol=1e-3)


def test_any_range_is_a_slice_of_the_whole():
    values, means, sds = random_case(0, 900, 5, 3, missing=0.05)
    items = Items(values)
    whole = Items(values, backend="python").log_density(means, sds)
    for start, stop in (0, 900), (3, 4), (220, 700), (899, 2000), (5, 5):
        found = items.log_density(means, sds, start, stop)
        np.testing.assert_allclose(found, whole[:, start:stop], rtol=0, atol=1e-9)


def test_a_large_offset_costs_no_precision():
    values, means, sds = random_case(1, 20, 6, 3, missing=0.1)
    values, means = np.round(values * 64) / 64, np.round(means * 64) / 64
    shifted = Items(values + 2.0**30).log_density(means + 2.0**30, sds)
    np.testing.assert_allclose(shifted, Items(values).log_density(means, sds), rtol=1e-5)


def test_matches_the_r_package_direct(public_data, backend):
    with open(public_data / "notch" / "expression.tsv") as table:
        genes = {row[0]: row[2:] for row in csv.reader(table, delimiter="\t")}
    with open(public_data / "notch" / "loglik.tsv") as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]
    assert len(rows) == 12
    for gene, *sds, expected in rows:
        items = Items(np.array(genes[gene], dtype=float).reshape(1, 18, 4), backend=backend)
        found = items.log_density(0.5 * np.sin(np.arange(1, 19) / 3), np.array(sds, dtype=float))
        assert found.item() == pytest.approx(float(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("mean", "sds"), [([0, 0], [1, 1, 1]), ([0, 0, np.nan], [1, 1, 1]), ([0, 0, 0], [1, 1, 0])]
)
def test_bad_components_are_refused(mean, sds):
    with pytest.raises(InputError):
        Items(np.zeros((2, 3, 2))).log_density(mean, sds)
