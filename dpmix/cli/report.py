"""redraw a run's report, or cut it into another number of clusters"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dpmix.cli.common import add_report, positive, say, sum_up
from dpmix.errors import InputError

if TYPE_CHECKING:
    from dpmix.clustering import Clustering

EXAMPLES = """\
dpmix report results --clusters 12
dpmix report results --clusters auto
dpmix report results --format pdf --title 'Heat shock, wild type'"""
FORMATS = ("pdf", "png")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the results of an earlier run; nothing is fitted again")
    add("--clusters", metavar="K", type=count_or_auto, help="or auto (default: as they are now)")
    add("--format", choices=FORMATS, action="append", help="of figure files, beside SVG")
    add("--title", metavar="TEXT", help="of the page (default: the folder's name)")


def count_or_auto(text: str) -> int | str:
    return text if text == "auto" else positive(text)


def run(arguments: Namespace) -> None:
    from dpmix.io.folder import RESULT, OutputFolder
    from dpmix.io.results import write_tables
    from dpmix.report.writing import FIGURES

    path = Path(arguments.folder)
    saved = _load(path)
    result, folder = _recut(saved, arguments.clusters), OutputFolder(path)
    # Files left in a format of an earlier call would show the old clusters.
    formats = [kind for kind in FORMATS if any((path / FIGURES).glob(f"*.{kind}"))]
    with folder.staged(new_run=False) as scratch:
        if result is not saved:
            result.save(scratch / RESULT)  # `dpmix predict` then numbers as the tables do
        write_tables(result, scratch)
        add_report(result, scratch, folder, arguments.title, formats + (arguments.format or []))
    say(*result.describe())
    sum_up(folder, has_report=True)


def _load(path: Path) -> "Clustering":
    from dpmix.clustering import Clustering
    from dpmix.io.folder import CHECKPOINT, RESULT
    from dpmix.storage import load

    if (path / RESULT).exists() and isinstance(result := load(path / RESULT), Clustering):
        return result
    if (path / CHECKPOINT).exists():
        raise InputError(f"the run in {path} is not finished: dpmix fit --resume --out {path}")
    raise InputError(f"{path} is not the folder of a run: that holds a finished {RESULT}")


def _recut(result: "Clustering", wanted: int | str | None) -> "Clustering":
    from dpmix.timecourse.result import TimeCourseResult

    if wanted in (None, result.n_clusters):
        return result
    if isinstance(result, TimeCourseResult):
        return result.at(wanted if isinstance(wanted, int) else None)
    raise InputError(
        "families of sequences form no tree to cut: for another number, run "
        "`dpmix sequences FILE --clusters K` again"
    )
