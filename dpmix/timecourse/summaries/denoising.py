"""Each item's own curve μ_i = Θ + φ_i + τ_i, without the replicates' noise."""

import numpy as np

from dpmix.arrays import Floats
from dpmix.partitions import evenly_spaced
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.features import Moments

VALUES_AT_ONCE = 16_000
AFFORDABLE_VALUES = 20_000_000
FEWEST_DRAWS, MOST_DRAWS = 16, 250


def denoised_curves(moments: Moments, draws: Draws, centred: bool) -> Floats:
    """(n, J): the mean over draws of E[μ_i | y_i, its component], at unseen times too."""
    n_items, n_times = moments.counts.shape
    most = np.clip(AFFORDABLE_VALUES // moments.counts.size, FEWEST_DRAWS, MOST_DRAWS)
    chosen, step = evenly_spaced(len(draws), int(most)), max(1, VALUES_AT_ONCE // n_times)
    variances, curves = draws.sds**2, np.zeros((n_items, n_times))
    for start in range(0, n_items, step):
        part = slice(start, start + step)
        counts = moments.counts[part].astype(float)
        for draw in chosen:
            rows = draws.labels[draw, part].astype(np.intp) + draws.offsets[draw]
            item, time, residual = variances[rows].T[:, :, None]
            precisions = counts / (counts * time + residual)
            left = moments.means[part] - draws.means[rows]
            pull = np.einsum("ij,ij->i", precisions, left)[:, None]
            total = np.einsum("ij->i", precisions)[:, None]
            left -= pull / total if centred else item * pull / (1 + item * total)
            curves[part] += moments.means[part] - left * (1 - time * precisions)
    return curves / len(chosen)
