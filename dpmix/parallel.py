"""Runs independent jobs (chains, restarts) side by side, with results in the jobs' order."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Literal, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from dpmix.errors import check_count

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
Threads = int | Literal["joblib"] | None
"""A number of threads; None for every core; "joblib" for joblib's active backend."""

_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit = None
_worker = threading.local()


def thread_count(threads: Threads) -> int:
    """How many threads of this process may work at once."""
    if threads == "joblib":
        return 1
    if threads is not None:
        return check_count("threads", threads)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def resolve_seed(seed: int | None) -> int:
    """The seed itself, or a fresh one that the result can record."""
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    return check_count("seed", seed, least=0)


@cache
def _blas_pools() -> ThreadpoolController:
    import scipy.linalg.cython_blas  # noqa: F401  (only a loaded pool can be found)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its own would fight ours, and reorder its sums.

    The limit is process-wide, so only the last of several overlapping users lifts it.
    """
    global _blas_users, _blas_limit
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit = _blas_pools().limit(limits=1, user_api="blas")
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0 and _blas_limit is not None:
                _blas_limit.restore_original_limits()


def _run_serially(work: Callable[[Job], Outcome], job: Job) -> Outcome:
    with serial_blas():
        return work(job)


def _outcome(future: Future[Outcome]) -> Outcome:
    """It waits in spells, as on Windows Ctrl-C does not wake a waiting thread."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def run_jobs(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], threads: Threads
) -> list[Outcome]:
    """`work` on each job. Through joblib, the work and the jobs must pickle."""
    if threads == "joblib":
        from joblib import Parallel, delayed

        return list(Parallel(n_jobs=-1)(delayed(_run_serially)(work, job) for job in jobs))
    workers = min(thread_count(threads), len(jobs))
    with serial_blas():
        if workers <= 1:
            return [work(job) for job in jobs]
        abandoned = threading.Event()
        with ThreadPoolExecutor(
            workers, initializer=setattr, initargs=(_worker, "abandoned", abandoned)
        ) as pool:
            try:
                futures = [pool.submit(work, job) for job in jobs]
                return [_outcome(future) for future in futures]
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """End a long job whose caller has left, as after Ctrl-C, so that the caller need not wait."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError
