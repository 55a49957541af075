"""Writes the saved files that every later release must open, and what they must then show.

Run `python tests/saved_fixtures.py` once for each new format, and never for a released one.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import dpmix
from dpmix.storage import FORMAT

FOLDER = Path(__file__).parent / "saved"
SEQUENCES = ["AGTGTAAC", "AGTTTATC", "AGATTTAC", "GGGGGGCA", "GGCGGGGT", "GGGTGGGT"]


def results():
    values = dpmix.simulate(30, 3, times=range(5), n_replicates=2, missing=0.05, seed=1).values
    values[4] = np.nan
    samples = [f"{time}h_rep{replicate}" for time in range(5) for replicate in (1, 2)]
    table = pd.DataFrame(values.reshape(30, 10), [f"gène{row}" for row in range(30)], samples)
    data, model = dpmix.read_table(table), dpmix.TimeCourseMixture()
    return {
        "mcmc": model.fit(data, seed=1, sweeps=60, warmup=50, chains=2).at(2),
        "em": model.fit_em(data, seed=1),
        "sequences": dpmix.SequenceMixture(n_components=2).fit(SEQUENCES, seed=1),
    }


def shown(result):
    return {
        "ids": list(result.ids),
        "labels": result.labels.tolist(),
        "probabilities": np.nan_to_num(result.probabilities).round(6).tolist(),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for kind, result in results().items():
        result.save(FOLDER / f"format-{FORMAT}-{kind}.dpmix")
        (FOLDER / f"format-{FORMAT}-{kind}.json").write_text(json.dumps(shown(result)) + "\n")
