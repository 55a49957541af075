"""The largest input that dpmix takes, and the check that a job fits in memory."""

import os
from contextlib import suppress
from pathlib import Path

from dpmix.errors import InputError

MOST_ITEMS = 5_000_000
MOST_POINTS = 2_000  # times or conditions, in all groups together
MOST_REPLICATES = 10_000
MOST_CHAINS = 1_000
MOST_RESTARTS = 100_000
MOST_COLUMNS = 100_000
MOST_SEQUENCE_LENGTH = 100_000
MOST_FILE_BYTES = 4 * 2**30  # after unpacking

CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
ALWAYS_FITS = 2**26


def check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"{count:,} {what} are more than the {most:,} that dpmix takes")


def memory_bytes() -> float:
    """The least of the machine's memory, a container's limit and `ulimit -v`, where known."""
    limits = [float("inf")]
    with suppress(AttributeError, ImportError, ValueError):  # Windows has neither call
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)


def check_memory(n_bytes: float, job: str, remedy: str = "use fewer items") -> None:
    """Refuse a `job` ("reading x.tsv") whose `n_bytes` cannot fit."""
    if n_bytes > ALWAYS_FITS and n_bytes > (memory := memory_bytes()):
        raise InputError(
            f"{job} needs about {n_bytes / 2**30:,.1f} GiB of memory, and there are "
            f"{memory / 2**30:,.1f}: {remedy}, or a larger machine"
        )
