"""Whole commands, as a user waits for them: start-up, reading, fitting, tables and report."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.harness import Row, shared_file, yardstick
from dpmix.timecourse.simulation import THESIS_MINUTES


def command(*words: object) -> tuple[float, float]:
    """Wall seconds and peak MiB."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    arguments = [sys.executable, "-m", "dpmix", *map(str, words)]
    start = time.perf_counter()
    child = os.posix_spawn(sys.executable, arguments, environment, file_actions=silence)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as out:
        command("demo", "--out", out)  # fills the caches of bytecode and fonts
        yield Row("dpmix --help", command("--help")[0], "s")
        yield Row("dpmix demo", command("demo", "--out", out)[0], "s")

        data, run = shared_file("data"), ("--out", out, "--seed", 2027)
        times = ",".join(map(str, THESIS_MINUTES))
        for name, words in {
            "fit Notch": ("fit", data / "notch/expression.tsv", "--times", times),
            "fit lps_proteome": ("fit", data / "lps_proteome/expression.tsv"),
            "sequences hla9": ("sequences", data / "hla9/sequences.fa"),
        }.items():
            yield Row(f"dpmix {name}", command(*words, *run)[0], "s")

        fission = data / "fission/counts.tsv", "--samples", data / "fission/samples.tsv"
        unit = yardstick().reassignment(20_000, 30)
        seconds, peak = command("fit", *fission, *run)
        yield Row(
            "dpmix fit fission / yardstick", seconds / unit, at_most=2400, detail=f"{seconds:.1f} s"
        )
        yield Row("dpmix fit fission: peak memory", peak, "MiB", at_most=1024)
        yield Row(
            "dpmix report, another cut of it", command("report", out, "--clusters", 10)[0], "s"
        )
        yield Row(
            "dpmix predict, all its genes",
            command("predict", out, *fission, "--out", f"{out}/new.tsv")[0],
            "s",
        )
