"""Bayesian clustering of replicated time courses, and EM clustering of sequences."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dpmix import _kernels  # noqa: F401  (says what to do if the core is not built)
from dpmix.errors import InputError

if TYPE_CHECKING:
    from dpmix import plot as plot
    from dpmix.io.reader import read_table as read_table
    from dpmix.io.sequences import read_sequences as read_sequences
    from dpmix.labels import adjusted_rand_index as adjusted_rand_index
    from dpmix.report import write_report as write_report
    from dpmix.sequences.model import SequenceMixture as SequenceMixture
    from dpmix.storage import load as load
    from dpmix.timecourse.data import TimeCourses as TimeCourses
    from dpmix.timecourse.model import TimeCourseMixture as TimeCourseMixture
    from dpmix.timecourse.model import resume as resume
    from dpmix.timecourse.simulation import simulate as simulate

__version__ = "0.1.0"

# Names load on first use, so that `dpmix --help` does not wait for NumPy.
_HOMES = {
    "read_sequences": "dpmix.io.sequences",
    "SequenceMixture": "dpmix.sequences.model",
    "TimeCourses": "dpmix.timecourse.data",
    "TimeCourseMixture": "dpmix.timecourse.model",
    "adjusted_rand_index": "dpmix.labels",
    "load": "dpmix.storage",
    "read_table": "dpmix.io.reader",
    "resume": "dpmix.timecourse.model",
    "simulate": "dpmix.timecourse.simulation",
    "write_report": "dpmix.report",
}

__all__ = ["InputError", "get_include"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("dpmix.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'dpmix' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)


def get_include() -> str:
    """The folder that holds dpmix.h, for C and Cython code that embeds the sampler."""
    return os.path.join(os.path.dirname(__file__), "include")
