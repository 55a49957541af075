import _thread
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from dense_oracle import item_density

import dpmix
from dpmix.labels import adjusted_rand_index
from dpmix.timecourse import sampling, starts, stopping
from dpmix.timecourse.chains import Runner
from dpmix.timecourse.simulation import THESIS_MINUTES

MODEL = dpmix.TimeCourseMixture()
TRUTH = dpmix.simulate(80, 4, curves=0.25, seed=3)


def assert_same_run(a, b):
    assert (a.run.sweeps, a.run.stop) == (b.run.sweeps, b.run.stop)
    for name in a.trace:
        np.testing.assert_array_equal(a.trace[name], b.trace[name])
    for name in "labels", "means", "sds":
        np.testing.assert_array_equal(getattr(a.run.draws, name), getattr(b.run.draws, name))


@pytest.mark.parametrize("sampler", ["gibbs", "fu", "neal"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_each_sampler_recovers_clear_clusters(sampler, missing):
    truth = dpmix.simulate(missing=missing, seed=1)
    result = MODEL.fit(truth.values, times=truth.times, seed=1, sweeps=400, sampler=sampler)
    assert adjusted_rand_index(result.labels, truth.labels) > 0.97
    assert result.trace["loglik"].shape == (4, 300)


def test_the_traced_likelihood_is_that_of_the_draw():
    values = 50 * dpmix.simulate(12, 2, times=range(4), missing=0.05, seed=1).values
    run = MODEL.fit(values, seed=1, sweeps=20, chains=1).run
    last = run.draws.draw(len(run.draws) - 1)
    dense = sum(map(item_density, values, last.means[last.labels], last.sds[last.labels]))
    assert run.trace["loglik"][0, -1] == pytest.approx(dense, abs=1e-8)


def test_opposite_starts_settle_together_on_notch(public_data):
    values = np.loadtxt(
        public_data / "notch" / "expression.tsv", skiprows=1, usecols=range(2, 74), delimiter="\t"
    )
    counts = [
        MODEL.fit(values.reshape(163, 18, 4), THESIS_MINUTES, seed=1, sweeps=10_000, start=start)
        .trace["n_components"]
        .mean()
        for start in ("one", "singletons")
    ]
    assert abs(counts[0] - counts[1]) < 0.5


@pytest.mark.parametrize("start", ["samples", "one"])
def test_splits_part_two_large_clusters_that_overlap(start):
    truth = dpmix.simulate(1000, 6, curves=0.3, sds=(0.1, 0.15, 0.3), seed=2)
    trace = MODEL.fit(truth.data, seed=1, sweeps=4000, start=start).trace
    assert np.mean(trace["n_components"] >= 6) > 0.9


def test_the_number_of_components_has_no_cap():
    values = dpmix.simulate(600, 300, times=range(8), curves=3, sds=0.05, seed=0).values
    model = dpmix.TimeCourseMixture(item_sd=0.05, time_sd=0.05, residual_sd=0.05)
    run = model.fit(values, seed=1, sweeps=1200, chains=1, start="one").run
    assert run.trace["n_components"][0, -1] == pytest.approx(300, abs=3)
    assert run.draws.labels.dtype == np.uint16


@pytest.mark.parametrize("chains", [1, 3])
def test_threads_change_nothing(chains):
    values = dpmix.simulate(9000, 8, curves=0.2, missing=0.005, seed=0).values
    one, many = (MODEL.fit(values, seed=1, sweeps=20, chains=chains, threads=n) for n in (1, 6))
    assert_same_run(one, many)


def test_a_missing_seed_is_drawn_and_recorded():
    first = MODEL.fit(TRUTH.data, sweeps=20)
    assert_same_run(first, MODEL.fit(TRUTH.data, sweeps=20, seed=first.run.settings.seed))
    assert not np.array_equal(
        first.trace["loglik"], MODEL.fit(TRUTH.data, sweeps=20).trace["loglik"]
    )


def test_steps_adapt_in_warm_up_only():
    short, long = (MODEL.fit(TRUTH.data, seed=1, sweeps=n, warmup=300).run for n in (301, 1500))
    np.testing.assert_array_equal(short.states[0].log_steps, long.states[0].log_steps)
    assert long.acceptance["residual_sd"] == pytest.approx(0.44, abs=0.08)


def test_a_run_stops_when_it_is_good_or_at_its_limit():
    good = MODEL.fit(TRUTH.data, seed=1).run
    assert good.stop == "converged"
    assert stopping.has_converged(good.trace)
    cut_short = MODEL.fit(TRUTH.data, seed=1, max_sweeps=60).run
    assert (cut_short.stop, cut_short.sweeps) == ("limit", 60)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_saved_run_continues_as_if_it_had_never_stopped(missing, tmp_path):
    data = dpmix.simulate(80, 4, curves=0.25, missing=missing, seed=3).data
    MODEL.fit(data, seed=1, sweeps=333, warmup=100).save(tmp_path / "part")
    whole = MODEL.fit(data, seed=1, sweeps=1500, warmup=100)
    assert_same_run(dpmix.resume(tmp_path / "part", 1500 - 333), whole)


def interrupt_at(monkeypatch, sweep):
    advance = Runner.advance

    def interrupted(self, end, thin, state):
        if state.sweep >= sweep:
            raise KeyboardInterrupt
        return advance(self, end, thin, state)

    monkeypatch.setattr(sampling, "STRETCH_SECONDS", 0.02)
    monkeypatch.setattr(Runner, "advance", interrupted)


def test_ctrl_c_keeps_the_draws_so_far(monkeypatch):
    whole = MODEL.fit(TRUTH.data, seed=1)
    with monkeypatch.context() as patch:
        interrupt_at(patch, whole.run.settings.warmup + 1)
        part = MODEL.fit(TRUTH.data, seed=1)
    assert part.run.stop == "interrupted"
    assert len(part.labels) == 80
    assert_same_run(dpmix.resume(part), whole)


def test_ctrl_c_in_warm_up_leaves_a_checkpoint(monkeypatch, tmp_path):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 400)
        MODEL.fit(TRUTH.data, seed=1, checkpoint=tmp_path / "checkpoint")
    assert_same_run(dpmix.resume(tmp_path / "checkpoint"), MODEL.fit(TRUTH.data, seed=1))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_real_interrupt_ends_an_endless_run(threads):
    threading.Timer(1.0, _thread.interrupt_main).start()
    result = MODEL.fit(TRUTH.data, seed=1, sweeps=2_000_000, warmup=0, start="one", threads=threads)
    assert result.run.stop == "interrupted"


@pytest.mark.parametrize("threads", [1, 2])
def test_a_real_interrupt_ends_an_endless_search_for_a_start(monkeypatch, threads):
    monkeypatch.setattr(starts, "SAMPLE_SWEEPS", 10**12)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        MODEL.fit(TRUTH.data, seed=1, start="samples", threads=threads)


def test_a_killed_run_continues_to_the_same_result(tmp_path):
    script = f"""
import os, dpmix
from dpmix import storage
from dpmix.timecourse import sampling
sampling.CHECKPOINT_SECONDS, sampling.STRETCH_SECONDS, save = 0, 0.02, storage.save
def save_and_die(run, path):
    save(run, path)
    if run.sweeps > 1000:
        os._exit(9)
storage.save = save_and_die
data = dpmix.simulate(80, 4, curves=0.25, seed=3).data
dpmix.TimeCourseMixture().fit(data, seed=1, sweeps=3000, checkpoint={str(tmp_path / "run")!r})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert dpmix.load(tmp_path / "run").sweeps < 3000
    assert_same_run(dpmix.resume(tmp_path / "run"), MODEL.fit(TRUTH.data, seed=1, sweeps=3000))


def test_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("dpmix.progress.DELAY_SECONDS", 0)
    MODEL.fit(TRUTH.data, seed=1, sweeps=50)
    assert capsys.readouterr().err == ""
    MODEL.fit(TRUTH.data, seed=1, sweeps=50, progress=True)
    assert "/50" in capsys.readouterr().err


def changed(index, value):
    values = TRUTH.values.copy()
    values[index] = value
    return values


@pytest.mark.parametrize(
    ("values", "how", "cause"),
    [
        (changed((3, 2, 1), np.inf), {}, "infinite"),
        (np.zeros(5), {}, "shape"),
        (np.zeros((2, 2, 2, 2)), {}, "shape"),
        (np.zeros((0, 3, 2)), {}, "empty"),
        (np.full((3, 3, 2), np.nan), {}, "missing|no item"),
        (np.ones((4, 3)), {"times": [0, 1, 1]}, "repeat|twice|more than once"),
        (np.ones((4, 3)), {"times": [0, 1]}, "times"),
        (TRUTH.values * 1e200, {}, "rescale|large"),
        (changed((70, 2, 1), 1e200), {}, "rescale|large"),
        (changed((70, 2, 1), 1e30), {}, "far beyond"),
        (TRUTH.values, {"sweeps": 0}, "sweeps"),
        (TRUTH.values, {"sweeps": 5, "warmup": 5}, "warm-up"),
        (TRUTH.values, {"chains": 1.5}, "chains"),
        (TRUTH.values, {"threads": 0}, "threads"),
        (TRUTH.values, {"seed": -1}, "seed"),
        (TRUTH.values, {"sampler": "slice"}, "sampler"),
        (TRUTH.values, {"backend": "gpu"}, "backend"),
        (TRUTH.values, {"start": [0, 1]}, "start"),
        (TRUTH.values, {"sweeps": 10**13}, "memory"),
    ],
)
def test_bad_input_names_its_cause(values, how, cause):
    with pytest.raises(dpmix.InputError, match=cause):
        MODEL.fit(values, **how)


CLEAR = dpmix.simulate(40, 2, curves=1.5, seed=2)
TWO_LEVELS = np.where(CLEAR.labels, 5.0, 0.0)[:, None, None]


@pytest.mark.parametrize("sampler", ["gibbs", "fu"])
@pytest.mark.parametrize(
    ("values", "labels"),
    [
        pytest.param(np.full((9, 4, 2), 3.3), [0] * 9, id="all the same"),
        pytest.param(np.zeros((9, 4, 2)), [0] * 9, id="all zero"),
        pytest.param(TWO_LEVELS * np.ones((40, 5, 3)), CLEAR.labels, id="constant rows"),
        pytest.param(CLEAR.values[:, :, [0, 0, 0]], CLEAR.labels, id="identical replicates"),
        pytest.param(CLEAR.values[:1], [0], id="one item"),
        pytest.param(np.ones((1, 1)), [0], id="one value"),
        pytest.param(CLEAR.values[:, :1] / 9 + TWO_LEVELS, CLEAR.labels, id="one time"),
        pytest.param(CLEAR.values[:, :, 0], CLEAR.labels, id="no replicates"),
        pytest.param(CLEAR.values * 1e9, CLEAR.labels, id="huge"),
        pytest.param(CLEAR.values + 1e9, CLEAR.labels, id="far from zero"),
        pytest.param(CLEAR.values * 1e-9, CLEAR.labels, id="tiny"),
        pytest.param(
            np.where(np.arange(18)[:, None] == 4, np.nan, CLEAR.values),
            CLEAR.labels,
            id="a lost time",
        ),
    ],
)
def test_edge_cases_give_sensible_results(values, labels, sampler):
    result = MODEL.fit(values, seed=1, sweeps=400, sampler=sampler)
    assert all(np.isfinite(trace).all() for trace in result.trace.values())
    assert np.isfinite(result.run.draws.means).all()
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)
    assert adjusted_rand_index(result.labels, labels) == 1


def test_one_wild_value_does_not_hide_the_clusters():
    values = CLEAR.values.copy()
    values[7, 3, 0] = 1e7
    labels = MODEL.fit(values, seed=1, sweeps=600).labels
    assert adjusted_rand_index(np.delete(labels, 7), np.delete(CLEAR.labels, 7)) == 1


def test_an_unbuilt_checkout_says_what_to_do(tmp_path):
    source = Path(dpmix.__file__).parent
    shutil.copytree(source, tmp_path / "dpmix", ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    libraries = str(Path(np.__file__).parents[1])  # without site, no editable install answers
    script = f"import sys; sys.path.append({libraries!r}); import dpmix"
    done = subprocess.run(
        [sys.executable, "-S", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "pip install -e ." in done.stderr


def test_a_start_may_be_any_kind_of_labels():
    expected = MODEL.stepper(TRUTH.data, start=TRUTH.labels).labels
    names = np.array(list("abcd"), dtype=object)[TRUTH.labels]
    for start in names, names.tolist(), TRUTH.labels.astype(float):
        np.testing.assert_array_equal(MODEL.stepper(TRUTH.data, start=start).labels, expected)
    for start in [[1], [1, 2]], np.ma.masked_equal(TRUTH.labels, 0), TRUTH.labels * np.nan:
        with pytest.raises(dpmix.InputError, match="start"):
            MODEL.stepper(TRUTH.data, start=start)


def test_a_checkpoint_that_cannot_be_written_is_refused_at_once(tmp_path):
    for path in tmp_path, tmp_path / "absent" / "run", 5:
        with pytest.raises(dpmix.InputError, match="checkpoint"):
            MODEL.fit(TRUTH.data, sweeps=2, checkpoint=path)
