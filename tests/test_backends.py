"""The reference follows the compiled chain draw for draw."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpmix
from dpmix.cli import main
from dpmix.distributions import HalfCauchy, InverseGamma, Uniform

SAMPLERS = ["gibbs", "fu", "neal"]
MODELS = [
    dpmix.TimeCourseMixture(),
    dpmix.TimeCourseMixture(curves="brownian-drift", alpha=3.0, alpha_update="metropolis"),
    dpmix.TimeCourseMixture(curves="independent", alpha=2.0, time_sd=0, item_sd=0.1),
    dpmix.TimeCourseMixture(
        item_sd=Uniform(), time_sd=HalfCauchy(0.1), residual_sd=InverseGamma(2, 0.1)
    ),
]


def assert_same_draws(model, values, **how):
    compiled, python = (
        model.fit(values, chains=1, backend=backend, **how).run
        for backend in ("compiled", "python")
    )
    np.testing.assert_array_equal(compiled.draws.labels, python.draws.labels)
    np.testing.assert_allclose(compiled.draws.means, python.draws.means, atol=1e-6)
    np.testing.assert_allclose(compiled.draws.sds, python.draws.sds, rtol=1e-7)
    for name in compiled.trace:
        np.testing.assert_allclose(compiled.trace[name], python.trace[name], rtol=1e-8, atol=1e-7)
    assert compiled.acceptance == python.acceptance
    return compiled


@pytest.mark.parametrize("sampler", SAMPLERS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    model=st.sampled_from(MODELS),
    n_times=st.sampled_from([1, 3, 9]),
    n_replicates=st.integers(1, 3),
    missing=st.sampled_from([0, 0.08]),
    centred=st.booleans(),
)
def test_any_design(sampler, seed, model, n_times, n_replicates, missing, centred):
    values = dpmix.simulate(
        16, 3, times=range(n_times), n_replicates=n_replicates, seed=seed
    ).values
    if centred and n_times > 1:
        values -= values.mean(axis=(1, 2), keepdims=True)
    values[np.random.default_rng(seed).random(values.shape) < missing] = np.nan
    assert_same_draws(model, values, seed=seed, sweeps=40, sampler=sampler, start="singletons")


@pytest.mark.parametrize("missing", [0, 0.01])
def test_many_blocks_with_a_search_and_every_kind_of_move(missing):
    values = dpmix.simulate(500, 12, times=range(5), curves=0.12, missing=missing, seed=1).values
    run = assert_same_draws(dpmix.TimeCourseMixture(alpha=8.0), values, seed=1, sweeps=140)
    assert all(run.acceptance[move] > 0 for move in ("reassignment", "split", "merge"))


@pytest.mark.parametrize("missing", [0, 0.1])
def test_long_curves_do_not_overflow_the_determinant(missing):
    values = dpmix.simulate(
        8, 2, times=range(300), curves=100, sds=0.01, missing=missing, seed=1
    ).values
    run = assert_same_draws(dpmix.TimeCourseMixture(), values, seed=1, sweeps=12, start="one")
    assert np.isfinite(run.trace["loglik"]).all()


def test_every_cpu_path_draws_the_same_chain():
    script = """
import dpmix
for missing in 0, 0.02:
    chain = dpmix.TimeCourseMixture().stepper(
        dpmix.simulate(700, 9, curves=0.2, missing=missing, seed=1).values, seed=1)
    chain.advance(60)
    print(chain.labels.tolist(), round(chain.loglik, 4))
"""
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"DPMIX_CPU": path}
        )
        for path in ("baseline", "avx2", "avx512")
    }
    assert len(printed) == 1


def test_the_compare_command_tells_agreement_from_a_fault(tmp_path, capsys, monkeypatch):
    table = str(tmp_path / "table.tsv")
    main(["simulate", "--out", table, "--seed", "1", "--items", "30"])
    assert main(["compare", table, "--sweeps", "12"]) == 0
    assert "Labels that differ: 0 of 360" in capsys.readouterr().out
    monkeypatch.setattr("dpmix.reference.sweep.CHANGE_PERIOD", 5)
    assert main(["compare", table, "--sweeps", "12"]) == 1
    assert "DISAGREE" in capsys.readouterr().out
