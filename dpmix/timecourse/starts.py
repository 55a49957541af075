"""Where a chain begins."""

from dataclasses import replace

import numpy as np

from dpmix.arrays import Bools, Floats, Ints
from dpmix.backends import kernel
from dpmix.em.choice import by_evidence
from dpmix.em.restarts import Search
from dpmix.errors import InputError, check_choice
from dpmix.kernel_types import MEAN, MOVES, ChainState, Features, Target
from dpmix.labels import numbered
from dpmix.parallel import stop_if_abandoned
from dpmix.timecourse.em import BRIEF, family_of
from dpmix.timecourse.features import select

FIRST_SAMPLE = 256
LAST_SAMPLE = 60_000
GROWTH = 6
SAMPLE_SWEEPS = 30
SWEEPS_WORTH_EM = 5000  # it costs some hundreds
MOST_FROM_EM = 60  # splits find any more
MOST_STARTING_COMPONENTS = 5000  # a sweep takes N x K steps
SCORES_AT_ONCE = 500_000


def chosen_start(start: object, used: Bools, sweeps: int | None) -> Ints | str:
    """The name of a search, or labels of the used rows, numbered from 0 without a gap."""
    if isinstance(start, str):
        if check_choice("start", start, ("auto", *SEARCHES, "one", "singletons")) == "auto":
            is_long = sweeps is None or sweeps >= SWEEPS_WORTH_EM
            return "em" if is_long and used.sum() > FIRST_SAMPLE else "samples"
        if start in SEARCHES:
            return start
        labels = np.arange(used.sum()) * (start == "singletons")
    else:
        labels = numbered("start", getattr(start, "components", start), used)[1]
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


def _likeliest(
    features: Features, means: Floats, variances: Floats, log_weights: Floats, backend: str
) -> Ints:
    scoring, n_items = kernel(backend, "scoring"), len(features.rows)
    scorer, step = scoring.Scorer(features), max(1, SCORES_AT_ONCE // len(means))
    labels = np.empty(n_items, dtype=int)
    for first in range(0, n_items, step):
        stop_if_abandoned()
        last = min(first + step, n_items)
        densities = scoring.log_density(scorer, means, variances, first, last)
        labels[first:last] = np.argmax(densities + log_weights[:, None], axis=0)
    return np.unique(labels, return_inverse=True)[1]


def search_by_em(target: Target, alpha: float, backend: str, seed: np.random.SeedSequence) -> Ints:
    """EM descends from many components. So it finds clusters that overlap several others at
    once, which splits are slow to."""
    search = Search(1, int(seed.generate_state(1)[0]), 1, BRIEF)
    _, (fit,) = by_evidence(family_of(target, backend), MOST_FROM_EM, search)
    variances, means = map(np.ascontiguousarray, (fit.components[:, :3], fit.components[:, MEAN:]))
    return _likeliest(target.features, means, variances, fit.log_weights, backend)


def search_samples(
    target: Target, alpha: float, backend: str, seed: np.random.SeedSequence
) -> Ints:
    """Short runs on ever larger random samples of the items, the first begun from singletons."""
    n_items = len(target.features.rows)
    shuffled = np.random.default_rng(seed).permutation(n_items)
    features = select(target.features, np.sort(shuffled[:FIRST_SAMPLE]))
    labels: Ints = np.arange(len(features.rows))
    while True:
        brief = replace(
            target, features=features, sampler="gibbs", warmup=SAMPLE_SWEEPS, sketches=None
        )
        start = state_from_labels(labels, alpha, np.random.SFC64(seed.spawn(1)[0]))
        sampler = kernel(backend, "sampler").Sampler(brief, start)
        sampler.advance(SAMPLE_SWEEPS)
        state = sampler.state()
        if len(labels) == n_items:
            return state.labels
        size = GROWTH * len(labels)
        is_last = 2 * size > n_items or size > LAST_SAMPLE
        features = target.features if is_last else select(target.features, np.sort(shuffled[:size]))
        log_sizes = np.log(np.bincount(state.labels))
        labels = _likeliest(features, state.means, np.exp(2 * state.log_sds), log_sizes, backend)
        if is_last:
            return labels


# Each chain searches with its own seed, so the chains start apart.
SEARCHES = {"em": search_by_em, "samples": search_samples}
