"""A design from columns that state it: a sample sheet, or the keys of a long table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dpmix.errors import InputError
from dpmix.io import names as usual
from dpmix.io.design import Design, Sample, by_point, tidied
from dpmix.io.headers import marks_a_time, read_headers
from dpmix.io.names import listed, loosely, mentions, words
from dpmix.io.options import Options
from dpmix.io.table import MISSING, Table
from dpmix.io.times import DATE, TIME_OF_DAY, UNITS, elapsed, in_one_unit, parse_time
from dpmix.io.tsv import original_text

TIME_NAMES = usual.TIMES | {word for word in UNITS if len(word) > 1}


@dataclass(frozen=True)
class Roles:
    """Which columns state the design."""

    time: list[int]
    replicate: list[int]
    groups: list[int]

    @property
    def columns(self) -> list[int]:
        return [*self.groups, *self.time, *self.replicate]


def find_roles(table: Table, options: Options, among: Sequence[int]) -> Roles:
    free = list(among)

    def named(given: str | None, flag: str) -> list[int]:
        parts = [] if not given else [given] if given in table.names else given.split(",")
        found = [table.find(part, flag) for part in parts]
        free[:] = [column for column in free if column not in found]
        return found

    def usually(vocabulary: frozenset[str], letters: str = "") -> list[int]:
        names = {column: table.names[column] for column in free}
        found = [c for c, n in names.items() if mentions(n, vocabulary) or n in list(letters)]
        free[:] = [column for column in free if column not in found]
        return found

    time = named(options.time_column, "--time-column")
    replicate = named(options.replicate_column, "--replicate-column")
    groups = named(options.group_column, "--group-column")
    time = time or usually(TIME_NAMES, "tT")
    replicate = replicate or usually(usual.REPLICATES, "rR")
    return Roles(time, replicate, groups or usually(usual.GROUPS))


def stated_design(
    table: Table, rows: dict[str, int], roles: Roles, texts: Callable[[int], list[str]]
) -> Design:
    """`rows` gives each sample's row, and `texts` a whole column."""

    def cells(column: int) -> list[str]:
        whole = texts(column)
        return [whole[row] for row in rows.values()]

    def varying(columns: list[int]) -> list[int]:
        return [column for column in columns if len(set(cells(column))) > 1]

    def joined(columns: list[int]) -> list[str]:
        parts = [usual.one_spelling(cells(column)) for column in columns]
        return ["_".join(filter(None, own)) for own in zip(*parts, strict=True)] or [""] * len(rows)

    time_column = _time_column(table, varying(roles.time), cells)
    groups, unit = varying(roles.groups), ""
    times: Sequence[float | None] = [None] * len(rows)
    if time_column is not None and any(map(_is_time, cells(time_column))):
        _check_no_date_is_lost(table, time_column, cells)
        times, unit = _times(table, time_column, list(rows.values()), cells(time_column))
        # A column such as "wt_15" restates the time, and says nothing beside the strain's own.
        spanning = [c for c in groups if not _determines(cells(c), cells(time_column))]
        groups = spanning or groups
    elif time_column is not None:
        groups.append(time_column)
    labels = joined(groups)
    if not groups and time_column is None:
        raise InputError(
            f"{table.name} has no column of times or conditions that differ, among "
            f"{listed(table.names, 8)}: fill one in, or name it with --time-column or "
            "--group-column"
        )
    if times[0] is None and "" in labels:
        row = list(rows.values())[labels.index("")]
        raise InputError(f"{table.name}, {table.place(row)}: fill in the time or condition")
    if times[0] is None and all(map(marks_a_time, labels)):
        read = read_headers(labels)
        labels, times = [s.group for s in read.samples], [s.time for s in read.samples]
        unit = read.unit
    parts = zip(rows, labels, times, joined(roles.replicate), strict=True)
    return Design(tidied([Sample(*own) for own in parts]), unit)


def sheet_design(sheet: Table, names: Sequence[str], source: str, options: Options) -> Design:
    """The design of those of a table's sample `names` that the sheet lists and selects."""
    if not sheet.has_header:
        raise InputError(f"{sheet.name} has no header: add one, such as sample, time, replicate")
    columns = [list(map(original_text, sheet.texts(c))) for c in range(len(sheet.names))]
    key, matches = _sample_column(sheet, columns, names, source, options)
    chosen = selected_rows(sheet, range(sheet.n_rows), options)
    rows: dict[str, int] = {}
    for row in chosen:
        name, place = matches[row], f"{sheet.name}, {sheet.place(row)}"
        if name is None:
            raise InputError(
                f"{place}: the sample {columns[key][row]!r} is not a column of {source}. Correct "
                "its name, or remove the row"
            )
        if rows.setdefault(name, row) != row:
            raise InputError(f"{place}: the sample {name!r} is listed twice. Remove one row")
    roles = find_roles(sheet, options, [c for c in range(len(columns)) if c != key])
    design = stated_design(sheet, rows, roles, columns.__getitem__)
    if not options.group_column:
        _check_no_factor_is_lost(sheet, columns, rows, design, {key, *roles.columns})
    listed_names = set(matches)
    if not (absent := [name for name in names if name not in listed_names]):
        return design
    sizes = {len(own) for own in by_point(design.samples).values()}
    if not options.subset and (len(absent) == 1 or len(sizes) > 1):
        raise InputError(
            f"{sheet.name} has no row for {listed(absent)} of {source}. Add a row for each, or "
            "give --subset to use only the samples that are listed"
        )
    return replace(design, notes=[f"Not in {sheet.name}, so not used: {listed(absent)}."])


def selected_rows(table: Table, rows: Sequence[int], options: Options) -> Sequence[int]:
    for name, allowed in options.conditions().items():
        cells, wanted = table.texts(table.find(name, "--where")), {v.lower() for v in allowed}
        rows = [row for row in rows if cells[row].lower() in wanted]
        if not rows or wanted - {cell.lower() for cell in cells}:
            raise InputError(
                f"--where {name}={','.join(sorted(allowed))} names no sample of {table.name}: "
                f"choose among {listed(sorted(set(cells)), 10)}"
            )
    return rows


def _sample_column(
    sheet: Table, columns: list[list[str]], names: Sequence[str], source: str, options: Options
) -> tuple[int, list[str | None]]:
    """The column that names the most samples, and the sample that each of its rows names."""
    known = defaultdict(set)
    for name in names:
        pieces = loosely(name).split(".")[:12]
        known[0, name].add(name)
        known[1, loosely(name)].add(name)
        for start in range(len(pieces)):  # "s1" in "bams/s1_Aligned.out.bam"
            for end in range(start + 1, len(pieces) + 1):
                known[2, ".".join(pieces[start:end])].add(name)

    def match(cell: str) -> str | None:
        keys = (0, cell), (1, loosely(cell)), (2, loosely(cell))
        return next((min(known[key]) for key in keys if len(known.get(key, ())) == 1), None)

    given = options.sample_column
    candidates = [sheet.find(given, "--sample-column")] if given else range(len(columns))
    matches = {column: list(map(match, columns[column])) for column in candidates}

    def merit(column: int) -> tuple[int, int, bool]:
        n_exact = len(set(columns[column]) & set(names))
        is_usual = mentions(sheet.names[column], usual.SAMPLES)
        return len(set(matches[column]) - {None}), n_exact, is_usual

    key = max(matches, key=merit)
    if not any(matches[key]):
        raise InputError(
            f"no column of {sheet.name} names the samples of {source}, which are {listed(names)}: "
            "add a column `sample` with those names"
        )
    return key, matches[key]


def _time_column(table: Table, columns: list[int], cells: Callable[[int], list[str]]) -> int | None:
    """Of several that agree, such as "timepoint" and "hours", the one that has real times."""

    def merit(column: int) -> tuple[bool, bool, bool, str]:
        times, name = list(map(parse_time, cells(column))), table.names[column]
        has_unit = mentions(name, UNITS) or any(time and time[1] for time in times)
        return all(times), has_unit, name.lower() == "time", name

    best = max(columns, key=merit, default=None)
    if best is not None and not all(_determines(cells(best), cells(c)) for c in columns):
        raise InputError(
            f"{table.name} has several columns that may be the time, "
            f"{listed([table.names[c] for c in columns])}: choose one with --time-column"
        )
    return best


def _times(table: Table, column: int, rows: list[int], cells: list[str]) -> tuple[list[float], str]:
    name = table.names[column]
    try:
        times = elapsed(cells) or [time for cell in cells if (time := parse_time(cell))]
        if len(times) == len(cells):
            return in_one_unit(times, next((UNITS[w] for w in words(name) if w in UNITS), ""))
    except InputError as error:
        raise InputError(f"{table.name}, column {name!r}: {error}") from None
    unread = [own for own in zip(rows, cells, strict=True) if not parse_time(own[1])]
    row, cell = min(unread, key=lambda own: _is_time(own[1]))
    raise InputError(
        f"{table.name}, {table.place(row)}, column {name!r}: {cell[:60]!r} is not a time. Write "
        "all as numbers (0, 30min, 2h), or all as dates (2024-03-01)"
    )


def _is_time(cell: str) -> bool:
    return bool(parse_time(cell) or DATE.fullmatch(cell))


def _check_no_date_is_lost(table: Table, column: int, cells: Callable[[int], list[str]]) -> None:
    if not all(map(TIME_OF_DAY.fullmatch, cells(column))):
        return
    for other, name in enumerate(table.names):
        if mentions(name, {"date"}) and len(set(cells(other))) > 1:
            raise InputError(
                f"{table.name}: {table.names[column]!r} may be the time since the start, or the "
                f"clock on each {name!r}. Write hours (1.5h), or both in one (2024-03-01 08:00)"
            )


def _determines(one: Sequence[object], other: Sequence[object]) -> bool:
    return len(set(zip(one, other, strict=True))) == len(set(one))


def _check_no_factor_is_lost(
    sheet: Table, columns: list[list[str]], rows: dict[str, int], design: Design, used: set[int]
) -> None:
    """Samples that an unknown column tells apart must not be pooled as replicates unasked."""
    places = [(sample.group, sample.time, sample.replicate) for sample in design.samples]
    for column in sorted(set(range(len(columns))) - used):
        name, cells = sheet.names[column], [columns[column][row] for row in rows.values()]
        levels = Counter(cell for cell in cells if cell.lower() not in MISSING)
        is_factor = len(levels) > 1 and min(levels.values()) > 1
        if is_factor and not mentions(name, usual.BATCHES) and not _determines(places, cells):
            raise InputError(
                f"{sheet.name}: the column {name!r} tells samples of one time apart, so it may "
                "hold groups or replicates. Name it with --group-column or --replicate-column"
            )
