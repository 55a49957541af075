"""Runs the named topics, or all, each in its own process so that its peak memory is its own."""

import pkgutil
import resource
import sys
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import Row, Unavailable


def run_topic(topic: str) -> None:
    module = import_module(f"benchmarks.{topic}")
    if not hasattr(module, "measure"):
        return
    print(f"\n## {topic}", flush=True)
    try:
        for row in module.measure():
            print(row, flush=True)
    except Unavailable as reason:
        print(f"not measured: {reason}")
    kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(Row("peak memory of this topic, peers included", kibibytes / 1024, "MiB"), flush=True)


def main() -> None:
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    for topic in sys.argv[1:] or [name for name in found if name != "__main__"]:
        # Spawning cannot find functions of a package's __main__; nothing heavy is loaded yet.
        process = get_context("fork").Process(target=run_topic, args=(topic,))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(f"{topic} failed")


if __name__ == "__main__":
    main()
