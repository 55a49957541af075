"""The public data sets that several topics use."""

import numpy as np

from benchmarks.harness import shared_file
from dpmix.arrays import Floats


def notch() -> Floats:
    """163 fly genes x 18 times x 4 replicates (Housden et al. 2013)."""
    path = shared_file("data/notch/expression.tsv")
    return np.loadtxt(path, skiprows=1, usecols=range(2, 74), delimiter="\t").reshape(-1, 18, 4)
