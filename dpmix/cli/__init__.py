"""The `dpmix` command.

A command is a module here with `EXAMPLES`, `add_arguments(parser)` and `run(arguments)`. Its
docstring is its line in the help. It imports NumPy, and all that needs it, only inside `run`.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from dpmix import __version__
from dpmix.cli.common import INTERRUPTED, say
from dpmix.errors import InputError

COMMANDS = (
    "demo",
    "fit",
    "sequences",
    "report",
    "predict",
    "simulate",
    "compare",
)
EXAMPLES = """\
dpmix demo
dpmix fit expression.tsv --out results
dpmix fit counts.tsv --samples samples.tsv --out results
dpmix report results --clusters 12
dpmix fit --help"""


def build_parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="dpmix",
        description="Cluster replicated time courses, or sequences.",
        epilog=_epilog(EXAMPLES),
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"dpmix {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"dpmix.cli.{name}")
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            epilog=_epilog(module.EXAMPLES),
            formatter_class=layout,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = build_parser()
    arguments = parser.parse_args(words)
    if "run" not in arguments:
        parser.print_help(sys.stderr)
        return 2
    try:
        return arguments.run(arguments) or 0
    except (InputError, OSError) as error:
        say(f"dpmix: error: {error}")
    except MemoryError:
        say("dpmix: error: out of memory: use fewer items or chains, or a larger machine")
    except KeyboardInterrupt:
        say("dpmix: interrupted")
        return INTERRUPTED
    return 2


def _epilog(examples: str) -> str:
    return "examples:\n  " + examples.replace("\n", "\n  ")
