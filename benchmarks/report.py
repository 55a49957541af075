"""The report's size, and its time beside that of the fit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import dpmix
from benchmarks.harness import Row, wall_seconds

# In a fresh process, so that importing matplotlib counts. Loading is no part of a run.
TIMED_REPORT = """
import sys, time, dpmix, scipy.linalg
result = dpmix.load(sys.argv[1] + "/result.dpmix")
result.describe()
start = time.perf_counter()
dpmix.write_report(result, sys.argv[1])
print(time.perf_counter() - start)
"""
SIZES = ((120, 6), (30_000, 6), (30_000, 30), (30_000, 60))


def measure() -> Iterator[Row]:
    for n_items, n_clusters in SIZES:
        data = dpmix.simulate(n_items, n_clusters, seed=1).data
        data = replace(data, ids=[f"ENSG{row:011}" for row in range(n_items)])
        start = time.perf_counter()
        result = dpmix.TimeCourseMixture().fit(data, seed=1)
        result.describe()
        fit = time.perf_counter() - start
        with tempfile.TemporaryDirectory() as folder:
            result.save(Path(folder, "result.dpmix"))
            report = min(_report_seconds(folder) for _ in range(2))
            size = Path(folder, "report.html").stat().st_size
        name, is_large = f"N {n_items:,}, K {result.n_clusters}", n_items == 30_000
        detail = f"{report:.2f} s with its imports; the default fit {fit:.2f} s"
        limit = 1 if is_large else None
        yield Row(f"report / fit, {name}", report / fit, at_most=limit, detail=detail)
        yield Row(f"report.html, {name}", size / 1e6, "MB", at_most=10 if is_large else None)
        if not is_large:
            yield Row(f"notebook view, {name}", wall_seconds(result._repr_html_), "s")


def _report_seconds(folder: str) -> float:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return float(subprocess.check_output([sys.executable, "-c", TIMED_REPORT, folder], env=env))
