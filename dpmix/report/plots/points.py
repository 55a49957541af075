"""The horizontal axis of time courses: real time or conditions, with the groups side by side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from dpmix.arrays import Floats
from dpmix.report.items import points_by_group
from dpmix.report.palette import FAINT, MUTED
from dpmix.report.plots.panels import inches
from dpmix.report.plots.style import (
    LINE,
    TICK_POINTS,
    fitted,
    number_labels,
    round_numbers,
    spaced,
    text_width,
    widest,
)
from dpmix.timecourse.data import TimeCourses

LONGEST_NAME = 1.3
TICK_GAP = 0.07
# Anchored, so that an SVG keeps the text in place in a font of another width.
STANDING: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "va": "center"}
THINNEST = 0.012  # of the axis
MOST_TIMES = 12  # that are named on a real time axis, if they fit; otherwise round numbers are


class PointAxis:
    """Where each of the J points stands. With `even`, times are spaced as conditions are."""

    def __init__(self, data: TimeCourses, even: bool = False) -> None:
        self.is_real = data.times is not None and not even and len(data.groups) > 1
        self.times = np.zeros(0) if data.times is None else data.times
        self.is_timed = data.times is not None
        self.groups = list(dict.fromkeys(data.groups))
        self.members = points_by_group(data)
        self.unit = fitted(data.time_unit, 0.8)
        self.names = [fitted(name, LONGEST_NAME) for name in data.conditions]
        self.x = np.empty(len(data.groups))
        for points in self.members:
            self.x[points] = np.arange(len(points))
        if self.is_real:
            self.x = np.array(data.times)
        spans = [np.ptp(self.x[points]) for points in self.members]
        self.margin = 0.5 if not self.is_real else max(spans) * 0.06 or 0.5
        self.offsets = np.zeros(len(spans))
        self.bounds: list[tuple[float, float]] = []
        for number, points in enumerate(self.members):
            margin = self.margin * (3 if self.is_real and len(points) == 1 else 1)
            if self.bounds:
                self.offsets[number] = self.bounds[-1][1] + margin - self.x[points[0]]
            self.x[points] += self.offsets[number]
            self.bounds.append((self.x[points[0]] - margin, self.x[points[-1]] + margin))
        self.limits = self.bounds[0][0], self.bounds[-1][1]
        self.length = self.limits[1] - self.limits[0]

    @property
    def title(self) -> str:
        if not self.is_timed:
            return "Condition"
        title = f"Time ({self.unit})" if self.unit else "Time"
        return title if self.is_real or len(self.x) == 1 else f"{title}, evenly spaced"

    @property
    def is_crowded(self) -> bool:
        """Whether some times lie too close to be told apart, as when they double at each step."""
        gaps = np.diff(np.sort(self.x))
        return self.is_real and gaps.min() < min(THINNEST * self.length, gaps.max() / 10)

    @property
    def wanted_width(self) -> float:
        """Of a panel in which everything can be labelled."""
        for_groups = len(self.groups) * max(min(widest(self.groups), 1.0) + 0.1, 0.65)
        return for_groups if self.is_real else max(for_groups, len(self.x) * LINE)

    def tick_room(self, width: float) -> float:
        """Below a panel of this width."""
        return 0.08 + (widest(self.names) if self._ticks_stand(width) else LINE)

    def group_room(self, width: float) -> float:
        """Above a panel of this width."""
        if not any(self.groups):
            return 0.0
        return min(widest(self.groups), LONGEST_NAME) + 0.04 if self._groups_stand(width) else LINE

    def label(
        self, ax: Axes, ticks: bool = True, groups: bool = True, divider: str = FAINT
    ) -> None:
        width = inches(ax)[0]
        ax.set_xlim(self.limits)
        places, texts = self._ticks(width) if ticks else ([], [])
        turn: Any = STANDING | {"ha": "right"} if self._ticks_stand(width) else {}
        ax.set_xticks(places, texts, **turn)
        if not any(self.groups):
            return
        above, (starts, ends) = ax.get_xaxis_transform(), np.transpose(self.bounds)
        if len(starts) > 1:
            ax.vlines(starts[1:], 0, 1, transform=above, color=divider, linewidth=1)
        if not groups:
            return
        stand, scale = self._groups_stand(width), width / self.length
        for number in spaced((starts + ends) / 2 * scale, LINE):
            room = LONGEST_NAME if stand else (ends - starts)[number] * scale
            ax.text(
                (starts[number] + ends[number]) / 2,
                1 + (0.03 if stand else 0.01) / inches(ax)[1],
                fitted(self.groups[number], room),
                transform=above,
                fontsize=TICK_POINTS,
                color=MUTED,
                **(STANDING | {"ha": "left"} if stand else {"ha": "center", "va": "bottom"}),
            )

    def strokes(self, curves: Floats) -> Floats:
        """(n, J) curves as the (·, 2) corners of one line, which NaN breaks between curves and
        groups. A missing point is passed over, and a lone one becomes a dash."""
        parts = []
        for points in self.members:
            y = curves[:, points]
            is_lone = (y == y).sum(axis=1) == 1
            x = np.broadcast_to(self.x[points], y.shape)
            lone = np.argwhere(is_lone[:, None] & (y == y))
            dash_x = x[tuple(lone.T)][:, None] + np.array([-0.5, 0.5]) * self.margin
            dash_y = np.repeat(y[tuple(lone.T)][:, None], 2, axis=1)
            for xs, ys in ((x[~is_lone], y[~is_lone]), (dash_x, dash_y)):
                corners = np.pad(
                    np.dstack([xs, ys]), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan
                )
                parts.append(corners[np.isnan(corners[..., 0]) | ~np.isnan(corners[..., 1])])
        return np.concatenate(parts)

    def _ticks_stand(self, width: float) -> bool:
        return not self.is_timed and widest(self.names) + TICK_GAP > width / len(self.x)

    def _groups_stand(self, width: float) -> bool:
        rooms = np.diff(self.bounds)[:, 0] * width / self.length
        needs = np.minimum([text_width(name) for name in self.groups], 0.6)
        return bool((rooms < needs).any())

    def _ticks(self, width: float) -> tuple[list[float], list[str]]:
        places, texts, scale = [], [], width / self.length
        for points, offset in zip(self.members, self.offsets, strict=True):
            own, names = self.x[points], [self.names[point] for point in points]
            if self.is_real:
                times = self.times[points]
                each = widest(number_labels(times)) + 0.05
                if len(points) > MOST_TIMES or (np.diff(times) * scale < each).any():
                    each = widest(number_labels(round_numbers(times[0], times[-1], 4))) + 0.1
                    steps = int(np.clip(np.ptp(times) * scale / each, 1, 4 + width))
                    times = round_numbers(times[0], times[-1], steps)
                own, names = times + offset, number_labels(times)
            places += own.tolist()
            texts += names
        needs = (
            LINE * 0.9 if self._ticks_stand(width) else np.array([*map(text_width, texts)]) + 0.04
        )
        kept = spaced(np.array(places) * scale, needs)
        return [places[i] for i in kept], [texts[i] for i in kept]


def value_title(data: TimeCourses) -> str:
    label = "value" + ", centred" * data.centred if data.transform is None else data.transform.label
    return label if label.startswith("log2") else label.capitalize()
