"""Time courses as the model takes them: values, where they were measured, and whose they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Bools, Floats
from dpmix.errors import InputError


@dataclass(frozen=True, eq=False)
class TimeCourses:
    """N items measured at J points (times or conditions) in up to R replicates.

    Every input row is here, in input order. A row with a reason is left out of the fit.
    """

    values: Floats
    """(N, J, R), after any transform; NaN is missing."""
    times: Floats | None
    """(J,), distinct within a group; None for unordered conditions."""
    groups: Sequence[str]
    """(J,) the group (strain, treatment) of each point; all "" when there is only one."""
    conditions: Sequence[str]
    """(J,) the name of each point within its group."""
    ids: Sequence[str]
    reasons: Sequence[str]
    """(N,) why a row is left out; "" for a row that is used."""
    centred: bool = False
    """Whether each item's own mean was removed, so that its level says nothing."""
    time_unit: str = ""
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    """What was read and done to it, in plain words."""

    @property
    def used(self) -> Bools:
        return np.array([not reason for reason in self.reasons], dtype=bool)


def as_time_courses(data: "TimeCourses | ArrayLike", times: ArrayLike | None = None) -> TimeCourses:
    """Check an (N, J, R) or (N, J) array and wrap it, untransformed."""
    if isinstance(data, TimeCourses):
        if times is not None:
            raise InputError("these time courses hold their own times: leave `times` out")
        return data
    values = np.array(data, dtype=float)
    if values.ndim == 2:
        values = values[:, :, None]
    n_items, n_points, _ = values.shape
    points = np.arange(n_points, dtype=float) if times is None else np.array(times, dtype=float)
    empty = np.isnan(values).all(axis=(1, 2))
    return TimeCourses(
        values=values,
        times=points,
        groups=[""] * n_points,
        conditions=[f"{time:g}" for time in points],
        ids=[str(row) for row in range(n_items)],
        reasons=["all values missing" if lacks else "" for lacks in empty],
    )
