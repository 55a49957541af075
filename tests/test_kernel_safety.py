"""Whatever Python hands to the sampler's kernels, they refuse it or run: they never crash."""

import contextlib
import gc
import sys
import tracemalloc
from dataclasses import fields, replace

import numpy as np
import pytest

import dpmix
from dpmix._kernels.sampler import Sampler
from dpmix._kernels.scoring import Scorer, log_density
from dpmix._kernels.stepper import Stepper
from dpmix.timecourse.data import as_values
from dpmix.timecourse.posterior import standardise

MODEL = dpmix.TimeCourseMixture()
REFUSALS = (ValueError, TypeError, OverflowError, AttributeError, IndexError, MemoryError)
pytestmark = pytest.mark.filterwarnings("ignore")


def spoiled(value):
    yield None
    if isinstance(value, np.ndarray) and value.size:
        frozen = value.copy()
        frozen.flags.writeable = False
        yield from (value[:0], value[:-1], value[..., :-1], value.T, value[::-1], value.ravel())
        yield from (frozen, value.astype(np.float32), value.astype(object), -value - 1, value * 0)
        yield from (value * 10**6, np.full(value.shape, np.nan), np.full(value.shape, np.inf))
        yield np.full(value.shape, 1e308)
    elif isinstance(value, int | float):
        yield from (0, -1, 2**31 + 5, 2**70, 1e-320, np.nan, np.inf)


def spoiled_copies(record):
    for field in fields(record):
        for value in spoiled(getattr(record, field.name)):
            yield replace(record, **{field.name: value})


def chain_parts(missing, name):
    values = dpmix.simulate(30, 3, times=range(4), missing=missing, seed=0).values
    _, moments, prior = MODEL.prepare(values)
    state = MODEL.fit(values, seed=1, sweeps=8, chains=1).run.states[0]
    return standardise(moments, False, prior, name, warmup=12).target, state


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("name", ["gibbs", "fu", "neal"])
def test_spoiled_targets_and_states(name, missing):
    target, state = chain_parts(missing, name)
    targets = [replace(target, features=f) for f in spoiled_copies(target.features)]
    pairs = [(t, state) for t in (*targets, *spoiled_copies(target))]
    pairs += [(target, s) for s in spoiled_copies(state)]
    n_ran = 0
    for pair in pairs:
        with contextlib.suppress(*REFUSALS):
            sampler = Sampler(*pair)
            sampler.advance(14)
            assert sampler.sizes.tolist() == np.bincount(sampler.labels).tolist()
            n_ran += 1
    assert 0 < n_ran < len(pairs)


def test_spoiled_arguments():
    target, state = chain_parts(0.05, "gibbs")
    stepper = MODEL.stepper(np.arange(24.0).reshape(3, 4, 2), seed=1)
    calls = [
        (log_density, [Scorer(target.features), state.means, np.exp(state.log_sds), 0, 30]),
        (
            lambda *a: Stepper(*a, as_values).advance(),
            [Sampler(target, state), np.arange(30), np.zeros(4), 1.0, 0.0, 4],
        ),
        (Sampler(target, state).advance, [3, np.zeros((3, 3))]),
        (stepper.score, [np.ones((2, 4, 2))]),
    ]
    for call, arguments in calls:
        n_refused = 0
        for place, argument in enumerate(arguments):
            for value in spoiled(argument):
                try:
                    call(*arguments[:place], value, *arguments[place + 1 :])
                except REFUSALS:
                    n_refused += 1
        assert n_refused > 0


def test_a_thousand_fits_leak_nothing():
    values = dpmix.simulate(12, 2, times=range(3), missing=0.05, seed=0).values

    def held_after(n_fits):
        for seed in range(n_fits):
            MODEL.fit(values, seed=seed, sweeps=4, chains=1, start="one")
        gc.collect()
        sys._clear_type_cache()  # it holds a few thousand attribute names
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = held_after(50)
        assert held_after(1000) - before < 16 * 1000  # less than the smallest object, each
    finally:
        tracemalloc.stop()
