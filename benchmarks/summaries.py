"""Summaries against R's salso and label.switching on the same draws, and what else users wait for.

The peers need R. DPMIX_SALSO_RSCRIPT and DPMIX_SWITCHING_RSCRIPT may name an Rscript for each.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax

import dpmix
from benchmarks.datasets import notch
from benchmarks.harness import Row, Unavailable, cpu_seconds, wall_seconds
from dpmix.partitions import expected_loss, point_estimate
from dpmix.relabelling import relabel
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.result import TimeCourseResult

R_FRAME = """
arguments <- commandArgs(TRUE); shape <- as.integer(arguments[-(1:2)])
x <- array(readBin(arguments[1], "double", prod(shape)), shape)
loadNamespace("{package}"); set.seed(1)
time <- system.time(found <- {call})
writeBin(as.double(c(time[[1]] + time[[2]], found)), arguments[2])
"""


def in_r(package: str, variable: str, call: str, array: np.ndarray) -> tuple[float, np.ndarray]:
    """The CPU seconds and the value of `call`, in which `array` is x."""
    with tempfile.TemporaryDirectory() as folder:
        script, given, found = (Path(folder, name) for name in ("call.R", "given", "found"))
        script.write_text(R_FRAME.format(package=package, call=call))
        array.T.astype(float).tofile(given)
        command = [
            os.environ.get(variable, "Rscript"),
            script,
            given,
            found,
            *map(str, array.shape),
        ]
        try:
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            raise Unavailable(f"R's {package} is not installed, or {variable} is not set") from None
        numbers = np.fromfile(found)
    return numbers[0], numbers[1:]


def against_salso(name: str, result: TimeCourseResult) -> Iterator[Row]:
    draws, salso = result.run.draws.labels, partial(in_r, "salso", "DPMIX_SALSO_RSCRIPT")
    for loss, theirs in (("vi", "VI"), ("binder", "binder")):
        for starts in (1, 4):
            call = f"salso::salso(x, salso::{theirs}(), nRuns = {starts}, nCores = 1)"
            seconds, labels = salso(call, draws)
            ours = partial(point_estimate, draws, loss, starts=starts)
            losses = [expected_loss(draws, found, loss) for found in (ours(), labels.astype(int))]
            detail = "salso {:.2f} s; expected loss {:.5f}, salso's {:.5f}".format(seconds, *losses)
            title = f"{name}: salso / ours, {loss}, {starts} start(s)"
            yield Row(title, seconds / cpu_seconds(ours), at_least=2, detail=detail)


def against_switching(name: str, result: TimeCourseResult) -> Iterator[Row]:
    """label.switching needs one K, so both get the draws with the commonest, shuffled."""
    items, draws, rng = Items(result.data.values), result.run.draws, np.random.default_rng(1)
    counts = np.diff(draws.offsets)
    stack = []
    for draw in map(draws.draw, np.flatnonzero(counts == np.bincount(counts).argmax())):
        scores = items.log_density(draw.means, draw.sds) + np.log(draw.sizes)[:, None]
        stack.append(softmax(rng.permutation(scores), axis=0).T)
    call = "label.switching::stephens(x)$permutations"
    seconds, flat = in_r("label.switching", "DPMIX_SWITCHING_RSCRIPT", call, np.array(stack))
    orders = flat.reshape(-1, len(stack)).T.astype(int) - 1
    theirs = np.mean([q[:, order] for q, order in zip(stack, orders, strict=True)], axis=0)
    ours = partial(relabel, stack.__getitem__, len(stack))
    entropies = [-(p * np.log(p + 1e-300)).sum() / len(p) for p in (ours().probabilities, theirs)]
    detail = "{} draws, peer {:.2f} s; entropy {:.4f}, peer's {:.4f}".format(
        len(stack), seconds, *entropies
    )
    yield Row(
        f"{name}: label.switching / ours", seconds / cpu_seconds(ours), at_least=2, detail=detail
    )


def waits(name: str, result: TimeCourseResult) -> Iterator[Row]:
    values, ready = result.data.values, result.at(None)
    steps = {
        "labels, probabilities and diagnostics": lambda: replace(result, answer=None).describe(),
        "profiles": lambda: ready.at(None).profiles(),
        "denoised curves": lambda: ready.at(None).denoised,
        "allocation matrix": ready.allocation_matrix,
        "cut": partial(ready.cut, 2),
        "predict_proba of as many": partial(ready.predict_proba, values),
        "prediction with novelty": partial(ready.prediction, values),
    }
    for what, step in steps.items():
        yield Row(f"{name}: {what}", cpu_seconds(step, repeats=2), "s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.dpmix")
        seconds = wall_seconds(partial(ready.save, path))
        yield Row(f"{name}: save", seconds, "s", detail=f"{path.stat().st_size / 2**20:.1f} MiB")
        yield Row(f"{name}: load", wall_seconds(partial(dpmix.load, path)), "s")


def measure() -> Iterator[Row]:
    fit = partial(dpmix.TimeCourseMixture().fit, seed=1, warmup=500, sweeps=1500)
    compared = {
        "Notch": fit(notch(), dpmix.simulate().times),
        "N 2,000, K 6": fit(dpmix.simulate(2000, 6, curves=0.25, seed=1).data),
    }
    large = fit(dpmix.simulate(20_000, 30, missing=0.02, seed=1).data, warmup=150, sweeps=400)
    for name, result in {**compared, "N 20,000, K 30, gaps": large}.items():
        yield from waits(name, result)
    for peer in (against_salso, against_switching):
        try:
            for name, result in compared.items():
                yield from peer(name, result)
        except Unavailable as reason:
            print(f"not measured: {reason}")
