"""The order of the moves in one sweep of each sampler."""

from dpmix.reference.chain import Chain
from dpmix.reference.curves import draw_mean_through_curves
from dpmix.reference.means import draw_mean
from dpmix.reference.proposals import propose_labels
from dpmix.reference.reassignment import reassign_all
from dpmix.reference.split_merge import try_merge, try_split
from dpmix.reference.variances import update_alpha, update_variances
from dpmix.reference.visits import visit

CHANGE_PERIOD = 6  # the collapsed moves come in rounds
EAGER_SWEEPS = 30  # early in warm-up there is a round every sweep


def change_components(chain: Chain, eager: bool) -> None:
    """Births, deaths, splits and merges. Their number must not depend on the present state."""
    n_items = len(chain.labels)
    n_visits = chain.typical_components + n_items // 64
    n_attempts = chain.typical_components * min(2000 + n_items, 6000) // 2000
    boost = 4 if eager else 1
    affordable = (30 + n_items / 600) * boost
    n_rehearsed = int(chain.typical_components * boost / 12 + chain.rng.random())
    if chain.has_gaps and not eager:
        n_visits, n_attempts = n_visits // 4, n_attempts // 3
    for _ in range(1 + n_visits):
        visit(chain, chain.cursor)
        chain.cursor = (chain.cursor + 1) % n_items
    for attempt in range(1 + n_attempts + n_rehearsed):
        move = try_split if chain.rng.random() < 0.5 else try_merge
        move(chain, affordable, rehearsed=attempt > n_attempts)


def draw_means(chain: Chain) -> None:
    for k, component in enumerate(chain.components):
        component.mean = draw_mean(chain, chain.members(k), component.variances)


def sweep(chain: Chain) -> None:
    warmup = chain.target.warmup
    if chain.sweep < warmup:
        chain.typical_components = len(chain.components)
    elif chain.sweep == warmup:
        chain.moves[:] = 0

    if chain.target.sampler == "gibbs":
        eager = chain.sweep < min(warmup, EAGER_SWEEPS)
        thorough = eager or chain.sweep % CHANGE_PERIOD == 0
        reassign_all(chain, may_sketch=not thorough)
        if thorough:
            change_components(chain, eager)
        draw_means(chain)
    else:
        propose_labels(chain)
        for k, component in enumerate(chain.components):
            component.mean = draw_mean_through_curves(chain, chain.members(k), component)
    update_variances(chain)
    update_alpha(chain)
    chain.sweep += 1
