"""place new items in the clusters of an earlier run"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dpmix.cli.common import say
from dpmix.cli.table_options import add_table_options, table_options
from dpmix.errors import InputError

EXAMPLES = "dpmix predict results new_genes.tsv --out placed.tsv"


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR FILE... --out FILE [options]"
    parser.add_argument("folder", metavar="DIR", help="an earlier run, or its saved result")
    parser.add_argument("files", metavar="FILE", nargs="+", help="new items, as raw as the first")
    parser.add_argument("--out", metavar="FILE", required=True, help="the table to write")
    parser.add_argument("--column", metavar="NAME", help="a table's column of sequences")
    add_table_options(parser)


def run(arguments: Namespace) -> None:
    from dpmix.io.folder import RESULT, staged_file
    from dpmix.io.reader import read_table
    from dpmix.io.results import with_annotations
    from dpmix.io.sequences import read_sequences
    from dpmix.io.tsv import write_tsv
    from dpmix.sequences.result import SequenceResult
    from dpmix.storage import load
    from dpmix.timecourse.result import TimeCourseResult

    source = Path(arguments.folder)
    result = load(source / RESULT if source.is_dir() else source)
    notes: list[str] = []
    with staged_file(arguments.out, notes) as scratch:
        if isinstance(result, TimeCourseResult):
            new = read_table(arguments.files, like=result.data, **table_options(arguments))
            say(*new.notes)
            columns = with_annotations(result.prediction(new).columns(), new.annotations)
        elif isinstance(result, SequenceResult):
            if len(arguments.files) > 1:
                raise InputError("sequences are placed one file at a time")
            sequences = read_sequences(
                arguments.files[0], column=arguments.column, worksheet=arguments.worksheet
            )
            say(*sequences.notes)
            columns = with_annotations(result.prediction_columns(sequences), sequences.annotations)
        else:
            raise InputError(f"{source} is not a finished result")
        write_tsv(scratch, columns)
    n_placed = int((columns["cluster"] >= 0).sum())
    say(*notes, f"Placed {n_placed:,} of {len(columns['id']):,} items; see {arguments.out}.")
