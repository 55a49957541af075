"""R-hat and effective sample size, after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.errors import InputError

FEWEST_DRAWS = 4


def rhat(draws: ArrayLike) -> float:
    """The rank-normalised, folded, split R-hat of a (chain, draw) array.

    One chain is compared with itself, half against half. A trace that never varies gives 1, and
    chains that stand still at different values give infinity. Too few draws give NaN.
    """
    if (halves := _split(draws)) is None:
        return math.nan
    folded = np.abs(halves - np.median(halves))
    return max(_plain_rhat(_normal_scores(halves)), _plain_rhat(_normal_scores(folded)))


def ess(draws: ArrayLike) -> float:
    """The bulk effective sample size of a (chain, draw) array; all of them if it never varies."""
    if (halves := _split(draws)) is None:
        return math.nan
    if halves.min() == halves.max():
        return float(halves.size)
    correlations = _autocorrelations(_normal_scores(halves))
    # Geyer's initial monotone sequence: sums of neighbouring lags, while they stay positive.
    n_pairs = max((len(correlations) - 1) // 2, 1)
    pairs = correlations[: 2 * n_pairs].reshape(-1, 2).sum(axis=1)
    last = int(np.append(pairs[:-1] <= 0, True).argmax())
    rest = correlations[2 * last] if pairs[last] >= 0 else max(correlations[2 * last], 0)
    time = 2 * np.minimum.accumulate(pairs[:last]).sum() - 1 + rest
    return float(halves.size / max(time, 1 / math.log10(halves.size)))


def _split(draws: ArrayLike) -> Floats | None:
    chains = np.atleast_2d(np.asarray(draws, dtype=float))
    if chains.ndim != 2:
        raise InputError(f"draws must be a (chain, draw) array, not one of shape {chains.shape}")
    if len(chains) == 0 or chains.shape[1] < FEWEST_DRAWS or not np.isfinite(chains).all():
        return None
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _normal_scores(values: Floats) -> Floats:
    from scipy.special import ndtri

    _, places, counts = np.unique(values.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[places].reshape(values.shape)


def _plain_rhat(chains: Floats) -> float:
    if (chains == chains[:, :1]).all():
        return 1.0 if (chains == chains[0, 0]).all() else math.inf
    length, within = chains.shape[1], chains.var(axis=1, ddof=1).mean()
    return math.sqrt((length - 1) / length + chains.mean(axis=1).var(ddof=1) / within)


def _autocorrelations(chains: Floats) -> Floats:
    """Pooled over chains, with the variance between them counted in."""
    length, means = chains.shape[1], chains.mean(axis=1)
    padded = 1 << (2 * length - 1).bit_length()
    spectra = np.fft.rfft(chains - means[:, None], padded)
    power = (spectra.real**2 + spectra.imag**2).mean(axis=0)
    covariances = np.fft.irfft(power, padded)[:length] / length
    within = covariances[0] * length / (length - 1)
    correlations = 1 - (within - covariances) / (covariances[0] + means.var(ddof=1))
    correlations[0] = 1
    return correlations
