"""cluster simulated time courses, to see what dpmix does"""

from argparse import ArgumentParser, Namespace

from dpmix.cli.common import add_run_options, publish, say

EXAMPLES = """\
dpmix demo
dpmix demo --out demo --seed 7"""


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser, out="dpmix-demo")
    parser.set_defaults(seed=1)


def run(arguments: Namespace) -> None:
    from dataclasses import replace

    from dpmix import TimeCourseMixture, adjusted_rand_index, simulate
    from dpmix.io.folder import OutputFolder

    folder = OutputFolder(arguments.out)
    truth = simulate(seed=arguments.seed)
    n_items, n_times, n_replicates = truth.values.shape
    note = (
        f"Simulated {n_items} genes in {len(truth.means)} clusters, at {n_times} times in "
        f"{n_replicates} replicates."
    )
    say(note)
    data = replace(
        truth.data,
        ids=[f"gene{row + 1}" for row in range(n_items)],
        time_unit="min",
        annotations={"true_cluster": list(map(str, truth.labels))},
        notes=[note],
    )
    result = TimeCourseMixture().fit(data, seed=arguments.seed, threads=arguments.threads)
    result = result.at(arguments.clusters)
    publish(result, folder, arguments)
    agreement = adjusted_rand_index(truth.labels, result.labels)
    say(f"Agreement with the true clusters (adjusted Rand index, 1 is perfect): {agreement:.2f}")
