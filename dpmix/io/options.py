"""What a user may say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dpmix.errors import InputError, check_choice, check_count


@dataclass(frozen=True, kw_only=True)
class Options:
    samples: Any = None
    times: Any = None
    replicates: int | None = None
    where: Mapping[str, Any] | Sequence[str] | str | None = None
    subset: bool = False
    columns: Sequence[str] | str | None = None
    worksheet: str | None = None
    decimal: str | None = None
    id_column: str | None = None
    value_column: str | None = None
    sample_column: str | None = None
    time_column: str | None = None
    replicate_column: str | None = None
    group_column: str | None = None

    def __post_init__(self) -> None:
        if self.replicates is not None:
            check_count("replicates", self.replicates)
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))

    def conditions(self) -> dict[str, set[str]]:
        """`where`, as the values allowed in each column."""
        if isinstance(self.where, Mapping):
            return {
                name: set(map(str, value if isinstance(value, list | tuple | set) else [value]))
                for name, value in self.where.items()
            }
        allowed: dict[str, set[str]] = {}
        for text in [self.where] if isinstance(self.where, str) else self.where or ():
            name, equals, values = text.partition("=")
            if not equals:
                raise InputError(f"--where takes COLUMN=VALUE, such as strain=wt, not {text!r}")
            allowed.setdefault(name.strip(), set()).update(v.strip() for v in values.split(","))
        return allowed
