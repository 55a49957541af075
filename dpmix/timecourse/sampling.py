"""Drives the chains side by side, stretch after stretch, until the run is to stop."""

import os
import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike

import numpy as np

from dpmix import storage
from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError
from dpmix.kernel_types import TRACED, ChainState
from dpmix.limits import check_memory
from dpmix.parallel import Threads, run_jobs, serial_blas, thread_count
from dpmix.progress import Progress
from dpmix.timecourse import stopping
from dpmix.timecourse.chains import Runner, Stretch
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.draws import pool
from dpmix.timecourse.features import Moments
from dpmix.timecourse.posterior import standardise
from dpmix.timecourse.priors import Prior
from dpmix.timecourse.run import Run, Settings

STRETCH_SECONDS = 0.35  # Ctrl-C drops the stretches under way
JOBLIB_STRETCH_SECONDS = 5.0  # each one ships the data again
CHECKPOINT_SECONDS = 10.0
LEAST_SHARED_SECONDS = 100e-6  # a smaller share of a sweep is over before a helper thread wakes
MOST_DRAWS = 1000
MOST_LABELS = 100_000_000  # in all kept draws together


@dataclass(frozen=True)
class Controls:
    """How a run is carried out. None of it changes the draws."""

    threads: Threads = None
    progress: bool | None = None
    checkpoint: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        """Refuse now a checkpoint that would fail, and end the run, once there is work to lose."""
        if (path := self.checkpoint) is None:
            return
        if not isinstance(path, str | PathLike) or os.path.isdir(path):
            raise InputError(f"checkpoint must be the path of a file, not {path!r}")
        folder = os.path.dirname(os.path.realpath(path))
        if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write a checkpoint: {folder} is not a writable folder")


def draws_per_chain(n_items: int, n_chains: int) -> int:
    pooled = min(MOST_DRAWS, max(MOST_LABELS // n_items, 200))
    return max(pooled // max(n_chains, 2), 16)


def check_fits(moments: Moments, settings: Settings) -> None:
    """Refuse a run whose features, draws and trace cannot all be held."""
    n_items, n_times = moments.counts.shape
    n_gappy = n_items - int(moments.complete.sum())
    features = 8 * n_items * (4 * n_times + 24) + 8 * n_gappy * (4 * n_times + moments.n_replicates)
    labels = 4 * n_items * draws_per_chain(n_items, settings.chains)
    trace = 3 * 8 * len(TRACED) * ((settings.sweeps or 0) - settings.warmup)
    check_memory(
        features + settings.chains * (labels + 30 * n_items + max(trace, 0)),
        "this run",
        "use fewer items, chains or sweeps",
    )


class Driver:
    def __init__(
        self, data: TimeCourses, moments: Moments, prior: Prior, settings: Settings
    ) -> None:
        check_fits(moments, settings)
        self.data, self.settings = data, settings
        self.posterior = standardise(
            moments, data.centred, prior, settings.sampler, settings.warmup
        )
        self.features = self.posterior.target.features

    def begin(self, start: Ints | str, controls: Controls) -> Run:
        seeds = np.random.SeedSequence(self.settings.seed).spawn(self.settings.chains)
        begin = partial(Runner(self.posterior, self.settings.backend).begin, start)
        states = run_jobs(begin, seeds, controls.threads)
        return self._drive([Stretch(state, (), {}) for state in states], 1, controls)

    def go_on(self, run: Run, controls: Controls) -> Run:
        chains = []
        for chain, state in enumerate(run.states):
            kept = enumerate(np.flatnonzero(run.draws.chain == chain).tolist(), start=1)
            draws = {number * run.thin: run.draws.draw(draw) for number, draw in kept}
            trace = np.column_stack([run.trace[name][chain] for name in TRACED])
            chains.append(Stretch(state, (trace,), draws))
        return self._drive(chains, run.thin, controls)

    def _drive(self, chains: list[Stretch], thin: int, controls: Controls) -> Run:
        cost = stopping.sweep_cost(self.features, chains[0].state.typical_components)
        n_threads = thread_count(controls.threads)
        workers = max(min(n_threads // len(chains), int(cost / LEAST_SHARED_SECONDS)), 1)
        runner = Runner(self.posterior, self.settings.backend, workers)
        turns = -(-len(chains) // n_threads)
        seconds = JOBLIB_STRETCH_SECONDS if controls.threads == "joblib" else STRETCH_SECONDS
        length = 1 + int(seconds / 4 / cost) * (self.settings.backend == "compiled")
        saved_at = time.monotonic()
        try:
            with closing(Progress(controls.progress, "sweep")) as progress, serial_blas():
                while not isinstance(goal := self._plan(chains), str):
                    now, started = chains[0].state.sweep, time.monotonic()
                    end = min(now + length, goal)
                    next_thin = max(thin, self._thinning(end, goal))
                    work = partial(runner.advance, end, next_thin)
                    stretches = run_jobs(work, [chain.state for chain in chains], controls.threads)
                    joined = [
                        a.followed_by(b, next_thin) for a, b in zip(chains, stretches, strict=True)
                    ]
                    chains, thin = joined, next_thin
                    pace = (time.monotonic() - started) / turns / (end - now)
                    length = max(1, min(int(seconds / max(pace, 1e-9)), 8 * length))
                    phase = "warming up" if end <= self.settings.warmup else "sampling"
                    progress.update(end, self._limit([chain.state for chain in chains]), phase)
                    if controls.checkpoint and time.monotonic() > saved_at + CHECKPOINT_SECONDS:
                        storage.save(self._run(chains, thin, "interrupted"), controls.checkpoint)
                        saved_at = time.monotonic()
        except KeyboardInterrupt:
            run = self._run(chains, thin, "interrupted")
            if controls.checkpoint:
                storage.save(run, controls.checkpoint)
            if len(run.draws) == 0:
                raise
            return run
        return self._run(chains, thin, goal)

    def _limit(self, states: list[ChainState]) -> int:
        settings = self.settings
        n_components = max(state.typical_components for state in states)
        return (
            settings.sweeps
            or settings.max_sweeps
            or stopping.sweep_limit(self.features, n_components, len(states), settings.warmup)
        )

    def _plan(self, chains: list[Stretch]) -> int | str:
        """The sweep at which to think again, or the reason to stop now."""
        now, warmup = chains[0].state.sweep, self.settings.warmup
        limit = self._limit([chain.state for chain in chains])
        if self.settings.sweeps is not None:
            return limit if now < limit else "requested"
        if now < warmup:
            return warmup
        is_due = now >= limit or now - warmup == stopping.next_check(now - warmup)
        if is_due and stopping.has_converged(_traces(chains)):
            return "converged"
        return (
            min(warmup + stopping.next_check(now + 1 - warmup), limit) if now < limit else "limit"
        )

    def _thinning(self, end: int, goal: int) -> int:
        """A power of two, so that a longer run's draws are among a shorter one's. It looks a
        little ahead, to spare draws that would soon be dropped."""
        warmup = self.settings.warmup
        n_sampled = max(min(goal - warmup, 8 * (end - warmup)), 1)
        most = draws_per_chain(len(self.features.rows), self.settings.chains)
        return 1 << ((n_sampled - 1) // most).bit_length()

    def _run(self, chains: list[Stretch], thin: int, stop: str) -> Run:
        return Run(
            data=self.data,
            prior=self.posterior.prior,
            settings=self.settings,
            states=tuple(chain.state for chain in chains),
            trace=_traces(chains),
            draws=pool([list(chain.draws.values()) for chain in chains]),
            thin=thin,
            stop=stop,
        )


def _traces(chains: list[Stretch]) -> dict[str, Floats]:
    by_name = np.stack([chain.trace().T for chain in chains], axis=1)
    return dict(zip(TRACED, np.ascontiguousarray(by_name), strict=True))


def used_moments(data: TimeCourses) -> Moments:
    used = data.used
    return Moments(data.values if used.all() else data.values[used])


def continue_run(run: Run, more_sweeps: int | None, controls: Controls) -> Run:
    """Finish the run as it was planned, or add `more_sweeps` to each chain."""
    settings = run.settings
    if more_sweeps is not None:
        settings = replace(settings, sweeps=max(run.sweeps, settings.warmup) + more_sweeps)
    with serial_blas():
        return Driver(run.data, used_moments(run.data), run.prior, settings).go_on(run, controls)
