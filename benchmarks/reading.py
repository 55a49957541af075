"""Reading a table, with its design and transform, against `pandas.read_csv` alone."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, cpu_seconds
from dpmix import read_table
from dpmix.io.tsv import write_tsv


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    ratios = rng.normal(size=(50_000, 72))
    cases = {
        "log ratios of 4 digits": (ratios, 4),
        "log ratios of 17 digits": (ratios, 17),
        "abundances, a fifth NA": (np.where(rng.random(ratios.shape) < 0.2, np.nan, 8 + ratios), 6),
        "counts": (rng.poisson(np.exp(rng.normal(5, 2, (50_000, 1)) + ratios / 4)), 6),
        "log ratios": (ratios[:200], 15),
    }
    names = [f"{5 * time}min_rep{replicate}" for time in range(18) for replicate in (1, 2, 3, 4)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.tsv")
        for case, (values, digits) in cases.items():
            ids = [f"gene{row}" for row in range(len(values))]
            write_tsv(path, {"id": ids, **dict(zip(names, values.T, strict=True))}, digits)
            ours = cpu_seconds(partial(read_table, path))
            theirs = cpu_seconds(partial(pd.read_csv, path, sep="\t"))
            yield Row(
                f"read {len(ids):,} x 72 {case} / pandas",
                ours / theirs,
                at_most=2 if len(ids) == 50_000 else None,
                detail=f"{1000 * ours:.0f} ms against {1000 * theirs:.0f}",
            )
