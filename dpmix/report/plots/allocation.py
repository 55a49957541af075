"""The principal components of the allocation matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.clustering import Clustering
from dpmix.errors import InputError
from dpmix.parallel import serial_blas
from dpmix.partitions import evenly_spaced
from dpmix.report.items import members_of
from dpmix.report.palette import PALETTE, colour
from dpmix.report.plots.panels import Grid, Target, chosen_clusters, expect
from dpmix.report.plots.style import number_axis, padded, styled

MARKERS = "o^sDvP<X>"  # one for each round of the colours
MOST_DOTS = 2500
CELLS = 150  # along each axis; a second dot in a cell would add nothing
GOLDEN_ANGLE = 2.4
JITTER = 0.01  # of an axis: sure items, even of different clusters, may fall on one spot
KEY_ROWS = 20


@styled
def allocation(result: Clustering, ax: Target = None, *, matrix: ArrayLike | None = None) -> Axes:
    """The items on the first two principal components of their probabilities, with jitter.

    `matrix` replaces `result.probabilities`: pass `result.allocation_matrix()` for the one that
    Stephens's relabelling gives over the components.
    """
    used = expect(result, Clustering).labels >= 0
    table = np.asarray(result.probabilities if matrix is None else matrix, dtype=float)
    if table.ndim != 2 or len(table) != len(used) or not np.isfinite(table[used]).all():
        raise InputError(f"matrix must hold a row of probabilities for each of {len(used)} items")
    scores, shares = principal_components(table[used])
    jitter = JITTER * np.where(shares > 0, np.ptp(scores, axis=0), 1)
    turns = GOLDEN_ANGLE * result.labels[used]  # each cluster leans its own way
    scores += jitter * np.column_stack([np.cos(turns), np.sin(turns)])
    scores += np.random.default_rng(0).uniform(-jitter, jitter, scores.shape)
    shown = chosen_clusters(None, result.n_clusters)
    key_columns = -(-len(shown) // KEY_ROWS)
    right = 0.35 + 0.42 * key_columns
    panel = Grid(3.4, width=4.6 + right, right=right).panel(ax)
    limits = [padded(np.append(own, [-0.1, 0.1])) for own in scores.T]
    cells = np.round(scores / np.ptp(limits, axis=1) * CELLS) @ [1, 2 * CELLS]
    members, lines = members_of(result.labels[used], result.n_clusters), []
    for k in shown:
        own = members[k][np.unique(cells[members[k]], return_index=True)[1]]
        x, y = scores[own[evenly_spaced(len(own), max(MOST_DOTS // len(shown), 20))]].T
        marker = MARKERS[k // len(PALETTE) % len(MARKERS)]
        dots = Line2D(x, y, ls="", marker=marker, ms=4.5, mew=0.3, mec="white", color=colour(k))
        lines.append(panel.add_line(dots))
    panel.set(xlim=limits[0], ylim=limits[1])
    for number, axis in enumerate((panel.xaxis, panel.yaxis)):
        number_axis(axis)
        axis.set_label_text(f"Principal component {number + 1} ({shares[number]:.0%} of variance)")
    panel.legend(
        lines,
        [str(k) for k in shown],
        title="Cluster",
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=key_columns,
        handlelength=1,
        handletextpad=0.3,
        columnspacing=0.7,
        labelspacing=0.45,
        borderaxespad=0,
    )
    return panel


def principal_components(table: Floats) -> tuple[Floats, Floats]:
    """(n, 2) scores, and the share of the variance along each."""
    centred = np.pad(table - table.mean(axis=0), ((0, 0), (0, max(2 - table.shape[1], 0))))
    with serial_blas():
        variances, directions = np.linalg.eigh(centred.T @ centred)
        variances, directions = np.maximum(variances[::-1], 0), directions[:, :-3:-1]
        directions *= np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
        is_real = variances[:2] > max(1e-12 * variances[0], 1e-20)
        shares = variances[:2] * is_real / max(variances.sum(), 1e-300)
        return centred @ (directions * is_real), shares
