"""How a fit went: the sampler's traces, EM's objective, and the choice of K."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from dpmix.clustering import Clustering
from dpmix.em.record import Record
from dpmix.errors import InputError
from dpmix.partitions import evenly_spaced
from dpmix.report.palette import INK, MUTED
from dpmix.report.plots.panels import LABEL, Grid, Target, expect
from dpmix.report.plots.style import number_axis, number_margin, padded, styled
from dpmix.timecourse.result import TimeCourseResult

TRACES = {"loglik": "Log likelihood", "n_components": "Components", "alpha": "Concentration α"}
CHAIN_COLOURS = ("#000000", "#0072b2", "#e69f00", "#d55e00")  # none is a cluster's
MOST_STEPS = 400
SCORES = {
    "held_out": "Held-out log likelihood",
    "evidence": "Log marginal likelihood",
    "bic": "BIC (lower is better)",
}


@styled
def traces(result: TimeCourseResult, ax: Target = None) -> list[Axes]:
    """Four panels: each chain's log likelihood, number of components and α after warm-up, and
    the posterior of the number of components."""
    if expect(result, TimeCourseResult).em is not None:
        raise InputError("an EM fit has no traces: dpmix.plot.history shows how it went")
    n_chains, n_draws = result.trace["loglik"].shape
    steps = evenly_spaced(n_draws, MOST_STEPS)
    sweeps = result.run.sweeps - n_draws + 1 + steps
    limits = {name: padded(result.trace[name][:, steps]) for name in TRACES}
    limits["n_components"] = padded(np.add.outer(limits["n_components"], [-0.6, 0.6]), 0)
    left = LABEL + number_margin(*limits.values())
    grid = Grid(1.35, columns=2, left=left, right=0.25, top=0.3, across=left + 0.15, down=0.5)
    axes = grid.panels(ax, 4)
    for panel, (name, title) in zip((axes[0], axes[2], axes[1]), TRACES.items(), strict=True):
        for chain, trace in enumerate(result.trace[name]):
            shade = CHAIN_COLOURS[chain % len(CHAIN_COLOURS)]
            panel.plot(
                sweeps, trace[steps], "-" if n_draws > 1 else ".", c=shade, lw=0.5, alpha=0.7
            )
        panel.set(xlabel="Sweep", ylabel=title, xlim=padded(sweeps, 0.01), ylim=limits[name])
        number_axis(panel.xaxis, 4, whole=True)
        number_axis(panel.yaxis, 4, whole=name == "n_components")
    if 1 < n_chains <= len(CHAIN_COLOURS):
        names = [f"Chain {chain}" for chain in range(n_chains)]
        key = axes[0].legend(
            names, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, handlelength=1, columnspacing=1
        )
        for line in key.get_lines():
            line.set(linewidth=1.5, alpha=1)
    _posterior(axes[3], result.n_components_posterior)
    return axes


@styled
def history(result: Clustering, ax: Target = None) -> Axes:
    """EM's objective at the winning start, and after each iteration."""
    objective = _record(result).history
    limits = padded(objective)
    panel = Grid(1.9, width=4.6, left=LABEL + number_margin(limits)).panel(ax)
    panel.plot(objective, color=INK, linewidth=1, marker="o" * (len(objective) <= 60), ms=3)
    panel.set(xlabel="Iteration", ylabel="Log likelihood + log prior", ylim=limits)
    number_axis(panel.xaxis, 6, whole=True)
    number_axis(panel.yaxis)
    return panel


@styled
def choice(result: Clustering, ax: Target = None) -> list[Axes]:
    """Two panels: the score that chose the number of components, and BIC."""
    table = _record(result).choice
    if table is None:
        raise InputError("the number of components was given, so there is no choice to show")
    scores = {name: getattr(table, name) for name in (table.criterion, "bic")}
    errors: dict[str, Any] = {"held_out": table.held_out_error}
    limits = {
        name: padded(score + np.outer([-1, 1], errors.get(name, 0)))
        for name, score in scores.items()
    }
    left = LABEL + number_margin(*limits.values())
    axes = Grid(1.9, columns=2, left=left, top=0.25, across=left + 0.15).panels(ax, 2)
    for panel, (name, score) in zip(axes, scores.items(), strict=True):
        panel.axvline(table.chosen, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
        panel.errorbar(table.n_components, score, errors.get(name), c=INK, lw=1, marker="o", ms=3)
        panel.set(xlabel="Number of components", ylabel=SCORES[name], ylim=limits[name])
        number_axis(panel.xaxis, 8, whole=True)
        number_axis(panel.yaxis)
    axes[0].set_title(f"Chosen: {table.chosen}", fontweight="bold")
    axes[1].set_title("For comparison", color=MUTED)
    return axes


def _posterior(ax: Axes, posterior: dict[int, float]) -> None:
    bars = [
        [(k - 0.4, 0), (k - 0.4, share), (k + 0.4, share), (k + 0.4, 0)]
        for k, share in posterior.items()
    ]
    ax.add_collection(PolyCollection(bars, facecolors=MUTED, linewidths=0), autolim=False)
    ax.set(xlabel="Number of components", ylabel="Posterior probability")
    ax.set(
        xlim=(min(posterior) - 1.5, max(posterior) + 1.5), ylim=(0, 1.05 * max(posterior.values()))
    )
    number_axis(ax.xaxis, 7, whole=True)
    number_axis(ax.yaxis, 4)


def _record(result: Clustering) -> Record:
    record = getattr(expect(result, Clustering), "em", None)
    if record is None:
        raise InputError("this result is not from EM: dpmix.plot.traces shows how it went")
    return record
