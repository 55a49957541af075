"""What EM asks of a kind of component."""

from typing import Protocol, Self

from dpmix.arrays import Floats, Ints


class Family(Protocol):
    """Items, and the steps of EM on them. A component is a row of parameters.

    Its `sums` are a row of expected sufficient statistics, the first of them its size. Adding
    two such rows merges two components. A family pickles, and threads may share it.
    """

    @property
    def n_items(self) -> int: ...

    @property
    def n_parameters(self) -> int:
        """The free parameters of one component."""

    def take(self, items: Ints) -> Self:
        """The same model on some of the items, listed in rising order."""

    def distances(self, items: Ints) -> Floats:
        """(len(items), N): how far these items are from each item, on the scale of a square."""

    def around(self, items: Ints) -> Floats:
        """A broad component around each of these items."""

    def log_densities(self, components: Floats) -> Floats:
        """(K, N)"""

    def expect(self, components: Floats, log_weights: Floats, hard: bool) -> tuple[float, Floats]:
        """The log likelihood, and each component's sums."""

    def maximise(self, sums: Floats, components: Floats) -> Floats:
        """Components that suit the sums and the prior no worse than the given ones."""

    def log_prior(self, components: Floats) -> float:
        """The log of the components' prior density over its highest value."""

    def merit(self, sums: Floats) -> Floats:
        """For each row of sums, about the log likelihood of its items in a component of theirs."""

    def log_occam(self, components: Floats, sums: Floats) -> float:
        """What integrating the components out adds to the objective, to make it the evidence."""
