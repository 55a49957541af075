"""The design of a table that has no sheet: from its headers, its files and --times."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from dpmix.errors import InputError
from dpmix.io.design import Design, Sample, UnclearDesign, by_point, tidied
from dpmix.io.headers import marks_a_time, read_headers
from dpmix.io.layouts import Matrix
from dpmix.io.names import listed, shape
from dpmix.io.options import Options
from dpmix.io.times import listed_times

REMEDY = "Give a sample sheet with --samples, or the times with --times"


def infer_design(matrix: Matrix, options: Options) -> Design:
    given, unit = ([], "") if options.times is None else listed_times(options.times)
    if len(given) == len(matrix.headers) > len(set(given)):
        return _by_position(matrix, given, unit, 1)
    try:
        design = matrix.design or _from_names(matrix, len(set(given)) or None, options.replicates)
    except UnclearDesign as doubt:
        if given and not (matrix.files and "files" in str(doubt)):
            return _by_position(matrix, given, unit, options.replicates)
        if options.replicates and not any(sample.time for sample in doubt.guess):
            return _by_position(matrix, [], unit, options.replicates)
        guess = [replace(s, name=n) for s, n in zip(doubt.guess, matrix.names, strict=True)]
        raise UnclearDesign(f"{matrix.source}: {doubt}. {REMEDY}.", guess, doubt.unit) from None
    if given:
        design = _with_times(matrix, design, given, unit, options.replicates)
    most = max(map(len, by_point(design.samples).values()))
    if options.replicates not in (None, most):
        if most == 1 and not any(map(marks_a_time, matrix.headers)):
            return _by_position(matrix, given, unit, options.replicates)
        raise InputError(
            f"{matrix.source}: the headers show {most} replicates, not the {options.replicates} "
            "of --replicates. Leave it out, or give a sample sheet with --samples"
        )
    return design


def _from_names(matrix: Matrix, n_times: int | None, n_replicates: int | None) -> Design:
    names, files = matrix.names, matrix.files
    repeats_across = len(set(zip(files, matrix.headers, strict=False))) > len(set(matrix.headers))
    by_file = repeats_across and not any(map(marks_a_time, matrix.headers))
    if by_file and all(map(marks_a_time, files)):  # a file for each time
        return read_headers(names, n_times, n_replicates)
    design = read_headers(matrix.headers, n_times, n_replicates)
    samples = [replace(s, name=name) for s, name in zip(design.samples, names, strict=True)]
    if not repeats_across:
        return replace(design, samples=samples)
    own = list(zip(samples, files, strict=True))
    as_replicates = [replace(s, replicate=f"{file} {s.replicate}".strip()) for s, file in own]
    kinds = {re.sub(r"(?<![a-z])[a-z]$|(?<=rep)[a-z]$", "", shape(file).lower()) for file in files}
    if len(kinds) > 1:
        doubt = f"the files {listed(sorted(set(files)), 3)} may be replicates, or groups"
        raise UnclearDesign(doubt, as_replicates, design.unit)
    return replace(design, samples=as_replicates)


def _with_times(
    matrix: Matrix, design: Design, given: list[float], unit: str, n_replicates: int | None
) -> Design:
    """The given times replace the headers' own in rising order, or conditions as they come."""
    samples = design.samples
    if len(set(given)) < len(given):
        return _by_position(matrix, given, unit, n_replicates)
    own = sorted({sample.time for sample in samples if sample.time is not None})
    groups = list(dict.fromkeys(sample.group for sample in samples))
    if own == sorted(given):
        return replace(design, unit=unit or design.unit)
    if len(own) == len(given):
        new = dict(zip(own, given, strict=True))
        return Design([replace(s, time=new[s.time or 0]) for s in samples], unit)
    if not own and len(groups) == len(given):
        time = dict(zip(groups, given, strict=True))
        note = f"Gave the times to {listed(groups)}, in that order."
        return Design([replace(s, group="", time=time[s.group]) for s in samples], unit, [note])
    is_serial = len(by_point(samples)) == len(samples) and set(np.diff(own)) <= {1}
    is_bare = is_serial or (not own and len(given) == len(samples))
    if is_bare and matrix.design is None and not any(map(marks_a_time, matrix.headers)):
        return _by_position(matrix, given, unit, n_replicates)
    raise InputError(
        f"{matrix.source} shows {len(own or groups)} times or conditions, but --times lists "
        f"{len(given)}. List one for each, or give a sample sheet with --samples"
    )


def _by_position(matrix: Matrix, times: list[float], unit: str, n_replicates: int | None) -> Design:
    """Neighbouring columns are replicates, and so are files that each hold every time."""
    names = matrix.names
    width = len(names)
    if matrix.files and len(widths := set(Counter(matrix.files).values())) == 1 and times:
        width = min(widths) if min(widths) % len(times) == 0 else width
    n_files = len(names) // width
    run = width // len(times) if times else n_replicates or 1
    n_points = len(times) or width // run
    if not run or n_points * run != width or n_replicates not in (None, run * n_files):
        wanted = f"{len(times)} times" if times else "whole times"
        raise InputError(
            f"{matrix.source} has {len(names)} samples ({listed(names, 3)}), which do not make "
            f"{wanted} x {n_replicates or 'equal'} replicates. Correct --times or --replicates, "
            "or give a sample sheet with --samples"
        )
    steps = times or list(map(float, range(1, n_points + 1)))
    samples = [
        Sample(name, "", steps[place % width // run], str(place // width * run + place % run + 1))
        for place, name in enumerate(names)
    ]
    if n_files == 1 and min(run, n_points) > 1 and _runs_series_by_series(matrix, n_points, run):
        guess = [
            Sample(name, "", steps[place % n_points], str(place // n_points + 1))
            for place, name in enumerate(names)
        ]
        raise UnclearDesign(
            f"{matrix.source}: each {run} neighbouring columns may be the replicates of one time, "
            "but the values look more like one whole series after another. Give a sample sheet "
            "with --samples, or list a time for every column in --times.",
            guess,
            unit,
        )
    notes = [f"Took each {run} neighbouring columns as replicates."] * (run > 1)
    notes += ["Took the times as evenly spaced: give --times if they are not."] * (not times)
    return Design(tidied(samples), unit, notes)


def _runs_series_by_series(matrix: Matrix, n_points: int, n_replicates: int) -> bool:
    values = matrix.values[:: max(len(matrix.values) // 2000, 1)]
    values = values[~np.isnan(values).any(axis=1)]
    if len(values) < 10:
        return False
    values = np.arcsinh(values)
    values -= np.median(values, axis=0)
    neighbours = values.reshape(-1, n_points, n_replicates).var(axis=2).mean()
    return bool(values.reshape(-1, n_replicates, n_points).var(axis=1).mean() < 0.8 * neighbours)
