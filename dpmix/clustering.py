"""What every result offers, whatever was clustered and however it was fitted."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from dpmix import storage
from dpmix.arrays import Floats, Ints
from dpmix.labels import LEFT_OUT, runners_up

if TYPE_CHECKING:
    import pandas as pd

MOST_SIZES_SHOWN = 12


class Clustering(ABC):
    """Clusters are numbered from 0, largest first. Every input row has an entry, in input order;
    one that was left out has the label -1 and NaN probabilities.

    A subclass is a dataclass with `repr=False`. It gives `labels`, `probabilities` and `ids`, as
    fields or as properties.
    """

    if TYPE_CHECKING:

        @property
        def labels(self) -> Ints: ...
        @property
        def probabilities(self) -> Floats: ...
        @property
        def ids(self) -> Sequence[str]: ...

    @abstractmethod
    def predict_proba(self, new: Any) -> Floats:
        """(n, n_clusters): the probability of each new item in each cluster."""

    def predict(self, new: Any) -> Ints:
        """The likeliest cluster of each new item; -1 for one that cannot be used."""
        return likeliest(self.predict_proba(new))

    @property
    def n_clusters(self) -> int:
        return self.probabilities.shape[1]

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_clusters)

    @property
    def second_choices(self) -> Ints:
        """Each item's likeliest cluster other than its own; -1 where no other is possible."""
        return runners_up(self.labels, self.probabilities)

    def columns(self) -> dict[str, Any]:
        """The table of items, by column. In a column of whole numbers, -1 stands for none."""
        choices = choice_columns(self.labels, self.probabilities)
        return {"id": self.ids, **choices, **self._more_columns()}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each input row. `cluster` is missing where a row was left out."""
        import pandas as pd

        def nullable(column: Any) -> Any:
            if isinstance(column, np.ndarray) and column.dtype.kind == "i":
                return pd.arrays.IntegerArray(column.astype(np.int64), column == LEFT_OUT)
            return column

        return pd.DataFrame({name: nullable(column) for name, column in self.columns().items()})

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, atomically, for `dpmix.load`."""
        storage.save(self, path)

    def describe(self) -> list[str]:
        """The result in a few plain sentences."""
        n_used, sizes = int(self.sizes.sum()), self.sizes.tolist()
        shown = ", ".join(map(str, sizes[:MOST_SIZES_SHOWN]))
        shown += ", ..." * (len(sizes) > MOST_SIZES_SHOWN)
        line = f"{counted(n_used, 'item')} in {counted(len(sizes), 'cluster')} (sizes {shown})"
        if n_used < len(self.labels):
            line += f"; {len(self.labels) - n_used:,} left out"
        return [f"{line}.", *self._more_lines()]

    def __repr__(self) -> str:
        return f"{type(self).__name__}: " + "\n  ".join(self.describe())

    def _repr_html_(self) -> str | None:
        # Notebooks look for this hook on the result itself, so it must reach up to the report.
        from dpmix.report.page import notebook_view

        return notebook_view(self)

    def _more_columns(self) -> Mapping[str, Any]:
        return {}

    def _more_lines(self) -> Sequence[str]:
        return ()


def likeliest(probabilities: Floats) -> Ints:
    return np.where(np.isnan(probabilities[:, 0]), LEFT_OUT, probabilities.argmax(axis=1))


def choice_columns(labels: Ints, probabilities: Floats) -> dict[str, np.ndarray]:
    """Each item's first and second choice, with their probabilities."""
    rows, second = np.arange(len(labels)), runners_up(labels, probabilities)
    return {
        "cluster": labels,
        "probability": probabilities[rows, labels],
        "second_cluster": second,
        "second_probability": probabilities[rows, second] * (second != LEFT_OUT),
    }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
