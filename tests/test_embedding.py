import gc
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from dense_oracle import item_density

import dpmix
from dpmix.timecourse.likelihood import Items

MODEL = dpmix.TimeCourseMixture()
TRUTH = dpmix.simulate(60, 3, curves=0.3, missing=0.03, seed=1)


def test_a_stepper_is_the_first_chain_of_a_fit():
    values = TRUTH.values.copy()
    values[5] = np.nan
    run = MODEL.fit(values, seed=4, sweeps=90, warmup=50, chains=1).run
    stepper = MODEL.stepper(values, seed=4, warmup=50)
    labels = stepper.labels
    for _ in range(3):
        stepper.advance(30)
    last = run.draws.draw(len(run.draws) - 1)
    np.testing.assert_array_equal(labels, np.insert(last.labels.astype(int), 5, -1))
    np.testing.assert_array_equal(stepper.sizes, last.sizes)
    np.testing.assert_allclose(stepper.means, last.means, atol=1e-12)
    np.testing.assert_allclose(stepper.sds, last.sds)
    assert (stepper.sweep, stepper.alpha) == (90, last.alpha)
    assert stepper.loglik == run.trace["loglik"][0, -1]


def test_scores_are_dense_densities():
    stepper, new = MODEL.stepper(TRUTH.data, seed=1), dpmix.simulate(6, missing=0.4, seed=2).values
    dense = [
        [item_density(item, *pair) for pair in zip(stepper.means, stepper.sds, strict=True)]
        for item in new
    ]
    np.testing.assert_allclose(stepper.score(new), dense, rtol=1e-11)
    for bad in new[:, :3], new + np.inf:
        with pytest.raises(dpmix.InputError):
            stepper.score(bad)


def test_scoring_takes_values_as_fit_does():
    flat = TRUTH.values[:, :, 0]
    stepper, hidden = MODEL.stepper(flat, seed=1), np.eye(*flat.shape, dtype=bool)
    expected = stepper.score(np.where(hidden, np.nan, flat)[:, :, None])
    masked = np.ma.masked_array(flat, hidden)
    np.testing.assert_array_equal(stepper.score(masked), expected)
    np.testing.assert_allclose(Items(masked).log_density(stepper.means, stepper.sds).T, expected)
    for bad in flat + 1j, flat.astype(str), flat[:0], [[1.0], [1.0, 2.0]], flat * 1e200:
        with pytest.raises(dpmix.InputError):
            stepper.score(bad)


def test_views_are_read_only_and_outlive_growth_and_the_stepper():
    values = dpmix.simulate(200, 60, times=range(6), curves=3, sds=0.05, seed=0).values
    stepper = MODEL.stepper(values, seed=1, start="one")
    means = stepper.means
    with pytest.raises(ValueError, match="WRITEABLE"):
        stepper.labels.flags.writeable = True
    stepper.advance(600)
    assert stepper.n_components > 40
    del stepper
    gc.collect()
    assert np.isfinite(means).all()


def test_a_step_allocates_nothing():
    stepper = MODEL.stepper(TRUTH.data, seed=1)
    stepper.advance(300)
    tracemalloc.start()
    stepper.advance(200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == 0


def test_several_chains_run_at_once():
    def finish(seed):
        stepper = MODEL.stepper(TRUTH.data, seed=seed)
        stepper.advance(1500)
        return stepper.loglik

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(finish, range(4))) == list(map(finish, range(4)))


def test_one_chain_refuses_a_second_thread():
    stepper = MODEL.stepper(TRUTH.data, seed=1)

    def step(_):
        try:
            stepper.advance(100)
        except RuntimeError:
            return 0
        return 100

    with ThreadPoolExecutor(4) as pool:
        n_sweeps = sum(pool.map(step, range(100)))
    alone = MODEL.stepper(TRUTH.data, seed=1)
    alone.advance(n_sweeps)
    assert (stepper.sweep, stepper.loglik) == (n_sweeps, alone.loglik)


def test_the_examples_build_and_run(tmp_path, monkeypatch):
    shutil.copytree(
        Path(__file__).parents[1] / "examples" / "embedding", tmp_path, dirs_exist_ok=True
    )
    subprocess.run(
        [sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=tmp_path, check=True
    )
    monkeypatch.syspath_prepend(tmp_path)
    import with_c
    import with_cython

    embedded, plain = (MODEL.stepper(TRUTH.data, seed=1) for _ in range(2))
    count = 0
    for _ in range(40):
        plain.advance()
        count += plain.labels[0] == plain.labels[1]
    assert with_cython.together(embedded, 0, 1, 40) == count / 40
    plain.advance(10)
    assert with_c.best_fit(embedded, TRUTH.values[7], 10) == plain.score(TRUTH.values[7:8]).max()
    assert embedded.loglik == plain.loglik
    with pytest.raises(TypeError, match="Stepper"):
        with_cython.together(MODEL, 0, 1, 1)
