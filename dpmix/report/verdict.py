"""Whether to trust a result, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats
from dpmix.clustering import Clustering, counted
from dpmix.em.record import Record
from dpmix.report.figures import Result
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.summaries.convergence import GOOD_AGREEMENT
from dpmix.timecourse.summaries.model_check import MISFITS

SURE = 0.8
MOSTLY = 0.7


@dataclass(frozen=True)
class Finding:
    mark: str
    """One of "good", "note" and "caution"."""
    headline: str
    detail: str


def findings(result: Result) -> Iterator[Finding]:
    if result.em is not None:
        yield _search(result.em)
    if isinstance(result, TimeCourseResult):
        if result.em is None:
            yield from _chains(result)
        yield _model(result)
    if result.n_clusters > 1 and not getattr(result, "hard", False):
        yield _certainty(result)


def own_probabilities(result: Clustering) -> Floats:
    """Of each item in its own cluster; NaN for a row that was left out."""
    return result.probabilities[np.arange(len(result.labels)), result.labels]


def percent(share: float) -> str:
    """Never 0% or 100% by rounding alone."""
    return f"{np.clip(share, 0.01, 0.99) if 0 < share < 1 else share:.0%}"


def _search(record: Record) -> Finding:
    detail = " ".join(record.describe())
    if not record.converged:
        advice = "Allow more iterations before you rely on it."
        return Finding("caution", "The fit had not settled when it stopped.", f"{detail} {advice}")
    caveat = "EM gives one best estimate: the probabilities leave out any doubt about the clusters."
    return Finding("note" if record.notes else "good", "The fit settled.", f"{detail} {caveat}")


def _chains(result: TimeCourseResult) -> Iterator[Finding]:
    diagnostics = result.diagnostics
    length, *agreement = diagnostics.describe()
    if diagnostics.converged:
        yield Finding("good", "The sampler ran long enough.", length)
    else:
        headline = "The sampler had not fully settled."
        if diagnostics.stop == "interrupted":
            headline = "The run was stopped early."
        advice = "A run with more sweeps may change the number of components, and some members."
        yield Finding("caution", headline, f"{length} {advice}")

    if len(diagnostics.agreement) == 1:
        detail = "Two chains or more would show whether other starts lead to the same clusters."
        yield Finding("note", "There was only one chain.", detail)
        return
    is_firm = diagnostics.agreement.min(axis=0) >= GOOD_AGREEMENT
    if is_firm.all():
        detail = (
            f"Every chain's version of each cluster overlaps it by {GOOD_AGREEMENT:.0%} or more."
        )
        yield Finding("good", "Independent chains found the same clusters.", detail)
        return
    share = result.sizes[is_firm].sum() / result.sizes.sum()
    yield Finding(
        "note" if share >= MOSTLY else "caution",
        f"Independent chains agree on {is_firm.sum()} of the {len(is_firm)} clusters, which hold "
        f"{percent(share)} of the items.",
        " ".join([*agreement, "Treat the borders of those as provisional."]),
    )


def _model(result: TimeCourseResult) -> Finding:
    components = counted(result.n_components, "component")
    default = result.at(None).n_clusters
    if result.n_clusters != default:
        detail = (
            f"Its {components} were cut to {counted(result.n_clusters, 'cluster')} on request. "
            f"Left to itself, dpmix reports {default}."
        )
    elif result.merged:
        detail = (
            "That is usual for real measurements: the model then covers each broad pattern with "
            f"several narrow components. Its {components} were merged by their curves into "
            f"{counted(default, 'cluster')}, and a finer or coarser cut may suit you as well."
        )
    else:
        detail = "Each cluster is one of the model's own components."
    if result.model_check.fits:
        return Finding("good", "The model fits the data.", detail)
    misfit = MISFITS[result.model_check.misfits[0]].capitalize()
    return Finding("note", "The data stray from the model.", f"{misfit}. {detail}")


def _certainty(result: Result) -> Finding:
    share = float((own_probabilities(result) >= SURE).sum() / result.sizes.sum())
    headline = f"{percent(share)} of the items are clearly placed."
    detail = f"Their probability in their own cluster is {SURE} or more."
    if share < 1:
        detail += " For the others, see the second choice in the table of items."
    mark = "good" if share >= MOSTLY else "note" if share >= 0.5 else "caution"
    return Finding(mark, headline, detail)
