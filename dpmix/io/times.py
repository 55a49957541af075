"""Times as people write them, and their units."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from dpmix.errors import InputError
from dpmix.io.names import TIMES

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "wk": 604800, "mo": 2629800, "yr": 31557600}
SPELLINGS = {
    "s": "s sec secs second seconds",
    "min": "m mn min mins minute minutes mpi",
    "h": "h hr hrs hour hours hpi hpf hpa hpt",
    "d": "d day days dpi dpf dpa dpc dpt dap dag div",
    "wk": "w wk wks week weeks wpi",
    "mo": "mo month months",
    "yr": "yr yrs year years",
}
UNITS = {word: unit for unit, words in SPELLINGS.items() for word in words.split()}
TIME = re.compile(r"([a-z]*)[ _.]*?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?)[ _.]*([a-z']*)")
CLOCK = re.compile(r"(\d+)(?::|h ?)(\d\d)(?::00|m|min)?")

Time = tuple[float, str]
"""A number, and its unit or ""."""


def parse_time(text: str) -> Time | None:
    """Such as "30", "0,5", "30 min", "day 7", "T2" or "1:30"."""
    text = text.strip().lower()[:100]
    if clock := CLOCK.fullmatch(text):
        return int(clock[1]) + int(clock[2]) / 60, "h"
    if not (found := TIME.fullmatch(text)):
        return None
    before, number, after = found[1], found[2], found[3].replace("'", "min")
    if (after and after not in UNITS) or before not in {"", "t", "x", *TIMES, *UNITS}:
        return None
    return float(number.replace(",", ".")), UNITS.get(after or before, "")


def in_one_unit(times: Sequence[Time], unit: str = "") -> tuple[list[float], str]:
    """In the smallest unit among them. A bare number is in `unit`, or in the only one there is."""
    units = {own or unit for number, own in times if number} or {own for _, own in times}
    named = sorted(units - {""}, key=SECONDS.__getitem__)
    if "" in units and len(named) > 1:
        bare = next(number for number, own in times if number and not own)
        raise InputError(f"the time {bare:g} has no unit, among times in {' and '.join(named)}")
    if not named:
        return [number + 0.0 for number, _ in times], unit
    ratios = [SECONDS[own or unit or named[0]] / SECONDS[named[0]] for _, own in times]
    scaled = [number * ratio for (number, _), ratio in zip(times, ratios, strict=True)]
    return [float(f"{number:.12g}") + 0.0 for number in scaled], named[0]


def listed_times(given: Any, unit: str = "") -> tuple[list[float], str]:
    """From "0,30min,2h", or a list of numbers or such words."""
    if isinstance(given, str):
        given = re.split(";" if ";" in given else "," if "," in given else r"\s+", given.strip())
    texts = [text for entry in np.ravel(given).tolist() if (text := str(entry).strip())]
    times = [time for text in texts if (time := parse_time(text))]
    if not times or len(times) < len(texts):
        bad = next((text for text in texts if not parse_time(text)), "")
        raise InputError(f"{bad!r} is not a time: write the times as 0,5,10 or 0,30min,2h")
    return in_one_unit(times, unit)
