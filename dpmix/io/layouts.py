"""Wide, long and transposed tables, and several files, as one matrix of items by samples."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, count
from pathlib import PurePath

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError
from dpmix.io import names as usual
from dpmix.io.columns import id_column, label_columns, sample_columns
from dpmix.io.design import Design
from dpmix.io.headers import marks_a_time
from dpmix.io.names import TALLIES, listed, mentions, shape, stem
from dpmix.io.options import Options
from dpmix.io.sheets import Roles, find_roles, selected_rows, stated_design
from dpmix.io.table import Table
from dpmix.limits import MOST_COLUMNS, MOST_ITEMS, check_limit, check_memory


@dataclass(frozen=True, eq=False)
class Matrix:
    source: str
    ids: list[str]
    annotations: dict[str, list[str]]
    headers: list[str]
    """As they were written, so they may repeat."""
    values: Floats
    """(items, samples)"""
    notes: list[str]
    design: Design | None = None
    """Where the table states its own."""
    files: list[str] = field(default_factory=list)
    """Each sample's file, where there are several."""

    @property
    def names(self) -> list[str]:
        """One of its own for each sample."""
        own = set(zip(self.files, self.headers, strict=False))
        if len(own) > len({header for _, header in own}):
            return distinct(map(" ".join, zip(self.files, self.headers, strict=True)))
        return distinct(self.headers)


def distinct(names: Iterable[str]) -> list[str]:
    found: dict[str, None] = {}
    tried: Counter[str] = Counter()
    for name in names:
        own = name
        while own in found or not own:
            tried[name] += 1
            own = f"{name} ({tried[name] + 1})".strip()
        found[own] = None
    return list(found)


def as_matrix(table: Table, options: Options) -> Matrix:
    # A name with a digit, such as day7 or rep1, is that of a sample, not of a key.
    keys = [column for column, name in enumerate(table.names) if shape(name) == name]
    has_sheet = options.samples is not None
    own = Options(value_column=options.value_column) if has_sheet else options
    roles = find_roles(table, own, keys)
    labels = [c for c in keys if mentions(table.names[c], usual.SAMPLES) and c not in roles.columns]
    if own.sample_column:
        labels = [table.find(own.sample_column, "--sample-column")]
    if roles.columns or labels:
        key = id_column(table, options, {*roles.columns, *labels})
        ids = [] if key is None else table.texts(key)
        if key is not None and 2 * len(set(ids)) <= len(ids):
            return _long(table, key, ids, roles, labels, options)
        is_timed = any(map(marks_a_time, table.names[:50]))
        if (roles.time or labels[:1] == [0]) and not is_timed and len(table.names) > table.n_rows:
            return _transposed(table, roles, labels or [key or 0], options)
    return _wide(table, options)


def _wide(table: Table, options: Options) -> Matrix:
    check_limit(table.n_rows, MOST_ITEMS, f"rows in {table.name}")
    key = id_column(table, options)
    samples = sample_columns(table, options, [key])
    values = table.numbers(samples)
    if options.columns is None and table.has_header:
        labels = label_columns([table.names[column] for column in samples], values)
        if labels:
            samples, values = np.delete(samples, labels).tolist(), np.delete(values, labels, axis=1)
    ids = [str(row + 1) for row in range(table.n_rows)] if key is None else table.texts(key)
    others = sorted(set(range(len(table.names))) - {key, *samples})
    others = [c for c in others if table.names[c] or table.kinds()[c] == "text"]
    titles = distinct(table.names[column] for column in others)
    annotations = dict(zip(titles, map(table.texts, others), strict=True))
    notes = table.notes + [f"Not samples: {listed(titles, 8)}."] * bool(titles)
    headers = [table.names[column] for column in samples]
    return Matrix(table.name, ids, annotations, headers, values, notes)


def _long(
    table: Table, key: int, ids: list[str], roles: Roles, labels: list[int], options: Options
) -> Matrix:
    """A row for each item and sample. With several columns of values, for each item and series."""
    texts, keys = cache(table.texts), [*roles.columns, *labels]
    measures = _value_columns(table, options, [key, *keys])
    rows = np.asarray(selected_rows(table, range(table.n_rows), _own_selection(options)))
    notes = [*table.notes, f"Read {table.name} as a long table."]
    if len(rows) > 1 and TALLIES.fullmatch(last := ids[rows[-1]]) and ids.count(last) == 1:
        notes.append(f"Took {table.place(rows[-1])}, {last!r}, as a footer.")
        rows = rows[:-1]
    spelled = (usual.one_spelling(texts(column)) for column in keys)
    sample, firsts = _codes(zip(*spelled, strict=True), rows)
    item, _ = _codes(ids, rows)
    repeat = _occurrences(item * len(firsts) + sample)
    if roles.replicate or labels:  # the same sample again, so another item of the same ID
        item = item + repeat * len(ids)
    else:
        sample = sample + repeat * len(firsts)
    (item, item_rows), (sample, firsts) = (_renumbered(codes, rows) for codes in (item, sample))
    check_limit(len(item_rows), MOST_ITEMS, f"items in {table.name}")
    check_limit(len(firsts) * len(measures), MOST_COLUMNS, f"samples in {table.name}")
    check_memory(32 * len(item_rows) * len(firsts) * len(measures), f"reading {table.name}")
    values = np.full((len(item_rows), len(firsts), len(measures)), np.nan)
    values[item, sample] = table.numbers(measures)[rows]

    annotations = {}
    for column in sorted(set(range(len(table.names))) - {key, *keys, *measures}):
        cells = np.array(texts(column), dtype=object)
        if (cells[rows] == cells[item_rows][item]).all():
            annotations[table.names[column]] = cells[item_rows].tolist()
        elif table.kinds()[column] == "text" and repeat.any():
            raise InputError(
                f"{table.name}: the column {table.names[column]!r} tells the rows of one item "
                "apart. Name it with --group-column or --replicate-column"
            )
    headers = [
        _key_name(table, labels[:1] or keys, [texts(c)[row] for c in labels[:1] or keys])
        for row in firsts
    ]
    design = None
    if len(measures) > 1:
        headers = [f"{name} {table.names[column]}" for name in headers for column in measures]
    elif (roles.time or roles.groups) and options.samples is None:
        places = dict(zip(distinct(headers), firsts.tolist(), strict=True))
        design = stated_design(table, places, roles, texts)
    item_ids, flat = [ids[row] for row in item_rows.tolist()], values.reshape(len(values), -1)
    return Matrix(table.name, item_ids, annotations, headers, flat, notes, design)


def _own_selection(options: Options) -> Options:
    return options if options.samples is None else Options()


def _key_name(table: Table, columns: list[int], cells: list[str]) -> str:
    """A bare number takes the name of its column: "wt time15 rep2"."""
    marks = ["" if mentions(table.names[c], usual.SAMPLES) else table.names[c] for c in columns]
    parts = zip(marks, cells, strict=True)
    return " ".join(m + cell if re.fullmatch(r"[-\d.,]+", cell) else cell for m, cell in parts)


def _value_columns(table: Table, options: Options, taken: list[int]) -> list[int]:
    if options.value_column:
        return [table.find(options.value_column, "--value-column")]
    found = sample_columns(table, options, taken)
    names = [table.names[column] for column in found]
    if all(shape(name) != name for name in names) and not any(
        mentions(name, usual.VALUES) for name in names
    ):
        return found
    found = [column for column in found if mentions(table.names[column], usual.VALUES)] or found
    if len(found) > 1:
        raise InputError(
            f"{table.name} is a long table whose values may be in {listed(names)}: choose one "
            "with --value-column"
        )
    return found


def _codes(keys: Iterable[Hashable], rows: Ints) -> tuple[Ints, Ints]:
    seen: dict[Hashable, int] = {}
    return _renumbered(np.fromiter(map(seen.setdefault, keys, count()), np.int64)[rows], rows)


def _renumbered(codes: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Codes from 0 in order of appearance, and the first row of each."""
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse], rows[np.sort(firsts)]


def _occurrences(codes: Ints) -> Ints:
    """How often each code came before."""
    order = np.argsort(codes, kind="stable")
    ordered, before = codes[order], np.empty_like(codes)
    before[order] = np.arange(len(codes)) - np.searchsorted(ordered, ordered)
    return before


def _transposed(table: Table, roles: Roles, labels: list[int], options: Options) -> Matrix:
    taken, kinds = {*roles.columns, *labels}, table.kinds()
    items = [
        c for c, name in enumerate(table.names) if c not in taken and name and kinds[c] != "text"
    ]
    if not items:
        raise InputError(f"{table.name} has no columns of numbers: is it the sample sheet?")
    rows = list(selected_rows(table, range(table.n_rows), _own_selection(options)))
    headers, design = np.array(table.texts(labels[0]), dtype=object)[rows].tolist(), None
    if roles.time and options.samples is None:
        places = dict(zip(distinct(headers), rows, strict=True))
        design = stated_design(table, places, roles, table.texts)
    notes = [*table.notes, f"Read {table.name} as a row for each sample."]
    ids = [table.names[column] for column in items]
    return Matrix(table.name, ids, {}, headers, table.numbers(items)[rows].T, notes, design)


def joined(parts: Sequence[Matrix]) -> Matrix:
    """On ID; the second row of a repeated ID joins the second. Sorted files stay sorted."""
    if len(parts) == 1:
        return parts[0]
    files = _file_labels([part.source for part in parts])
    keys = [list(zip(part.ids, _repeats(part.ids), strict=True)) for part in parts]
    union = list(dict.fromkeys(chain.from_iterable(keys)))
    if len(union) == sum(map(len, keys)):
        raise InputError(
            f"{parts[0].source} and {parts[1].source} share no ID, so they cannot be joined: "
            "give each file the same IDs, or name their column with --id-column"
        )
    if all(own == sorted(own) for own in keys):
        union.sort()
    place = {key: row for row, key in enumerate(union)}
    widths = [len(part.headers) for part in parts]
    check_memory(32 * len(union) * sum(widths), "joining the tables")
    values = np.full((len(union), sum(widths)), np.nan)
    annotations: dict[str, list[str]] = {}
    for part, own, end in zip(parts, keys, np.cumsum(widths), strict=True):
        rows = [place[key] for key in own]
        values[rows, end - len(part.headers) : end] = part.values
        for name, cells in part.annotations.items():
            merged = annotations.setdefault(name, [""] * len(union))
            for row, cell in zip(rows, cells, strict=True):
                merged[row] = merged[row] or cell
    headers = [header for part in parts for header in part.headers]
    matrix = Matrix(
        source=", ".join(part.source for part in parts[:3]) + ", ..." * (len(parts) > 3),
        ids=[name for name, _ in union],
        annotations=annotations,
        headers=headers,
        values=values,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        files=[file for file, width in zip(files, widths, strict=True) for _ in range(width)],
    )
    if max(widths) == 1 and len(set(headers)) < len(headers):  # a file for each sample
        return replace(matrix, headers=files, files=[])
    return replace(matrix, design=_joined_design(parts, matrix))


def _joined_design(parts: Sequence[Matrix], matrix: Matrix) -> Design | None:
    designs = [part.design for part in parts if part.design]
    if len(designs) < len(parts):
        return None
    if len({design.unit for design in designs}) > 1:
        raise InputError(f"{matrix.source} give their times in different units: use one")
    own = zip(chain(*(d.samples for d in designs)), matrix.names, matrix.files, strict=True)
    samples = [replace(s, name=name, replicate=f"{file} {s.replicate}") for s, name, file in own]
    return Design(samples, designs[0].unit)


def _repeats(ids: list[str]) -> list[int]:
    return _occurrences(_codes(ids, np.arange(len(ids)))[0]).tolist()


def _file_labels(sources: list[str]) -> list[str]:
    labels = [stem(PurePath(source).name) for source in sources]
    if len(set(labels)) < len(labels):  # such as wt_0h/quant.sf
        labels = [PurePath(source).parent.name for source in sources]
    if len(set(sources)) < len(sources):
        raise InputError(f"{Counter(sources).most_common(1)[0][0]} is given twice: give it once")
    return distinct(labels)
