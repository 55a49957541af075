"""From tables as people have them to time courses."""

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from typing import Any

import numpy as np

from dpmix.arrays import Bools, Floats
from dpmix.clustering import counted
from dpmix.errors import InputError
from dpmix.io.design import Design, Point, Sample, slots, tidied
from dpmix.io.file_table import FileTable
from dpmix.io.frames import anndata_tables, frame_table
from dpmix.io.grid import read_grid
from dpmix.io.inference import infer_design
from dpmix.io.layouts import Matrix, as_matrix, joined
from dpmix.io.names import TALLIES, listed
from dpmix.io.options import Options
from dpmix.io.sheets import find_roles, sheet_design
from dpmix.io.table import Table
from dpmix.io.times import SECONDS
from dpmix.timecourse.data import (
    ALL_MISSING,
    LARGEST_VALUE,
    TimeCourses,
    all_missing,
    check_size,
    reasons_from,
)
from dpmix.timecourse.transforms import (
    Transform,
    choose_transform,
    parse_request,
    series_have_own_levels,
    size_factors,
)

FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")  # MaxQuant
OWN_LEVELS = (
    "Most items have another level in each replicate series, as after separate runs, which would "
    "hide their responses. --transform centre keeps those levels."
)


def read_table(
    source: Any,
    samples: Any = None,
    *,
    times: Any = None,
    replicates: int | None = None,
    transform: str = "auto",
    like: TimeCourses | None = None,
    **options: Any,
) -> TimeCourses:
    """Read a file, a pandas or polars frame or AnnData, or a list of them to join on ID.

    The design comes from the sheet `samples`, from `times` and `replicates`, or from the headers.
    `transform` is chosen from the values, unless it is named. With `like`, such as `result.data`,
    new items are arranged and transformed as those were. The result's `notes` say what was
    understood. The further `options` are those of `dpmix fit`: `where`, `subset`, `columns`,
    `worksheet`, `decimal`, and `id_column`, `value_column`, `sample_column`, `time_column`,
    `replicate_column` and `group_column`.
    """
    if unknown := set(options) - {field.name for field in fields(Options)}:
        raise TypeError(f"read_table() has no option {min(unknown)!r}")
    settings = Options(samples=samples, times=times, replicates=replicates, **options)
    centring = parse_request(transform)[1]
    if hasattr(source, "obs_names"):
        source, obs = anndata_tables(source)
        roles = find_roles(obs, settings, range(1, len(obs.names)))
        if samples is None and times is None and (roles.time or roles.groups):
            settings = replace(settings, samples=obs)
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("there is no table to read")
    titles = ["the frame"] if len(sources) == 1 else [f"frame {n + 1}" for n in range(len(sources))]
    matrix = joined(
        [
            as_matrix(_table(one, title, settings), settings)
            for one, title in zip(sources, titles, strict=True)
        ]
    )
    design = _design(matrix, settings, like)
    # Replicates without labels are ordered by their values, so that the columns' order is moot.
    by_values = like is None and centring != "centre-replicates"
    values, names = _arranged(matrix, design, like, by_values)
    return _finished(matrix, design, values, names, transform, like)


def _table(source: Any, title: str, options: Options) -> Table:
    if isinstance(source, str | PathLike):
        return FileTable(read_grid(source, options.worksheet), options.decimal)
    return source if isinstance(source, Table) else frame_table(source, title)


def _design(matrix: Matrix, options: Options, like: TimeCourses | None) -> Design:
    if options.samples is not None:
        if options.times is not None or options.replicates is not None:
            raise InputError("give a sample sheet, or --times and --replicates, but not both")
        sheet = _table(options.samples, "the sample sheet", Options())
        design = sheet_design(sheet, matrix.names, matrix.source, options)
        return replace(design, notes=sheet.notes + design.notes)
    if like is not None and options.times is None and (known := _known_design(matrix, like)):
        return known
    design = infer_design(matrix, options)
    if matrix.design is not None or not (conditions := options.conditions()):
        return design
    groups = sorted({sample.group for sample in design.samples})
    wanted = set().union(*conditions.values())
    if not wanted <= set(groups):
        raise InputError(
            f"without a sample sheet, --where chooses among the groups of {matrix.source}: "
            f"{listed(groups)}"
        )
    return replace(design, samples=tidied([s for s in design.samples if s.group in wanted]))


def _points(data: TimeCourses) -> list[Point]:
    if data.times is None:
        return [(condition, None) for condition in data.conditions]
    return list(zip(data.groups, data.times.tolist(), strict=True))


def _known_design(matrix: Matrix, like: TimeCourses) -> Design | None:
    """Samples that have the fitted samples' names go where those went."""
    known = {
        name: Sample(name, *point, str(replicate))
        for point, names in zip(_points(like), like.samples, strict=False)
        for replicate, name in enumerate(names)
        if name
    }
    names = set(matrix.names)
    if known and (names <= set(known) or (names >= set(known) and not matrix.files)):
        return Design([sample for name, sample in known.items() if name in names], like.time_unit)
    return None


def _arranged(
    matrix: Matrix, design: Design, like: TimeCourses | None, by_values: bool
) -> tuple[Floats, dict[Point, list[str]]]:
    column = {name: place for place, name in enumerate(matrix.names)}

    def tie_break(name: str) -> Any:
        own = matrix.values[:, column[name]]
        return np.nan_to_num(own + 0.0).tobytes() if by_values else column[name]

    names = slots(design.samples, tie_break)
    if like is not None:
        names = _at_fitted_points(names, design.unit, like, matrix.source)
    places = np.array([[column.get(name, -1) for name in own] for own in names.values()])
    check_size(len(matrix.ids), *places.shape)
    values = matrix.values.take(places, axis=1)
    values[:, places < 0] = np.nan
    return values, names


def _at_fitted_points(
    names: dict[Point, list[str]], unit: str, like: TimeCourses, source: str
) -> dict[Point, list[str]]:
    scale = SECONDS[unit] / SECONDS[like.time_unit] if unit and like.time_unit else 1.0
    fitted = {(group, time and f"{time:.9g}"): (group, time) for group, time in _points(like)}
    arranged = dict.fromkeys(fitted.values(), [""] * len(next(iter(names.values()))))
    for (group, time), own in names.items():
        if (key := (group, time and f"{time * scale:.9g}")) not in fitted:
            raise InputError(
                f"{source}: the sample {max(own)!r} is at none of the fitted points, "
                f"{listed(like.point_names, 8)}. Give its design with --times or --samples"
            )
        arranged[fitted[key]] = own
    return arranged


def _finished(
    matrix: Matrix,
    design: Design,
    values: Floats,
    names: dict[Point, list[str]],
    request: str,
    like: TimeCourses | None,
) -> TimeCourses:
    if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST_VALUE:
        raise InputError(f"{matrix.source} holds values beyond {LARGEST_VALUE:g}: write NA there")
    unfit = _not_items(matrix) | {ALL_MISSING: all_missing(values)}
    usable = ~np.logical_or.reduce(list(unfit.values()))
    if not usable.any():
        raise InputError(f"{matrix.source} holds no values: every sample's cell is missing")
    has_times = next(iter(names))[1] is not None
    groups = [group * has_times for group, _ in names]
    codes = np.unique(groups, return_inverse=True)[1]
    n_missing = int(np.isnan(values).sum()) - len(values) * sum(
        own.count("") for own in names.values()
    )
    judged = values if usable.all() else values[usable]
    why = []
    try:
        if like is None:
            transform = choose_transform(judged, request)
            is_open = transform.centring and not parse_request(request)[1]
            if (
                is_open
                and _is_one_course(design, names)
                and series_have_own_levels(judged, transform)
            ):
                transform, why = replace(transform, centring="centre-replicates"), [OWN_LEVELS]
        else:
            transform = _remembered(like, matrix.ids, values, judged, names, codes)
        values, dropped = transform.apply(values, codes)
    except InputError as error:
        raise InputError(f"{matrix.source}: {error}") from None
    unfit[ALL_MISSING] = all_missing(values)
    data = TimeCourses(
        values=values,
        times=np.array([time for _, time in names]) if has_times else None,
        groups=groups,
        conditions=[group if time is None else f"{time:.12g}" for group, time in names],
        ids=matrix.ids,
        reasons=reasons_from(unfit | dropped),
        centred=bool(transform.centring) or bool(like and like.centred),
        time_unit=like.time_unit if like else design.unit,
        annotations=matrix.annotations,
        samples=list(names.values()),
        transform=transform,
    )
    notes = [_shape_note(data, n_missing), *matrix.notes, *design.notes, transform.describe()]
    return replace(data, notes=notes + why + _left_out_notes(data))


def _is_one_course(design: Design, names: Mapping[Point, list[str]]) -> bool:
    """Whether there is one time course, each of whose replicates has a label of its own."""
    label = {sample.name: sample.replicate for sample in design.samples}
    series = [{label[name] for name in own if name} for own in zip(*names.values(), strict=True)]
    is_labelled = all(len(labels) == 1 and "" not in labels for labels in series)
    n_labels, n_groups = len(set(label.values())), len({group for group, _ in names})
    return is_labelled and n_labels == len(series) and n_groups == 1


def _not_items(matrix: Matrix) -> dict[str, Bools]:
    unfit = {}
    if tallies := set(filter(TALLIES.fullmatch, matrix.ids)):
        unfit["a tally, not an item"] = np.array([name in tallies for name in matrix.ids])
    for title, cells in matrix.annotations.items():
        if (flag := title.replace(".", " ")) in FLAGS:
            unfit[f"flagged as {flag.lower()}"] = np.array([cell == "+" for cell in cells])
    return unfit


def _remembered(
    like: TimeCourses,
    ids: list[str],
    values: Floats,
    judged: Floats,
    names: Mapping[Point, list[str]],
    groups: Any,
) -> Transform:
    """The fitted samples keep their size factors. Other libraries get their own."""
    transform = replace(like.transform or Transform(), inherited=True)
    if transform.size_factors is None:
        return transform
    factor = dict(zip(np.ravel(like.samples).tolist(), transform.size_factors.flat, strict=True))
    if all(name in factor for own in names.values() for name in own if name):
        factors = np.array(
            [[factor[name] if name else 1.0 for name in own] for own in names.values()]
        )
        kept = replace(transform, size_factors=factors)
        fitted = {name: row for row, name in enumerate(like.ids) if not like.reasons[row]}
        pairs = [(row, fitted[name]) for row, name in enumerate(ids) if name in fitted][:200]
        if not pairs or sorted(np.ravel(like.samples)) != sorted(np.ravel(list(names.values()))):
            return kept
        # The same names with other values are a new experiment.
        new, old = map(list, zip(*pairs, strict=True))
        again, before = np.sort(kept.apply(values[new], groups)[0]), np.sort(like.values[old])
        if np.isclose(again, before, atol=1e-4, equal_nan=True).all(axis=(1, 2)).mean() > 0.5:
            return kept
    return replace(transform, size_factors=size_factors(judged))


def _shape_note(data: TimeCourses, n_missing: int) -> str:
    sizes = sorted({len(own) - own.count("") for own in data.samples})
    replicates = f"{sizes[0]} to " * (len(sizes) > 1) + counted(sizes[-1], "replicate")
    if data.times is None:
        points = f"{counted(len(data.conditions), 'condition')} ({listed(data.conditions, 4)})"
    else:
        times = [f"{time:g}" for time in np.unique(data.times)]
        shown = ", ".join(times if len(times) <= 20 else [*times[:6], "...", times[-1]])
        points = f"{counted(len(times), 'time')} ({f'{shown} {data.time_unit}'.strip()})"
        if len(groups := dict.fromkeys(data.groups)) > 1:
            points = f"{len(groups)} groups ({listed(groups)}) x {points}"
            if len(data.times) < len(groups) * len(times):
                points += f", in {len(data.times)} combinations,"
    missing = counted(n_missing, "missing cell")
    return f"Read {counted(len(data.ids), 'item')}: {points} x {replicates}; {missing}."


def _left_out_notes(data: TimeCourses) -> list[str]:
    reasons = sorted(set(data.reasons) - {""})
    counts = "; ".join(f"{data.reasons.count(reason):,} {reason}" for reason in reasons)
    return [f"Left out: {counts}."] * bool(reasons)
