"""The options and the last steps that several commands share."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dpmix.errors import InputError

if TYPE_CHECKING:
    from dpmix.clustering import Clustering
    from dpmix.io.folder import OutputFolder

INTERRUPTED = 130
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(*lines: str) -> None:
    """Print notes. Control characters from a user's file must not reach the terminal."""
    for line in lines:
        print(CONTROLS.sub(lambda found: repr(found[0])[1:-1], line), file=sys.stderr, flush=True)


def whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_run_options(parser: ArgumentParser, out: str | None = None) -> None:
    """What every command that clusters takes. `--out` is required unless it has a default."""
    add = parser.add_argument
    add("--out", metavar="DIR", default=out, required=not out, help="the folder for the results")
    add("--clusters", metavar="K", type=positive, help="their number (default: chosen)")
    add("--seed", metavar="S", type=whole, help="makes the run repeatable")
    add("--threads", metavar="T", type=positive, help="default: all cores")
    add("--no-report", action="store_true", help="write no report.html or figures")


def publish(result: "Clustering", folder: "OutputFolder", arguments: Namespace) -> None:
    """Write a new run's files, all or none, and sum it up."""
    from dpmix.io.folder import RESULT
    from dpmix.io.results import write_tables

    with folder.staged() as scratch:
        result.save(scratch / RESULT)
        write_tables(result, scratch)
    say(*result.describe())
    if not arguments.no_report:  # on its own, so that Ctrl-C now does not cost the fit
        try:
            with folder.staged(new_run=False) as scratch:
                add_report(result, scratch, folder)
        except (InputError, KeyboardInterrupt):
            say(*folder.notes, f"The tables are whole. For the report: dpmix report {folder.path}")
            raise
    sum_up(folder, has_report=not arguments.no_report)


def add_report(
    result: "Clustering",
    scratch: Path,
    folder: "OutputFolder",
    title: str | None = None,
    formats: Sequence[str] = (),
) -> None:
    from dpmix.report import write_report

    name = folder.path.resolve().name
    write_report(result, scratch, title=name if title is None else title, formats=formats)


def sum_up(folder: "OutputFolder", has_report: bool) -> None:
    start = f": open {folder.path / 'report.html'}" * has_report
    say(*folder.notes, f"The results are in {folder.path}{start or '.'}")
