"""The page's tables: of clusters, and of items as the data that its script shows."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from dpmix.arrays import Floats
from dpmix.report.figures import Result
from dpmix.report.items import item_curves
from dpmix.report.palette import colour
from dpmix.report.plots.points import PointAxis
from dpmix.report.plots.style import fitted
from dpmix.report.verdict import SURE, own_probabilities, percent
from dpmix.timecourse.result import TimeCourseResult

SPARE_BYTES = 3_000_000  # for annotations and sequences, in a page of up to 30,000 items
MOST_POINTS = 1_500_000  # in the items' small curves
MISSING = 255


@dataclass(frozen=True)
class ClusterRow:
    colour: str
    cells: dict[str, str]


def cluster_rows(result: Result) -> list[ClusterRow]:
    sizes, used = result.sizes, result.labels >= 0
    n_sure = np.bincount(result.labels[used], own_probabilities(result)[used] >= SURE, len(sizes))
    columns = {"Items": [f"{size:,}" for size in sizes]}
    if not getattr(result, "hard", False):
        columns["Clearly placed"] = list(map(percent, n_sure / np.maximum(sizes, 1)))
    if isinstance(result, TimeCourseResult):
        if result.merged:
            columns["Components"] = list(map(str, np.bincount(result.component_clusters)))
        if result.em is None and len(result.diagnostics.agreement) > 1:
            columns["Chains agree"] = list(map(percent, result.diagnostics.agreement.min(axis=0)))
    else:
        if result.family_names:
            columns["Label"] = list(result.family_names)
        if not result.shared:
            columns["Consensus"] = [fitted(letters, 4.5) for letters in result.consensus]
    return [
        ClusterRow(colour(k), {title: cells[k] for title, cells in columns.items()})
        for k in range(len(sizes))
    ]


def item_data(result: Result) -> tuple[dict[str, Any], list[str]]:
    """What the script needs, and the names of the columns that were too large to go in."""
    own = result.columns()
    source = result.data if isinstance(result, TimeCourseResult) else result.sequences
    extra = dict(source.annotations)
    if not isinstance(result, TimeCourseResult):
        extra = {"sequence": own["sequence"]} | {
            "input_" * (name == "sequence") + name: texts for name, texts in extra.items()
        }
    too_large = _too_large(extra, SPARE_BYTES * max(len(result.labels) / 30_000, 1))
    columns = [_column("name", "ID", own["id"])]
    columns += [_column("name", name, extra[name]) for name in extra if name not in too_large]
    columns.append(_column("cluster", "Cluster", own["cluster"]))
    columns.append(_column("probability", "Probability", own["probability"]))
    if (has_second := own["second_probability"] >= 0.001).any():
        second = np.where(has_second, own["second_cluster"], -1)
        its_probability = np.where(has_second, own["second_probability"], np.nan)
        columns.append(_column("cluster", "Second choice", second))
        columns.append(_column("probability", "Its probability", its_probability))
    if isinstance(result, TimeCourseResult) and result.merged:
        columns.append(_column("number", "Component", own["component"]))
    data = {
        "columns": columns,
        "reasons": {row: reason for row, reason in enumerate(own["reason"]) if reason},
        "colours": [colour(k) for k in range(result.n_clusters)],
    }
    if isinstance(result, TimeCourseResult) and result.data.values.shape[1] > 1:
        return data | {"curves": _small_curves(result)}, too_large
    return data, too_large


def _too_large(columns: dict[str, Any], room: float) -> list[str]:
    sizes = {
        name: len("".join(texts).encode(errors="replace")) + 3 * len(texts)
        for name, texts in columns.items()
    }
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    totals = np.cumsum([sizes[name] for name in smallest_first])
    return [name for name, total in zip(smallest_first, totals, strict=True) if total > room]


def _column(kind: str, title: str, values: Any) -> dict[str, Any]:
    """Numbers are whole, and -1 for none. Probabilities are thousandths, rounded down so that a
    threshold picks the same items as it does in the tables."""
    if kind == "probability":
        values = np.nan_to_num(np.floor(values.round(6) * 1000 + 1e-9), nan=-1).astype(int)
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    return {"kind": kind, "title": title, "values": listed}


def _small_curves(result: TimeCourseResult) -> dict[str, Any]:
    points, means = PointAxis(result.data), result.profiles().means
    usual = float(np.ptp(means, axis=1).max())
    found = {
        "x": ((points.x - points.limits[0]) / points.length).round(4).tolist(),
        "groups": [own.tolist() for own in points.members],
        "clusters": _as_bytes(means, usual / 2),
    }
    if len(result.labels) * len(points.x) <= MOST_POINTS:
        found["items"] = _as_bytes(item_curves(result.data, slice(None)), usual / 2)
    return found


def _as_bytes(curves: Floats, least_range: float) -> str:
    """A byte for each height. A curve fills its box, unless it is nearly flat."""
    low, high = (end.reduce(curves, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
    heights = (curves - (low + high) / 2) / np.fmax(high - low, least_range or 1.0) + 0.5
    packed = np.nan_to_num(np.round(heights * (MISSING - 1)), nan=MISSING).astype(np.uint8)
    return base64.b64encode(packed.tobytes()).decode()
