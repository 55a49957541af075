"""Times as people write them, and their units."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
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
CLOCK = re.compile(r"(\d+)(?::|h ?)(\d\d)(?::(\d\d)|m|min)?")
TIME_OF_DAY = re.compile(r"\d+:\d\d(:\d\d)?")
DATE = re.compile(r"(\d{1,4}|[A-Za-z]{3,9})([-/. ])(\d\d?|[A-Za-z]{3,9}),?\2\d{2,4}([ T]\d.*)?")
DATE_FORMS = ["%Y %m %d"] + [
    f"{days} {year}"
    for days in ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d")
    for year in ("%Y", "%y")
]
HOUR_FORMS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")

Time = tuple[float, str]
"""A number, and its unit or ""."""


def parse_time(text: str) -> Time | None:
    """Such as "30", "0,5", "30 min", "day 7", "T2" or "1:30"."""
    text = text.strip().lower()[:100].replace("−", "-")
    if clock := CLOCK.fullmatch(text):
        return int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600, "h"
    if not (found := TIME.fullmatch(text)):
        return None
    before, number, after = found[1], found[2], found[3].replace("'", "min")
    if (after and after not in UNITS) or before not in {"", "t", "x", *TIMES, *UNITS}:
        return None
    return float(number.replace(",", ".")), UNITS.get(after or before, "")


def elapsed(texts: Sequence[str]) -> list[Time] | None:
    """Dates as the time since the first, and 1:30 as hours. None for anything else."""
    distinct = sorted(set(texts))
    if len(distinct) < 2:
        return None
    if all(map(TIME_OF_DAY.fullmatch, distinct)):
        times = [time for text in texts if (time := parse_time(text))]
        hours = sorted({hour for hour, _ in times})
        night = 24 - hours[-1] + hours[0]
        if night > 0 and any(later - hour >= night for hour, later in pairwise(hours)):
            raise InputError(
                f"{distinct[0]!r} to {distinct[-1]!r} may be clock times that run past midnight. "
                "Write the hours since the start (0h, 20h, 28h), or dates (2024-03-01 08:00)"
            )
        return times
    if not all(map(DATE.fullmatch, distinct)) or not (readings := _date_readings(distinct)):
        return None
    if len(readings) > 1:
        raise InputError(
            f"in dates such as {distinct[-1]!r}, the day or the month may come first. Write them "
            "as 2024-03-01, or give the days since the start"
        )
    seconds = dict(zip(distinct, readings.pop(), strict=True))
    unit = "h" if any(own % SECONDS["d"] for own in seconds.values()) else "d"
    return [(seconds[text] / SECONDS[unit], unit) for text in texts]


def _date_readings(texts: Sequence[str]) -> set[tuple[float, ...]]:
    """The seconds since the earliest, in each form that fits all."""
    spaced = [re.sub(r"(?:[-/., ]|(?<=\d)T)+", " ", text) for text in texts]
    readings = set()
    for form in DATE_FORMS:
        dates = []
        for text in spaced:
            for hour in HOUR_FORMS:
                with suppress(ValueError):
                    dates.append(datetime.strptime(text, form + hour))
                    break
            else:
                break
        else:
            first = min(dates)
            readings.add(tuple((date - first).total_seconds() for date in dates))
    return readings


def in_one_unit(times: Sequence[Time], unit: str = "") -> tuple[list[float], str]:
    """In the smallest unit among them. A bare number is in `unit`, or in the only one there is."""
    units = {own or unit for number, own in times if number} or {own for _, own in times}
    named = sorted(units - {""}, key=SECONDS.__getitem__)
    least = min((number for number, own in times if own and number > 0), default=0)
    bare = max((number for number, own in times if number and not own), default=0)
    if "" in units and (len(named) > 1 or 0 < least < bare):  # as in 15, 30, 1h
        raise InputError(
            f"the time {bare:g} has no unit, among times in {' and '.join(named)}. Add its unit"
        )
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
