"""run the compiled sampler and its NumPy reference on a table"""

from argparse import ArgumentParser, Namespace

from dpmix.cli.common import positive, say, whole
from dpmix.cli.table_options import add_table_options, table_options

EXAMPLES = "dpmix compare expression.tsv --sampler fu"


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE... [options]"
    add = parser.add_argument
    add("tables", metavar="TABLE", nargs="+", help="as for fit")
    add("--transform", metavar="NAME", default="auto", help="as for fit")
    add("--sampler", choices=("gibbs", "fu", "neal"), default="gibbs", help="default: gibbs")
    add("--sweeps", metavar="N", type=positive, default=60, help="default: 60")
    add("--seed", metavar="S", type=whole, default=1, help="default: 1")
    add_table_options(parser)


def run(arguments: Namespace) -> int:
    from dpmix.io.reader import read_table
    from dpmix.timecourse.comparison import compare_backends

    data = read_table(arguments.tables, transform=arguments.transform, **table_options(arguments))
    say(*data.notes)
    comparison = compare_backends(data, arguments.sampler, arguments.sweeps, arguments.seed)
    print(*comparison.describe(), sep="\n")
    return 0 if comparison.agree else 1
