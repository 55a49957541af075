"""The options that say how to read a table."""

from argparse import ArgumentParser, Namespace
from typing import Any

from dpmix.cli.common import positive

OPTIONS = {
    "samples": ("SHEET", "a sample sheet: sample, time or condition, replicate, group"),
    "times": ("0,5,10", "the times, where the headers lack them"),
    "replicates": ("R", "how many neighbouring columns share a time"),
    "where": ("COLUMN=VALUE", "use only these samples of the sheet, such as strain=wt"),
    "subset": (None, "allow the sheet to leave out any of the table's samples"),
    "columns": ("PATTERN", "use only these columns of the table, such as 'TPM_*'"),
    "worksheet": ("NAME", "of a workbook (default: the largest)"),
    "decimal": ("MARK", ". or , where 1,234 could be either"),
    "id_column": ("NAME", "the table's column of IDs"),
    "value_column": ("NAME", "a long table's column of values"),
    "sample_column": ("NAME", "these four name columns of a sheet or a long table"),
    "time_column": ("NAME", None),
    "replicate_column": ("NAME", None),
    "group_column": ("NAME", None),
}


def add_table_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the table (seldom needed)")
    special: dict[str, Any] = {"replicates": {"type": positive}, "where": {"action": "append"}}
    for name, (metavar, text) in OPTIONS.items():
        flag = "--" + name.replace("_", "-")
        form: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        group.add_argument(flag, help=text, **form, **special.get(name, {}))


def table_options(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in OPTIONS}
