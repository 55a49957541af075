"""Sequences as text, with their names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from dpmix.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Sequences(Sequence[str]):
    """A list of str that also knows each one's ID."""

    texts: Sequence[str]
    names: Sequence[str] | None = None
    """None where the sequences are only numbered, from 0."""
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    """What was read, in plain words."""

    @property
    def ids(self) -> Sequence[str]:
        return list(map(str, range(len(self)))) if self.names is None else self.names

    def describe(self, row: int) -> str:
        """How a message names a sequence."""
        if self.names is None:
            return f"the sequence at index {row}"
        return f"sequence {self.names[row]!r} (number {row + 1})"

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        return self.texts[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def __repr__(self) -> str:
        return f"<{len(self):,} sequences>"


def as_sequences(given: Iterable[str] | Mapping[str, str]) -> Sequences:
    """Wrap a list of str, or a mapping or pandas Series from IDs to str."""
    if isinstance(given, Sequences):
        return given
    if isinstance(given, str | bytes | PathLike) or not isinstance(given, Iterable):
        raise InputError(
            f"sequences must be a list of str, not one {type(given).__name__}; "
            "dpmix.read_sequences reads a file"
        )
    if len(getattr(given, "shape", ())) > 1:
        raise InputError("sequences must be a list of str, not a table: pass one column")
    if hasattr(given, "items"):
        pairs = list(given.items())
        sequences = Sequences([text for _, text in pairs], [str(name) for name, _ in pairs])
    else:
        sequences = Sequences(given.tolist() if hasattr(given, "tolist") else list(given))
    if not all(issubclass(kind, str) for kind in set(map(type, sequences.texts))):
        row = next(row for row, text in enumerate(sequences) if not isinstance(text, str))
        raise InputError(f"{sequences.describe(row)} is {sequences[row]!r:.40}, not a str")
    return sequences
