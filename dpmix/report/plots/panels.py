"""Lays panels out by arithmetic, in inches: matplotlib's layout engines draw everything twice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dpmix.errors import InputError, check_count

Kind = TypeVar("Kind")
Target = Axes | Sequence[Axes] | np.ndarray | Figure | None
"""Where to draw: on these axes, on an empty figure, or with None on a new pyplot figure."""

WIDTH = 7.2  # two columns of a journal
LABEL = 0.2  # the room for an axis label
MOST_CLUSTERS = 200  # in one figure, unless more are named


@dataclass(frozen=True)
class Grid:
    """`height` is one panel's, `width` the whole figure's. `across` and `down` part the panels."""

    height: float
    width: float = WIDTH
    columns: int = 1
    left: float = 0.6
    right: float = 0.15
    top: float = 0.12
    bottom: float = 0.42
    across: float = 0.2
    down: float = 0.35

    @property
    def panel_width(self) -> float:
        gaps = self.left + self.right + self.across * (self.columns - 1)
        return (self.width - gaps) / self.columns

    @staticmethod
    def lays_out(target: Target) -> bool:
        return isinstance(target, Figure | None)

    def panels(self, target: Target, count: int) -> list[Axes]:
        if not isinstance(target, Figure | None):
            given = np.array(target, dtype=object).ravel().tolist()
            if len(given) < count or not all(isinstance(ax, Axes) for ax in given):
                raise InputError(f"this plot needs {count} matplotlib axes, or an empty figure")
            return given[:count]
        if target is None:
            import matplotlib.pyplot as plt

            target = plt.figure()
        rows, pitch = -(-count // self.columns), self.height + self.down
        total = self.top + rows * pitch - self.down + self.bottom
        target.set_layout_engine("none")
        target.set_size_inches(self.width, total)
        axes = []
        for row, column in (divmod(number, self.columns) for number in range(count)):
            x = self.left + column * (self.panel_width + self.across)
            y = total - self.top - row * pitch - self.height
            box = x / self.width, y / total, self.panel_width / self.width, self.height / total
            axes.append(target.add_axes(box))
        return axes

    def panel(self, target: Target) -> Axes:
        return self.panels(target, 1)[0]


def column_count(n_panels: int, most: int) -> int:
    """For a grid that is about square, with its last row as full as may be."""
    columns = max(min(most, n_panels if n_panels < 4 else math.ceil(n_panels**0.5)), 1)
    return math.ceil(n_panels / math.ceil(n_panels / columns))


def inches(ax: Axes) -> tuple[float, float]:
    dpi = ax.figure.dpi
    return ax.bbox.width / dpi, ax.bbox.height / dpi


def expect(given: Kind, kind: type) -> Kind:
    if not isinstance(given, kind):
        raise InputError(f"this plot shows a {kind.__name__}, not a {type(given).__name__}")
    return given


def chosen_clusters(clusters: Any, n_clusters: int) -> list[int]:
    if clusters is None:
        return list(range(min(n_clusters, MOST_CLUSTERS)))
    chosen = [check_count("a cluster", k, least=0) for k in np.ravel(clusters).tolist()]
    if not chosen or max(chosen) >= n_clusters:
        raise InputError(f"clusters must be one or more numbers from 0 to {n_clusters - 1}")
    return chosen
