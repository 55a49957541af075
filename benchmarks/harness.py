"""What every benchmark shares: the row it reports, the clocks, and the NumPy yardstick."""

import importlib.util
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from threadpoolctl import threadpool_limits

SHARED = Path(os.environ.get("DPMIX_SHARED", Path(__file__).resolve().parents[2] / "shared"))


class Unavailable(Exception):
    """A benchmark needs a peer or a data set that is not here."""


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def __str__(self) -> str:
        target = ""
        if self.at_least is not None:
            target = f">= {self.at_least:g} {'met' if self.value >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            target = f"<= {self.at_most:g} {'met' if self.value <= self.at_most else 'MISSED'}"
        return f"{self.name:<58} {self.value:>9.4g} {self.unit:<5} {target:<16} {self.detail}"


def cpu_seconds(step: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several calls, with one BLAS thread."""
    with threadpool_limits(1):
        return _least(time.process_time, step, repeats)


def wall_seconds(step: Callable[[], object], repeats: int = 3) -> float:
    return _least(time.perf_counter, step, repeats)


def _least(clock: Callable[[], float], step: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        step()
        times.append(clock() - start)
    return min(times)


def shared_file(name: str) -> Path:
    if not (SHARED / name).exists():
        raise Unavailable(f"{name} is not in the folder that DPMIX_SHARED names")
    return SHARED / name


@cache
def yardstick() -> ModuleType:
    """The NumPy baselines that the targets are ratios of."""
    spec = importlib.util.spec_from_file_location("yardstick", shared_file("yardstick.py"))
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
