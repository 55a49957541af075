"""Time courses as the model takes them: values, where they were measured, and whose they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import dpmix
from dpmix.arrays import Bools, Floats
from dpmix.errors import InputError
from dpmix.limits import MOST_ITEMS, MOST_POINTS, MOST_REPLICATES, check_limit, check_memory
from dpmix.timecourse.transforms import Transform

ALL_MISSING = "all values missing"
LARGEST_VALUE = 1e100  # sums of its square are finite


@dataclass(frozen=True, eq=False, repr=False)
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
    samples: Sequence[Sequence[str]] = ()
    """(J, R) the table's name for each sample, "" where there is none; empty for an array."""
    transform: Transform | None = None
    """What was done to the table's values; None for an array."""

    def __post_init__(self) -> None:
        values = _checked_values(self.values)
        n_items, n_points, n_replicates = values.shape
        object.__setattr__(self, "values", values)
        per_item = {"ids": self.ids, "reasons": self.reasons}
        per_item |= {f"entries of {name!r}": texts for name, texts in self.annotations.items()}
        per_point = {"groups": self.groups, "conditions": self.conditions}
        for named, size in ((per_item, n_items), (per_point, n_points)):
            for name, entries in named.items():
                if len(entries) != size:
                    raise InputError(f"there are {len(entries):,} {name} where {size:,} are needed")
        if self.samples and [len(row) for row in self.samples] != [n_replicates] * n_points:
            raise InputError(f"samples must be {n_points} lists of {n_replicates} names")
        if self.times is not None:
            object.__setattr__(self, "times", _checked_times(self.times, self.groups))

    @property
    def used(self) -> Bools:
        if not any(self.reasons):
            return np.ones(len(self.reasons), dtype=bool)
        return ~np.fromiter(map(bool, self.reasons), bool, len(self.reasons))

    @property
    def point_names(self) -> list[str]:
        """(J,) such as "wt 15 min"."""
        parts = zip(self.groups, self.conditions, strict=True)
        return [f"{group} {name} {self.time_unit}".strip() for group, name in parts]

    def __repr__(self) -> str:
        shape = "{:,} items x {} points x {} replicates".format(*self.values.shape)
        return "\n  ".join([f"TimeCourses: {shape}", *self.notes])


def as_time_courses(
    data: TimeCourses | ArrayLike, times: ArrayLike | None = None, like: TimeCourses | None = None
) -> TimeCourses:
    """Wrap an (N, J, R) or (N, J) array as given. A frame, AnnData or a path is read as a table,
    and transformed as `like` was, if that is given."""
    if isinstance(data, TimeCourses):
        if times is not None:
            raise InputError("these time courses hold their own times: leave `times` out")
        return data
    if isinstance(data, str | PathLike) or hasattr(data, "columns") or hasattr(data, "obs_names"):
        return dpmix.read_table(data, times=times, like=like)
    values = as_values(data)
    n_items, n_points, _ = values.shape
    groups = [""] * n_points
    points = _checked_times(np.arange(n_points) if times is None else times, groups)
    return TimeCourses(
        values=values if isinstance(data, list) else values.copy(),  # the caller's may change
        times=points,
        groups=groups,
        conditions=[f"{time:.12g}" for time in points],
        ids=list(map(str, range(n_items))),
        reasons=reasons_from({ALL_MISSING: all_missing(values)}),
    )


def as_values(given: Any) -> Floats:
    """A checked (N, J, R) array from that or (N, J), with NaN for what is masked."""
    values = _as_floats(given, "the values")
    return _checked_values(values[:, :, None] if values.ndim == 2 else values)


def all_missing(values: Floats) -> Bools:
    lacking = np.isnan(values[:, 0, 0])
    lacking[lacking] = np.isnan(values[lacking]).all(axis=(1, 2))
    return lacking


def reasons_from(unfit: Mapping[str, Bools]) -> list[str]:
    """For each item, the first reason that holds."""
    first = np.select(list(unfit.values()), list(range(1, len(unfit) + 1)))
    return np.array(["", *unfit], dtype=object)[first].tolist()


def check_size(n_items: int, n_points: int, n_replicates: int) -> None:
    check_limit(n_items, MOST_ITEMS, "items")
    check_limit(n_points, MOST_POINTS, "times or conditions")
    check_limit(n_replicates, MOST_REPLICATES, "replicates")
    job = f"holding {n_items:,} x {n_points:,} x {n_replicates:,} values"
    check_memory(3 * 8 * n_items * n_points * n_replicates, job)


def _as_floats(given: Any, name: str) -> Floats:
    try:
        array = np.asanyarray(given.toarray() if hasattr(given, "toarray") else given)
    except ValueError:
        raise InputError(f"{name} are ragged: make all rows as long, with NaN for gaps") from None
    if array.dtype.kind not in "biufO":
        found = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
        raise InputError(f"{name} must be real numbers, not {found or array.dtype}")
    if array.ndim in (2, 3):
        check_size(*(*array.shape, 1)[:3])
    try:
        return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers in rows of one length: {error}") from None


def _checked_values(given: Any) -> Floats:
    values = _as_floats(given, "the values")
    if values.size == 0:
        raise InputError(f"the values are empty: their shape is {values.shape}")
    if values.ndim != 3:
        raise InputError(
            "the values must have the shape (items, times, replicates) or (items, times), "
            f"not {values.shape}"
        )
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if max(-lowest, highest) > LARGEST_VALUE:
        place = tuple(np.argwhere(np.abs(values) > LARGEST_VALUE)[0].tolist())
        raise InputError(
            f"the value at {place} is infinite or too large ({values[place]:g}): use NaN for a "
            "missing value, and add a pseudocount before taking logs"
        )
    return np.ascontiguousarray(values)


def _checked_times(given: Any, groups: Sequence[str]) -> Floats:
    times = np.array(_as_floats(given, "the times"))
    if times.shape != (len(groups),):
        found = len(times) if times.ndim == 1 else f"an array of shape {times.shape}"
        raise InputError(f"the values have {len(groups)} times, but `times` has {found}")
    if not (np.abs(times) < LARGEST_VALUE).all():
        raise InputError("the times must be finite numbers")
    seen = set()
    for point in zip(groups, times.tolist(), strict=True):
        if point in seen:
            raise InputError(
                f"the time {point[1]:g} is repeated: put replicates on the third axis, as "
                "(items, times, replicates)"
            )
        seen.add(point)
    return times
