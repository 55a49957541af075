"""Places new items among the clusters of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from dpmix.arrays import Floats, Ints
from dpmix.clustering import choice_columns, likeliest
from dpmix.errors import InputError
from dpmix.timecourse.data import TimeCourses, as_time_courses


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry for each new row; NaN, or the label -1, for one that cannot be used."""

    ids: Sequence[str]
    reasons: Sequence[str]
    probabilities: Floats
    """(n, n_clusters), given that the item belongs to a known cluster."""
    novelty: Floats
    """The probability that it belongs to none of them."""
    log_density: Floats
    """The log posterior predictive density, unknown clusters included."""

    @property
    def labels(self) -> Ints:
        return likeliest(self.probabilities)

    def columns(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            **choice_columns(self.labels, self.probabilities),
            "novelty": self.novelty,
            "log_density": self.log_density,
            "reason": self.reasons,
        }


def like_fitted(new: TimeCourses | ArrayLike, fitted: TimeCourses) -> TimeCourses:
    """The new items, once it is sure that they were measured where the fitted ones were."""
    courses, n_points = as_time_courses(new, like=fitted), len(fitted.conditions)
    if courses.values.shape[1] != n_points:
        raise InputError(
            f"the fit has {n_points} times or conditions, but the new items have "
            f"{courses.values.shape[1]}: give (items, {n_points}, replicates), NaN where missing"
        )
    if not isinstance(new, TimeCourses):
        return courses
    if new.transform and fitted.transform and not new.transform.matches(fitted.transform):
        raise InputError(
            "the new items were transformed otherwise than the fitted ones: read them with "
            "read_table(..., like=result.data)"
        )
    if new.centred and not fitted.centred:
        raise InputError("the new items were centred, but the fitted ones were not")
    for ours, theirs in zip(_points(fitted), _points(new), strict=True):
        if ours != theirs:
            raise InputError(f"the new items have {theirs!r} where the fit has {ours!r}")
    return new


def _points(data: TimeCourses) -> list[str]:
    names = data.conditions if data.times is None else [f"{time:.9g}" for time in data.times]
    return [f"{group} {name}".strip() for group, name in zip(data.groups, names, strict=True)]
