"""Whether the chains can be trusted, in numbers and in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.clustering import counted
from dpmix.diagnostics import ess, rhat
from dpmix.partitions import evenly_spaced
from dpmix.timecourse import stopping
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.run import Run
from dpmix.timecourse.summaries.matching import Links

VOTING_DRAWS = 50  # of each chain
GOOD_AGREEMENT = 0.8
ENDINGS = {
    "converged": "The run converged after {}",
    "limit": "The run stopped at its limit of {} without converging",
    "requested": "The run made the {} asked for",
    "interrupted": "The run was interrupted after {}",
}


@dataclass(frozen=True, eq=False)
class Diagnostics:
    stop: str
    """Why the run ended: "converged", "limit", "requested" or "interrupted"."""
    converged: bool
    """Whether R-hat and ESS are good, whatever ended the run."""
    sweeps: int
    rhat: Mapping[str, float]
    ess: Mapping[str, float]
    acceptance: Mapping[str, float]
    agreement: Floats
    """(chain, cluster): the Jaccard index of each cluster with each chain's own version of it."""

    def describe(self) -> list[str]:
        n_chains = len(self.agreement)
        length = f"{counted(self.sweeps, 'sweep')} ({counted(n_chains, 'chain')})"
        line = ENDINGS[self.stop].format(length)
        if self.stop in ("requested", "interrupted"):
            line += ", and has converged" if self.converged else ", and has not converged"
        worst = np.max([self.rhat[name] for name in stopping.MONITORED])
        fewest = np.min([self.ess[name] for name in stopping.MONITORED])
        if not np.isnan(fewest):
            line += f": R-hat {worst:.3f}, {fewest:,.0f} effective draws"
        if not self.converged:
            line += f" (good is {stopping.GOOD_RHAT} and {stopping.ENOUGH_EFFECTIVE_DRAWS})"
        if n_chains == 1:
            return [f"{line}."]
        doubtful = np.flatnonzero(self.agreement.min(axis=0) < GOOD_AGREEMENT).tolist()
        if not doubtful:
            return [f"{line}.", "The chains agree on every cluster."]
        names = ", ".join(map(str, doubtful[:12])) + ", ..." * (len(doubtful) > 12)
        which = f"cluster{'s' * (len(doubtful) > 1)} {names}"
        return [f"{line}.", f"The chains differ on over a fifth of the members of {which}."]


def diagnose(run: Run, links: Links, labels: Ints) -> Diagnostics:
    """`links` lead to the clusters that `labels` number."""
    return Diagnostics(
        stop=run.stop,
        converged=stopping.has_converged(run.trace),
        sweeps=run.sweeps,
        rhat={name: rhat(trace) for name, trace in run.trace.items()},
        ess={name: ess(trace) for name, trace in run.trace.items()},
        acceptance=run.acceptance,
        agreement=_agreement(run.draws, links, labels),
    )


def _agreement(draws: Draws, links: Links, labels: Ints) -> Floats:
    sizes, items = np.bincount(labels), np.arange(len(labels))
    by_share = np.lexsort((-links.shares, links.rows))
    rows, firsts = np.unique(links.rows, return_index=True)
    cluster_of_row = np.zeros(len(draws.sizes), dtype=int)
    cluster_of_row[rows] = links.targets[by_share[firsts]]
    agreement, chains = [], draws.chain[links.chosen]
    for chain in np.unique(chains):
        own = links.chosen[chains == chain]
        votes = np.zeros((len(labels), len(sizes)), dtype=np.uint8)
        for draw in own[evenly_spaced(len(own), VOTING_DRAWS)]:
            votes[items, cluster_of_row[draws.rows(draw)][draws.labels[draw]]] += 1
        chosen = votes.argmax(axis=1)
        both = np.bincount(labels, chosen == labels)
        agreement.append(both / (sizes + np.bincount(chosen, minlength=len(sizes)) - both))
    return np.array(agreement)
