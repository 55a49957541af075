"""cluster the time courses in a table"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from dpmix.cli.common import INTERRUPTED, add_run_options, positive, publish, say
from dpmix.cli.table_options import add_table_options, table_options
from dpmix.errors import InputError

if TYPE_CHECKING:
    from dpmix.io.folder import OutputFolder
    from dpmix.timecourse.data import TimeCourses
    from dpmix.timecourse.result import TimeCourseResult

EXAMPLES = """\
dpmix fit expression.tsv --out results
dpmix fit counts.tsv --samples samples.tsv --where strain=wt --out results
dpmix fit rep1.tsv rep2.tsv rep3.tsv --times 0,2,4,8 --out results
dpmix fit --resume --out results"""
TRANSFORM_HELP = (
    "auto (default), none, counts, abundances, intensities, ratios, centre, zscore or "
    "centre-replicates"
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s TABLE... --out DIR [options]"
    parser.add_argument("tables", metavar="TABLE", nargs="*", help="several are joined on ID")
    add_run_options(parser)
    parser.add_argument("--transform", metavar="NAME", default="auto", help=TRANSFORM_HELP)
    add_table_options(parser)
    add = parser.add_argument_group("fitting").add_argument
    add("--method", choices=("mcmc", "em"), default="mcmc", help="em is a quick point estimate")
    add("--sweeps", metavar="N", type=positive, help="of each chain (default: until converged)")
    add("--chains", metavar="C", type=positive, default=4, help="default: 4")
    add("--sampler", choices=("gibbs", "fu", "neal"), default="gibbs", help="default: gibbs")
    add("--backend", choices=("compiled", "python"), default="compiled", help="default: compiled")
    add("--curves", metavar="PRIOR", help="ou (default), brownian, brownian-drift or independent")
    add("--resume", action="store_true", help="continue the interrupted run in DIR")


def run(arguments: Namespace) -> int:
    from dpmix.io.folder import CHECKPOINT, OutputFolder

    if not arguments.tables and not arguments.resume:
        raise InputError("name a table to cluster: dpmix fit TABLE --out DIR")
    if arguments.method == "em" and (arguments.resume or arguments.sweeps):
        raise InputError("--resume and --sweeps are for MCMC: leave them out with --method em")
    folder = OutputFolder(arguments.out)
    data = _read(arguments, folder) if arguments.tables else None
    checkpoint, hint = folder.path / CHECKPOINT, f"dpmix fit --resume --out {folder.path}"
    try:
        result = _fit(data, arguments, folder)
    except KeyboardInterrupt:
        if checkpoint.exists():
            say(f"To continue: {hint}")
        raise
    wanted = arguments.clusters
    if wanted and wanted > result.n_components:
        say(f"The fit has only {result.n_components} components, too few for {wanted} clusters.")
    publish(result.at(wanted and min(wanted, result.n_components)), folder, arguments)
    if result.em is None and result.run.stop == "interrupted":
        say(f"Interrupted: these results rest on the draws so far. To continue: {hint}")
        return INTERRUPTED
    checkpoint.unlink(missing_ok=True)
    return 0


def _read(arguments: Namespace, folder: "OutputFolder") -> "TimeCourses":
    from dpmix.io.design import UnclearDesign
    from dpmix.io.folder import unused_path, writing
    from dpmix.io.reader import read_table
    from dpmix.io.tsv import write_tsv

    try:
        data = read_table(
            arguments.tables, transform=arguments.transform, **table_options(arguments)
        )
    except UnclearDesign as doubt:
        folder.create()
        path = unused_path(folder.path, "sample-sheet-{}.tsv")
        with writing(path):
            write_tsv(path, doubt.sheet)
        raise InputError(
            f"{doubt}\nA sheet to start from is in {path}: correct it, and add --samples {path}"
        ) from None
    say(*data.notes)
    return data


def _fit(
    data: "TimeCourses | None", arguments: Namespace, folder: "OutputFolder"
) -> "TimeCourseResult":
    from dpmix.io.folder import CHECKPOINT
    from dpmix.timecourse.model import TimeCourseMixture

    checkpoint = folder.path / CHECKPOINT
    if arguments.resume and checkpoint.exists():
        return _resume(data, arguments, folder)
    if data is None:
        raise InputError(f"{folder.path} holds no interrupted run: name the table to start one")
    if arguments.resume:
        say(f"{folder.path} holds no interrupted run, so this one starts from the beginning.")
    model = TimeCourseMixture(curves=arguments.curves)
    folder.check_room(2 * data.values.nbytes)
    folder.set_aside([CHECKPOINT])
    shared = {"seed": arguments.seed, "backend": arguments.backend, "threads": arguments.threads}
    if arguments.method == "em":
        return model.fit_em(data, n_components=arguments.clusters, **shared)
    return model.fit(
        data,
        sweeps=arguments.sweeps,
        chains=arguments.chains,
        sampler=arguments.sampler,
        progress=True,
        checkpoint=checkpoint,
        **shared,
    )


def _resume(
    data: "TimeCourses | None", arguments: Namespace, folder: "OutputFolder"
) -> "TimeCourseResult":
    import numpy as np

    from dpmix.io.folder import CHECKPOINT
    from dpmix.storage import load
    from dpmix.timecourse.model import resume
    from dpmix.timecourse.run import Run

    checkpoint = folder.path / CHECKPOINT
    saved = load(checkpoint)
    if not isinstance(saved, Run):
        raise InputError(f"{checkpoint} is not a checkpoint: leave out --resume")
    same_data = data is None or np.array_equal(data.values, saved.data.values, equal_nan=True)
    same_plan = all(
        getattr(arguments, name) in (None, getattr(saved.settings, name))
        for name in ("seed", "sweeps")
    )
    if not (same_data and same_plan):
        raise InputError(
            f"the run in {folder.path} had other data, --seed or --sweeps: continue it with "
            f"`dpmix fit --resume --out {folder.path}`, or leave out --resume to start again"
        )
    say(f"Continuing from sweep {saved.sweeps:,}, with the settings of that run.")
    return resume(saved, threads=arguments.threads, progress=True, checkpoint=checkpoint)
