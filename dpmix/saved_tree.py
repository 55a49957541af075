"""Turns a tree of dataclasses into JSON values and arrays, and back.

Text, whole numbers, finite floats, booleans, None and lists stand for themselves. Every JSON
object is a tag: {"tuple": [...]}, {"mapping": [[key, value], ...]}, {"float": "nan"},
{"array": number} or {"type": name, "fields": {...}}.
"""

import math
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from dpmix.saved_types import SAVED_TYPES

ARRAY_KINDS = "biufU"
PLAIN = {str, int, bool, type(None)}


def flatten(root: object) -> tuple[Any, list[np.ndarray]]:
    """JSON values, and the arrays that they refer to by number."""
    names = {home: name for name, home in SAVED_TYPES.items()}
    arrays: list[np.ndarray] = []
    numbers: dict[int, int] = {}

    def encode_all(values: Sequence[object]) -> list[Any]:
        return list(values) if set(map(type, values)) <= PLAIN else list(map(encode, values))

    def encode(value: object) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, str | int | None):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
            if numbers.setdefault(id(value), len(arrays)) == len(arrays):
                arrays.append(value)
            return {"array": numbers[id(value)]}
        if isinstance(value, list | range):
            return encode_all(value)
        if hasattr(value, "tolist"):  # such as IDs in a pandas index
            return encode(value.tolist())
        if type(value) is tuple:
            return {"tuple": encode_all(value)}
        if isinstance(value, Mapping):
            return {"mapping": [[encode(key), encode(entry)] for key, entry in value.items()]}
        home = f"{type(value).__module__}:{type(value).__qualname__}"
        if home not in names or not is_dataclass(value):
            raise TypeError(f"a {home} cannot be saved")
        given = [field.name for field in fields(value) if field.init]
        return {"type": names[home], "fields": {key: encode(getattr(value, key)) for key in given}}

    return encode(root), arrays


def rebuild(node: Any, arrays: Sequence[np.ndarray]) -> Any:
    """The inverse of `flatten`. Each class checks its own fields as it is built."""
    match node:
        case list() if set(map(type, node)) <= PLAIN:
            return node
        case list():
            return [rebuild(entry, arrays) for entry in node]
        case {"tuple": list(entries)}:
            return tuple(rebuild(entries, arrays))
        case {"mapping": list(pairs)}:
            return dict(rebuild(pairs, arrays))
        case {"float": "nan" | "inf" | "-inf" as text}:
            return float(text)
        case {"array": int(number)} if 0 <= number < len(arrays):
            return arrays[number]
        case {"type": str(name), "fields": dict(given)} if name in SAVED_TYPES:
            kind = pkgutil.resolve_name(SAVED_TYPES[name])
            values = {key: rebuild(entry, arrays) for key, entry in given.items()}
            for field in fields(kind):
                if field.name in values and not _suits(values[field.name], field.type):
                    raise ValueError(f"{name}'s {field.name} is of the wrong kind")
            return kind(**values)
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {str(node)[:60]}")
    return node


def _suits(value: object, annotation: Any) -> bool:
    """Roughly: it refuses only what no release can have saved in such a field."""
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return any(_suits(value, choice) for choice in get_args(annotation))
    if kind in (int, float, bool):
        return isinstance(value, int | float)
    if kind in (list, tuple, Sequence):
        return isinstance(value, Sequence | np.ndarray)
    if kind is np.ndarray:
        return isinstance(value, np.ndarray) and (value.dtype.kind != "U" or kind is annotation)
    return kind is Any or not isinstance(kind, type) or isinstance(value, kind)
