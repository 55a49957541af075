"""Plots of results, on matplotlib.

Each function takes a result and, as `ax`, where to draw: one axes (or one for each panel), an
empty figure to lay out, or nothing for a new pyplot figure. It returns the axes that it drew on.
"""

from dpmix.report.palette import colour
from dpmix.report.plots.allocation import allocation
from dpmix.report.plots.curves import curves, simulation
from dpmix.report.plots.logos import logos
from dpmix.report.plots.matrices import heatmap, similarity
from dpmix.report.plots.runs import choice, history, traces
from dpmix.report.plots.spreads import spreads
from dpmix.report.plots.tree import tree

__all__ = [
    "allocation",
    "choice",
    "colour",
    "curves",
    "heatmap",
    "history",
    "logos",
    "similarity",
    "simulation",
    "spreads",
    "traces",
    "tree",
]
