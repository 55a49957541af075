"""The tables of a result."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dpmix.clustering import Clustering
from dpmix.io.families import family_tables, write_motifs
from dpmix.io.tsv import write_tsv
from dpmix.sequences.result import SequenceResult
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.summaries.profiles import Profiles

Columns = dict[str, Any]
SD_NAMES = ("item_sd", "time_sd", "residual_sd")


def write_tables(result: Clustering, folder: Path) -> None:
    """Write every table of a result, at the resolution that it has."""
    for name, columns in tables(result).items():
        write_tsv(folder / name, columns)
    if isinstance(result, SequenceResult):
        write_motifs(result, folder)


def tables(result: Clustering) -> dict[str, Columns]:
    shares = {f"cluster_{k}": column for k, column in enumerate(result.probabilities.round(6).T)}
    found = {"clusters.tsv": result.columns(), "probabilities.tsv": {"id": result.ids, **shares}}
    if isinstance(result, TimeCourseResult):
        found["clusters.tsv"] = with_annotations(found["clusters.tsv"], result.data.annotations)
        found |= _time_course_tables(result)
    if isinstance(result, SequenceResult):
        annotations = result.sequences.annotations
        found["clusters.tsv"] = with_annotations(found["clusters.tsv"], annotations)
        found |= family_tables(result)
    return found


def with_annotations(columns: Columns, annotations: Mapping[str, Sequence[str]]) -> Columns:
    """The input's other columns follow ours, renamed where a name is taken."""
    joined = dict(columns)
    for name, texts in annotations.items():
        while name in joined:
            name = f"input_{name}"
        joined[name] = texts
    return joined


def _time_course_tables(result: TimeCourseResult) -> dict[str, Columns]:
    data, profiles, parts = result.data, result.profiles(), result.component_profiles()
    denoised = dict(zip(data.point_names, result.denoised.T, strict=True))
    found = {
        "cluster_curves.tsv": _curves(profiles, data),
        "cluster_summary.tsv": {"cluster": np.arange(result.n_clusters), **_spreads(profiles)},
        "components.tsv": {
            "component": np.arange(result.n_components),
            "cluster": result.component_clusters,
            **_spreads(parts),
        },
        "denoised.tsv": with_annotations({"id": data.ids}, denoised),
    }
    if data.samples:
        found["design.tsv"] = _design(data)
    if result.em is not None and result.em.choice is not None:
        found["choice.tsv"] = dict(result.em.choice.columns())
    return found


def _points(data: TimeCourses, which: Any) -> Columns:
    columns: Columns = {"group": [data.groups[j] for j in which]} if any(data.groups) else {}
    if data.times is None:
        return columns | {"condition": [data.conditions[j] for j in which]}
    return columns | {"time": [f"{time:.12g}" for time in data.times[which]]}


def _curves(profiles: Profiles, data: TimeCourses) -> Columns:
    clusters, points = np.indices(profiles.means.shape).reshape(2, -1)
    bands = {"mean": profiles.means, "lower": profiles.lower, "upper": profiles.upper}
    known = {name: band.ravel() for name, band in bands.items() if band is not None}
    return {"cluster": clusters, **_points(data, points), **known}


def _spreads(profiles: Profiles) -> Columns:
    columns: Columns = {"size": profiles.sizes}
    ends = {"": profiles.sds, "_lower": profiles.sds_lower, "_upper": profiles.sds_upper}
    for which, name in enumerate(SD_NAMES):
        columns |= {name + end: sds[:, which] for end, sds in ends.items() if sds is not None}
    return columns


def _design(data: TimeCourses) -> Columns:
    names = np.array(data.samples, dtype=object)
    points, replicates = np.nonzero(names != "")
    columns = {"sample": names[points, replicates].tolist(), **_points(data, points)}
    columns["replicate"] = replicates + 1
    if data.transform is not None and data.transform.size_factors is not None:
        columns["size_factor"] = data.transform.size_factors[points, replicates]
    return columns
