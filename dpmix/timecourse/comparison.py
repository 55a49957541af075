"""Runs the compiled chain and its NumPy reference from one state, and measures both."""

import time
from dataclasses import dataclass

import numpy as np

from dpmix.parallel import serial_blas
from dpmix.timecourse.chains import Runner, Stretch
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.model import TimeCourseMixture
from dpmix.timecourse.posterior import standardise

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Comparison:
    n_labels: int
    n_unequal_labels: int
    differences: dict[str, float]
    """The largest over all sweeps: relative in the trace, and in units of the data's spread."""
    compiled_seconds: float
    python_seconds: float

    @property
    def agree(self) -> bool:
        return self.n_unequal_labels == 0 and max(self.differences.values()) < TOLERANCE

    def describe(self) -> list[str]:
        return [
            f"Labels that differ: {self.n_unequal_labels:,} of {self.n_labels:,}",
            *(f"Largest difference in {name}: {gap:.1e}" for name, gap in self.differences.items()),
            f"Speed ratio: {self.python_seconds / self.compiled_seconds:,.0f} "
            f"(compiled {self.compiled_seconds:.3g} s, python {self.python_seconds:.3g} s)",
            f"The backends {'agree' if self.agree else 'DISAGREE'}.",
        ]


def compare_backends(data: TimeCourses, sampler: str, sweeps: int, seed: int) -> Comparison:
    with serial_blas():
        courses, moments, prior = TimeCourseMixture().prepare(data)
        posterior = standardise(moments, courses.centred, prior, sampler, warmup=0)
        state = Runner(posterior, "compiled").begin("samples", np.random.SeedSequence(seed))

        def timed(backend: str) -> tuple[Stretch, float]:
            runner = Runner(posterior, backend)
            runner.advance(0, 1, state)  # loads the backend
            start = time.perf_counter()
            return runner.advance(sweeps, 1, state), time.perf_counter() - start

        (ours, compiled_seconds), (theirs, python_seconds) = timed("compiled"), timed("python")
    pairs = list(zip(ours.draws.values(), theirs.draws.values(), strict=True))

    def largest(name: str) -> float:
        arrays = [(getattr(a, name), getattr(b, name)) for a, b in pairs]
        return max(np.abs(a - b).max() if a.shape == b.shape else np.inf for a, b in arrays)

    trace_gap = np.abs(ours.trace() - theirs.trace()) / np.maximum(np.abs(theirs.trace()), 1)
    return Comparison(
        n_labels=sum(len(a.labels) for a, _ in pairs),
        n_unequal_labels=sum(int((a.labels != b.labels).sum()) for a, b in pairs),
        differences={
            "the trace": float(trace_gap.max()),
            "the mean curves": largest("means") / prior.unit,
            "the standard deviations": largest("sds") / prior.unit,
        },
        compiled_seconds=compiled_seconds,
        python_seconds=python_seconds,
    )
