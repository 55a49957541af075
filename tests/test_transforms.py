import numpy as np
import pandas as pd
import pytest

from dpmix import InputError, TimeCourseMixture, adjusted_rand_index, read_table

RNG = np.random.default_rng(0)
LABELS = np.arange(1200) % 4
CURVES = np.array([[0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 2, 1], [0, -1, -2, -1]])
RESPONSE = CURVES[LABELS][:, :, None] + RNG.normal(0, 0.15, (1200, 4, 3))
LEVELS = RNG.normal(0, 2, (1200, 1, 1))
DEPTHS = np.exp(RNG.normal(0, 0.5, (4, 3)))
COUNTS = RNG.poisson(DEPTHS * 2 ** (9 + LEVELS + RESPONSE))
COUNTS[0] = 0


def table(values):
    names = [f"{time}h_rep{r}" for time in (0, 1, 2, 4) for r in (1, 2, 3)]
    return pd.DataFrame(values.reshape(len(values), 12), columns=names).rename(index="g{}".format)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (COUNTS, "counts"),
        (COUNTS / 37.1, "abundances"),
        (2 ** (LEVELS + RESPONSE) / 100, "abundances"),
        (2 ** (25 + LEVELS + RESPONSE), "intensities"),
        (8 + LEVELS + RESPONSE, "log-abundances"),
        (2 + LEVELS + RESPONSE, "log-abundances"),
        (RESPONSE, "log-ratios"),
        (2**RESPONSE, "ratios"),
    ],
)
def test_clusters_follow_the_response(values, kind):
    data = read_table(table(values))
    assert data.transform.kind == kind
    labels = TimeCourseMixture().fit_em(data, n_components=3, seed=1).labels
    assert adjusted_rand_index(np.maximum(LABELS, 1)[data.used], labels[data.used]) > 0.9


def test_size_factors_are_the_depths_and_low_rows_stay():
    data = read_table(table(COUNTS))
    assert np.log(data.transform.size_factors / DEPTHS).std() < 0.04
    assert len(data.ids) == 1200 and "too low" in data.reasons[0]


def test_overrides():
    values = 8 + LEVELS + RESPONSE
    np.testing.assert_array_equal(read_table(table(values), transform="none").values, values)
    scores = read_table(table(values), transform="zscore").values
    np.testing.assert_allclose(scores.std(axis=(1, 2)), 1)
    series = read_table(table(values), transform="centre-replicates").values
    np.testing.assert_allclose(series, values - values.mean(axis=1, keepdims=True), atol=1e-12)
    with pytest.raises(InputError, match="negative"):
        read_table(table(RESPONSE), transform="counts")


def test_new_items_get_the_remembered_transform():
    data, rising = read_table(table(COUNTS)), np.flatnonzero(LABELS == 2)
    new = read_table(table(COUNTS).iloc[rising, ::-1], like=data)
    np.testing.assert_allclose(new.values, data.values[rising])
    deeper = read_table(table(COUNTS * np.array([1, 2, 8, 1])[:, None]), like=data)
    assert np.median(np.abs(deeper.values - data.values)) < 0.05

    result = TimeCourseMixture().fit_em(data, n_components=3, seed=1)
    assert (result.predict(table(COUNTS).iloc[rising]) == result.labels[rising]).all()
    with pytest.raises(InputError, match="like="):
        result.predict(read_table(table(COUNTS).iloc[rising]))


def test_replicate_series_with_their_own_levels_are_centred_each():
    rng = np.random.default_rng(1)
    plain = np.where(rng.random(RESPONSE.shape) < 0.1, np.nan, 20 + LEVELS + RESPONSE)
    offset = table(plain + rng.normal(0, 0.7, (1200, 1, 3)))
    data = read_table(offset)
    assert data.transform.centring == "centre-replicates" and "another level" in data.notes[-1]
    np.testing.assert_allclose(
        data.values, plain - np.nanmean(plain, axis=1, keepdims=True), atol=1e-12
    )
    np.testing.assert_array_equal(read_table(offset.iloc[:, ::-1]).values, data.values)
    unlabelled = offset.rename(columns=lambda name: name.split("_")[0])
    for other in (table(plain), table(COUNTS), unlabelled):
        assert read_table(other).transform.centring == "centre"
    assert read_table(offset, transform="centre").transform.centring == "centre"
