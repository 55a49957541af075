"""write a simulated table, with each gene's true cluster"""

from argparse import ArgumentParser, Namespace

from dpmix.cli.common import positive, say, whole

EXAMPLES = """\
dpmix simulate --out table.tsv
dpmix simulate --items 5000 --clusters 12 --times 0,1,2,4,8 --out table.tsv"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="FILE", required=True, help="the table to write")
    add("--items", metavar="N", type=positive, default=120, help="default: 120")
    add("--clusters", metavar="K", type=positive, default=6, help="default: 6")
    add("--times", metavar="0,5,10", help="in minutes (default: 18 times from 0 to 150)")
    add("--replicates", metavar="R", type=positive, default=4, help="default: 4")
    add("--missing", metavar="SHARE", type=float, default=0.0, help="of values (default: 0)")
    add("--seed", metavar="S", type=whole, help="makes the table repeatable")


def run(arguments: Namespace) -> None:
    from dpmix.io.folder import staged_file
    from dpmix.io.times import listed_times
    from dpmix.io.tsv import write_tsv
    from dpmix.timecourse.data import check_size
    from dpmix.timecourse.simulation import THESIS_MINUTES, simulate

    times = listed_times(arguments.times or THESIS_MINUTES, unit="min")[0]
    check_size(arguments.items, len(times), arguments.replicates)
    notes: list[str] = []
    with staged_file(arguments.out, notes) as scratch:
        truth = simulate(
            arguments.items,
            arguments.clusters,
            times=times,
            n_replicates=arguments.replicates,
            missing=arguments.missing,
            seed=arguments.seed,
        )
        samples = {
            f"{time:.12g}min_rep{replicate + 1}": truth.values[:, point, replicate]
            for point, time in enumerate(times)
            for replicate in range(arguments.replicates)
        }
        ids = [f"gene{row + 1}" for row in range(arguments.items)]
        write_tsv(scratch, {"id": ids, "true_cluster": truth.labels, **samples})
    say(*notes, f"Wrote {len(ids):,} genes x {len(samples)} samples to {arguments.out}.")
