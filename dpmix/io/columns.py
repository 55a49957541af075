"""Which columns of a table are its IDs, its samples, and remarks on its items."""

import re
from collections import Counter
from collections.abc import Collection
from fnmatch import fnmatchcase

import numpy as np

from dpmix.arrays import Floats
from dpmix.errors import InputError
from dpmix.io import names as usual
from dpmix.io.grid import NUMBER
from dpmix.io.headers import marks_a_time
from dpmix.io.names import listed, mentions, shape, words
from dpmix.io.options import Options
from dpmix.io.table import Table

# Where a program writes several measures of each sample, the best comes first.
MEASURES = (
    r"LFQ.intensity.(?=.)",
    r"Reporter.intensity.corrected.(?=.)",
    r"Intensity.(?=.)",
    r"(NumReads|est_counts|expected_count)$",
)
SCALES = (("count counts", "tpm", "cpm", "fpkm rpkm"), ("raw", "norm normalized normalised"))
MOST_LABELS = 50
P_VALUE = re.compile(r"(?<![a-z])[pq][\W_]?val", re.I)
UNNAMED = re.compile(r"|Unnamed: 0|X|\.\.\.1|index")


def id_column(table: Table, options: Options, taken: Collection[int] = ()) -> int | None:
    """None where the rows have no names."""
    if options.id_column:
        return table.find(options.id_column, "--id-column")
    names, kinds = table.names, table.kinds()
    free = [c for c in range(len(names)) if c not in taken and (names[c] or kinds[c] != "blank")]
    named = [
        column
        for column in free
        if mentions(names[column], usual.IDS)
        and not mentions(names[column], usual.LABELS)
        and (kinds[column] == "text" or shape(names[column]) == names[column])
    ]
    worded = [c for c in free if kinds[c] == "text" and not mentions(names[c], usual.FEATURES)]
    if not free or not table.has_header:
        return free[0] if free else None
    first, others = free[0], [column for column in (*named, *worded) if column != free[0]]
    if UNNAMED.fullmatch(names[first]):
        is_counter = kinds[first] != "text" and all(map(str.isdecimal, table.texts(first)))
        return others[0] if others and is_counter else first
    if first in named or (first in worded and not mentions(names[first], usual.LABELS)):
        return first
    if named or worded:
        return (named or worded)[0]
    return first if shape(names[first]) == names[first] else None


def sample_columns(table: Table, options: Options, taken: Collection[int | None]) -> list[int]:
    names, kinds = table.names, table.kinds()
    free = [column for column in range(len(names)) if column not in taken]
    if options.columns is not None:
        return _chosen(table, free, options.columns)
    free = [c for c in free if not (UNNAMED.fullmatch(names[c]) and c == 0)]
    numeric = [column for column in free if kinds[column] == "number"]
    for measure in MEASURES:
        if family := [c for c in numeric if re.match(measure, names[c])]:
            return [c for c in free if re.match(measure, names[c])] or family
    numeric = _of_one_measure(names, numeric)
    remarks = {column for column in free if _is_remark(names[column])}
    changes = [c for c in numeric if c not in remarks and mentions(names[c], usual.CHANGES)]
    samples = [c for c in numeric if c not in remarks and c not in changes]
    if len(samples) < 2 and changes:
        samples = changes
    plain = [column for column in samples if not _is_summary(names[column])]
    samples = plain if len(plain) > 1 else samples
    if options.samples is None and sum(shape(names[c]) != names[c] for c in samples) > 2:
        samples = _without_strays(table, samples)
    # A sample that is blank, or full of text, still is one.
    shapes = {shape(names[c]) for c in samples if shape(names[c]) != names[c]}
    chosen = set(samples)
    samples = [c for c in free if c in chosen or (shape(names[c]) in shapes and table.has_header)]
    if not samples:
        raise InputError(
            f"{table.name} has no columns of numbers, among {listed(names)}: give a table with a "
            "row for each item and a column for each sample, or name them with --columns"
        )
    return samples


def label_columns(names: list[str], values: Floats) -> list[int]:
    """Columns of a few whole numbers, such as known classes, among measurements that are not."""
    judged = values[:: max(len(values) // 1000, 1)]
    is_whole = ~(judged % 1 > 0).any(axis=0)
    if 2 * is_whole.sum() >= len(names):
        return []
    shapes = Counter(map(shape, names))
    return [
        column
        for column in np.flatnonzero(is_whole).tolist()
        if shapes[shape(names[column])] == 1 and not marks_a_time(names[column])
        if not NUMBER.fullmatch(names[column])
        if 1 < len(np.unique(np.nan_to_num(judged[:, column]))) <= min(len(judged) / 4, MOST_LABELS)
    ]


def _of_one_measure(names: list[str], columns: list[int]) -> list[int]:
    """Where each sample has its count and its FPKM, say, the best measure alone."""
    for scales in SCALES:
        families = [[c for c in columns if mentions(names[c], s.split())] for s in scales]
        best, *others = [family for family in families if len(family) > 1] or [columns]
        if any(len(other) == len(best) and set(other).isdisjoint(best) for other in others):
            columns = best
    return columns


def _chosen(table: Table, free: list[int], given: Collection[str] | str) -> list[int]:
    chosen = set()
    for pattern in given.split(",") if isinstance(given, str) else map(str, given):
        names = {column: table.names[column] for column in free}
        found = [c for c, name in names.items() if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            raise InputError(
                f"--columns {pattern!r} matches none of {table.name}: {listed(table.names, 12)}"
            )
        chosen.update(found)
    return sorted(chosen)


def _is_remark(name: str) -> bool:
    if mentions(name, usual.STATISTICS - {"sd", "se", "var", "lr"}) or P_VALUE.search(name):
        return True
    vocabulary = usual.FEATURES | usual.IDS | usual.LABELS | usual.STATISTICS
    if shape(name) != name:
        return words(name)[-1:] in (["sd"], ["se"]) or words(name)[:1] == ["se"]
    return mentions(name, vocabulary) and not mentions(name, {"wild"})


def _is_summary(name: str) -> bool:
    return mentions(name, usual.SUMMARIES - ({"min"} if shape(name) != name else set()))


def _without_strays(table: Table, samples: list[int]) -> list[int]:
    """Beside named times, a column with no number in its name is a remark, unless a control."""
    names = [table.names[column] for column in samples]
    n_timed = sum(bool(NUMBER.fullmatch(name)) or marks_a_time(name) for name in names[:200])
    if 2 * n_timed <= len(names[:200]):
        return samples
    return [
        column
        for column, name in zip(samples, names, strict=True)
        if shape(name) != name or not name or mentions(name, usual.BASELINES)
    ]
