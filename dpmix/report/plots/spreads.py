"""The three standard deviations of each cluster."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from dpmix.kernel_types import ITEM, RESIDUAL, TIME
from dpmix.report.palette import INK, colour
from dpmix.report.plots.panels import WIDTH, Grid, Target, chosen_clusters, expect
from dpmix.report.plots.style import LINE, number_axis, styled
from dpmix.timecourse.result import TimeCourseResult

TITLES = {ITEM: "Item: level", TIME: "Time: shape", RESIDUAL: "Residual: replicates"}


@styled
def spreads(
    result: TimeCourseResult,
    ax: Target = None,
    *,
    clusters: ArrayLike | None = None,
    level: float = 0.95,
) -> list[Axes]:
    """The item, time and residual standard deviations by cluster, with credible intervals.

    One that the design hides, such as the item's in centred data, has no panel.
    """
    profiles = expect(result, TimeCourseResult).profiles(level)
    shown = chosen_clusters(clusters, result.n_clusters)
    kinds = [kind for kind in TITLES if profiles.sds[:, kind].any()]
    titles = TITLES if TIME in kinds else TITLES | {RESIDUAL: "Time and residual together"}
    grid = Grid(
        height=max(len(shown) * (0.2 if len(shown) <= 12 else LINE), 0.5),
        width=min(WIDTH, 1.2 + 3 * len(kinds)),
        columns=len(kinds),
        left=0.5,
        right=0.25,
        top=0.25,
        across=0.4,
    )
    axes, rows = grid.panels(ax, len(kinds)), np.arange(len(shown))
    shades = [colour(cluster) for cluster in shown]
    highest = (profiles.sds if profiles.sds_upper is None else profiles.sds_upper)[shown].max()
    for panel, kind in zip(axes, kinds, strict=True):
        panel.set(xlim=(0, 1.06 * highest), ylim=(len(shown) - 0.4, -0.6))
        panel.hlines(rows, 0, 1.06 * highest, color="#eceef2", linewidth=0.5, zorder=0)
        if profiles.sds_lower is not None and profiles.sds_upper is not None:
            ends = profiles.sds_lower[shown, kind], profiles.sds_upper[shown, kind]
            panel.hlines(rows, *ends, colors=shades, linewidth=1.6)
        sds = profiles.sds[shown, kind]
        panel.scatter(sds, rows, s=22, c=shades, edgecolors=INK, linewidths=0.4, zorder=3)
        number_axis(panel.xaxis, 4)
        panel.set_yticks([])
        panel.set_title(titles[kind], fontweight="bold")
        panel.set_xlabel("Standard deviation")
    axes[0].set_yticks(rows, [str(cluster) for cluster in shown])
    axes[0].set_ylabel("Cluster")
    return axes
