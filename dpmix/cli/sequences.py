"""cluster DNA, RNA or protein sequences into families"""

from argparse import ArgumentParser, Namespace

from dpmix.cli.common import add_run_options, positive, publish, say

EXAMPLES = """\
dpmix sequences sites.fa --out results
dpmix sequences peptides.csv --column peptide --clusters 4 --out results
dpmix sequences alignment.fa.gz --gaps letter --out results"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --out DIR [options]"
    parser.add_argument("file", metavar="FILE", help="FASTA, one sequence a line, or a table")
    add_run_options(parser)
    add = parser.add_argument_group("reading").add_argument
    add("--column", metavar="NAME", help="a table's column of sequences, by heading or number")
    add("--worksheet", metavar="NAME", help="of a workbook (default: the largest)")
    add("--alphabet", metavar="NAME", help="dna, rna, protein or the letters (default: recognised)")
    add("--gaps", choices=("missing", "letter"), default="missing", help="default: missing")
    add = parser.add_argument_group("fitting").add_argument
    add(
        "--tables",
        choices=("positional", "shared"),
        default="positional",
        help="shared: one table for all positions, of any length",
    )
    add("--assignment", choices=("soft", "hard"), default="soft", help="default: soft")
    add(
        "--weights",
        choices=("learned", "equal", "none"),
        default="learned",
        help="default: learned",
    )
    add("--pseudocount", metavar="X", type=float, help="default: 1, less at conserved positions")
    add(
        "--max-clusters",
        metavar="K",
        type=positive,
        default=30,
        help="to choose from (default: 30)",
    )
    add("--restarts", metavar="N", type=positive, default=10, help="default: 10")
    add("--backend", choices=("compiled", "python"), default="compiled", help="default: compiled")


def run(arguments: Namespace) -> None:
    from dpmix.io.folder import OutputFolder
    from dpmix.io.sequences import read_sequences
    from dpmix.sequences.model import SequenceMixture

    settings = ("alphabet", "gaps", "tables", "assignment", "weights", "pseudocount")
    model = SequenceMixture(
        arguments.clusters,
        max_components=arguments.max_clusters,
        **{name: getattr(arguments, name) for name in settings},
    )
    folder = OutputFolder(arguments.out)
    sequences = read_sequences(
        arguments.file, column=arguments.column, worksheet=arguments.worksheet
    )
    say(*sequences.notes)
    controls = {
        name: getattr(arguments, name) for name in ("seed", "restarts", "threads", "backend")
    }
    publish(model.fit(sequences, **controls), folder, arguments)
