"""Where each sample belongs: its group, its time or condition, and its replicate."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from dpmix.errors import InputError
from dpmix.io.names import natural


@dataclass(frozen=True)
class Sample:
    name: str
    group: str = ""
    """Without a time, this is the condition."""
    time: float | None = None
    replicate: str = ""


@dataclass(frozen=True)
class Design:
    samples: list[Sample]
    unit: str = ""
    notes: list[str] = field(default_factory=list)


class UnclearDesign(InputError):
    """The headers can be read in two ways, or in none. `sheet` holds a first guess, by column."""

    def __init__(self, message: str, guess: Sequence[Sample] = (), unit: str = "") -> None:
        super().__init__(message)
        self.guess, self.unit = list(guess), unit

    @property
    def sheet(self) -> dict[str, list[str]]:
        times = ["" if s.time is None else f"{s.time:.12g}{self.unit}" for s in self.guess]
        return {
            "sample": [sample.name for sample in self.guess],
            "group": [sample.group for sample in self.guess],
            "time": times,
            "replicate": [sample.replicate for sample in self.guess],
        }


Point = tuple[str, float | None]


def by_point(samples: Sequence[Sample]) -> dict[Point, list[Sample]]:
    """In an order that does not depend on that of the samples."""
    points = defaultdict(list)
    for sample in samples:
        points[sample.group, sample.time].append(sample)
    return {key: points[key] for key in sorted(points, key=lambda p: (natural(p[0]), p[1] or 0))}


def tidied(samples: Sequence[Sample]) -> list[Sample]:
    """Groups that only restate the time (control at 0, treated after) are one series. Groups of
    one time each are conditions."""
    points = by_point(samples)
    groups, times = {group for group, _ in points}, {time for _, time in points}
    if None in times:
        return list(samples)
    runs = [group for group, _ in sorted(points, key=lambda point: point[1] or 0)]
    n_changes = sum(a != b for a, b in pairwise(runs))
    if len(points) == len(times) and n_changes == len(groups) - 1:
        return [replace(sample, group="") for sample in samples]
    if len(times) == 1:
        return [replace(sample, time=None) for sample in samples]
    if len(points) == len(groups):
        return [replace(s, group=f"{s.group} {s.time:g}", time=None) for s in samples]
    return list(samples)


def slots(samples: Sequence[Sample], tie_break: Callable[[str], Any]) -> dict[Point, list[str]]:
    """Each point's sample names, by replicate; "" where a replicate is lacking."""
    points = by_point(samples)
    labels = sorted({sample.replicate for sample in samples}, key=natural)
    most = max(map(len, points.values()))
    labelled = [{sample.replicate: sample.name for sample in own} for own in points.values()]
    if len(labels) <= most + 1 and sum(map(len, labelled)) == len(samples):
        rows = [[names.get(label, "") for label in labels] for names in labelled]
        return dict(zip(points, rows, strict=True))
    arranged = {}
    for point, own in points.items():
        own.sort(key=lambda sample: (natural(sample.replicate), tie_break(sample.name)))
        arranged[point] = [sample.name for sample in own] + [""] * (most - len(own))
    return arranged
