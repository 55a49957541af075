"""Where a chain begins."""

from dataclasses import replace

import numpy as np

from dpmix.arrays import Ints
from dpmix.backends import kernel
from dpmix.errors import InputError, check_choice
from dpmix.kernel_types import MOVES, ChainState, Target
from dpmix.timecourse.features import select

FIRST_SAMPLE = 256
LAST_SAMPLE = 60_000
GROWTH = 6
OPENING_SWEEPS = 30
MOST_STARTING_COMPONENTS = 5000  # a sweep takes N x K steps
SCORES_AT_ONCE = 500_000


def starting_labels(start: object, used: np.ndarray) -> Ints | None:
    """Labels of the used rows, numbered from 0 without a gap; None for "auto"."""
    n_used = int(used.sum())
    if isinstance(start, str):
        if check_choice("start", start, ("auto", "one", "singletons")) == "auto":
            return None
        labels = np.arange(n_used) * (start == "singletons")
    else:
        given = np.asarray(getattr(start, "components", start))
        if given.shape != used.shape or given.dtype.kind not in "iuU":
            raise InputError(f"start needs a whole number or a name for each of {len(used)} items")
        labels = np.unique(given[used], return_inverse=True)[1]
    if labels.max() >= MOST_STARTING_COMPONENTS:
        raise InputError(f"a start may have at most {MOST_STARTING_COMPONENTS:,} components")
    return labels


def state_from_labels(labels: Ints, alpha: float, generator: np.random.SFC64) -> ChainState:
    nothing = np.empty((0, 0))
    return ChainState(
        labels=labels.astype(np.int32),
        means=nothing,
        log_sds=nothing,
        sums=nothing,
        alpha=alpha,
        sweep=0,
        cursor=0,
        typical_components=int(labels.max()) + 1,
        log_steps=np.full(4, np.log(2.4)),
        moves=np.zeros((len(MOVES), 2), dtype=np.int64),
        generator=dict(generator.state),
    )


def opening(target: Target, alpha: float, backend: str, seed: np.random.SeedSequence) -> Ints:
    """Labels from short runs on ever larger random samples, the first begun from singletons.

    Finding the components costs little on few items. Each chain has its own samples, so the
    chains still start apart.
    """
    scoring = kernel(backend, "scoring")
    rng = np.random.default_rng(seed)
    n_items = len(target.features.rows)
    shuffled = rng.permutation(n_items)
    features = select(target.features, np.sort(shuffled[:FIRST_SAMPLE]))
    labels: Ints = np.arange(len(features.rows))
    while True:
        brief = replace(
            target, features=features, sampler="gibbs", warmup=OPENING_SWEEPS, sketches=None
        )
        start = state_from_labels(labels, alpha, np.random.SFC64(seed.spawn(1)[0]))
        sampler = kernel(backend, "sampler").Sampler(brief, start)
        sampler.advance(OPENING_SWEEPS)
        state = sampler.state()
        if len(labels) == n_items:
            return state.labels
        size = GROWTH * len(labels)
        is_last = 2 * size > n_items or size > LAST_SAMPLE
        features = target.features if is_last else select(target.features, np.sort(shuffled[:size]))
        scorer, variances = scoring.Scorer(features), np.exp(2 * state.log_sds)
        log_sizes = np.log(np.bincount(state.labels))[:, None]
        step, size = max(1, SCORES_AT_ONCE // len(log_sizes)), len(features.rows)
        nearest = [
            np.argmax(
                log_sizes
                + scoring.log_density(scorer, state.means, variances, i, min(i + step, size)),
                axis=0,
            )
            for i in range(0, size, step)
        ]
        labels = np.unique(np.concatenate(nearest), return_inverse=True)[1]
        if is_last:
            return labels
