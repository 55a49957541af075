import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpmix import InputError
from dpmix.diagnostics import ess, rhat


def autoregressive(correlation, shape, seed):
    noise = np.random.default_rng(seed).standard_normal(shape)
    for step in range(1, shape[1]):
        noise[:, step] += correlation * noise[:, step - 1]
    return noise


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("correlation", [-0.7, 0, 0.6, 0.99])
@pytest.mark.parametrize("shape", [(2, 4), (2, 9), (3, 12), (4, 101), (3, 2000)])
@pytest.mark.parametrize("form", [np.asarray, np.round, np.exp])
def test_both_match_arviz(correlation, shape, form):
    arviz = pytest.importorskip("arviz")
    draws = form(autoregressive(correlation, shape, seed=shape[1]) * 3)
    assert rhat(draws) == pytest.approx(arviz.rhat(draws), rel=1e-9)
    assert ess(draws) == pytest.approx(arviz.ess(draws), rel=1e-9)


def test_ess_of_an_autoregressive_chain_is_near_its_theory():
    assert ess(autoregressive(0.5, (4, 5000), 1)) == pytest.approx(20_000 / 3, rel=0.1)


def test_traces_that_stand_still():
    assert (rhat(np.full((4, 50), 6)), ess(np.full((4, 50), 6))) == (1, 200)
    apart = np.repeat([[5], [6]], 500, axis=1)
    assert rhat(apart) == math.inf
    assert ess(apart) < 5


def test_one_drifting_chain_is_caught():
    assert rhat(np.arange(100.0)) > 1.5


def test_too_few_draws_give_nan_and_a_wrong_shape_is_refused():
    assert math.isnan(rhat(np.zeros((4, 3)))) and math.isnan(ess(np.zeros((4, 0))))
    with pytest.raises(InputError, match="chain, draw"):
        ess(np.zeros((2, 5, 5)))


@given(st.integers(0, 1000))
def test_ess_ignores_a_monotone_change_of_scale(seed):
    draws = autoregressive(0.4, (2, 60), seed)
    assert ess(np.exp(draws)) == ess(draws)
