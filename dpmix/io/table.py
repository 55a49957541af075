"""Named columns of equal length, from a file or a frame."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from dpmix.arrays import Floats
from dpmix.errors import InputError
from dpmix.io.names import listed, loosely

MISSING = frozenset(
    [
        *("", "na", "nan", "n/a", "n.a.", "<na>", "null", "none", "missing", "nd", "n.d."),
        *("-", "--", "–", ".", "?", "filtered", "#n/a", "#nv", "#num!", "#div/0!"),
    ]
)


class Table(ABC):
    name: str
    """How a message names the table."""
    names: list[str]
    n_rows: int
    notes: list[str]
    has_header = True

    @abstractmethod
    def texts(self, column: int) -> list[str]: ...

    @abstractmethod
    def numbers(self, columns: Sequence[int]) -> Floats:
        """(rows, columns), NaN where missing. Any other cell is refused by name."""

    @abstractmethod
    def kinds(self) -> list[str]:
        """What each column mostly holds: "number", "text" or "blank"."""

    @abstractmethod
    def place(self, row: int) -> str:
        """How a message names a row."""

    def find(self, name: str, option: str) -> int:
        """The column that an option names."""
        for spell in (str, loosely):
            if spell(name) in (spelled := list(map(spell, self.names))):
                return spelled.index(spell(name))
        raise InputError(
            f"{self.name} has no column {name!r} for {option}: "
            f"choose among {listed(self.names, 12)}"
        )

    def not_a_number(self, row: int, column: int, cell: str) -> InputError:
        remedy = "correct it, or write NA if the value is missing"
        if "inf" in cell.lower():
            remedy = "write NA in its place, or give the values before the logarithm"
        return InputError(
            f"{self.name}, {self.place(row)}, column {self.names[column]!r}: {cell[:60]!r} is not "
            f"a finite number; {remedy}"
        )
