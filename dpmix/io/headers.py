"""The one rule that reads a design from sample names.

A name is words and numbers, and what all names share says nothing. A number is a replicate or a
time if a word or unit marks it so. Of unmarked numbers, one that counts 1, 2, 3 (or a letter that
counts a, b, c) is the replicate, and one that does not is the time. What is left names the group,
or without times, the condition. Where that leaves two readings, neither is taken.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dpmix.errors import InputError
from dpmix.io.design import Design, Sample, UnclearDesign, by_point, tidied
from dpmix.io.names import (
    BASELINES,
    BATCHES,
    REPLICATES,
    SAMPLES,
    listed,
    mentions,
    one_spelling,
    shape,
)
from dpmix.io.times import Time, elapsed, in_one_unit
from dpmix.io.tokens import Marked, Name, Token, is_index, read_signs, split_decimal, tokenised

Field = tuple[Token, ...]
"""One token of each name."""

MOST_PLAIN_REPLICATES = 6  # wt_1 to wt_12 may as well be times
LEAST_ACCESSION = 20_000
MOUSE_BIRTH_DAY = 19
COUNTING = (list("abcdefghijkl"), ["i", "ii", "iii", "iv", "v", "vi"])
REPEAT = re.compile(r"(.+?)(?:\.[1-9][0-9]?|_duplicated_[0-9]+)")


def read_headers(
    names: Sequence[str], n_times: int | None = None, n_replicates: int | None = None
) -> Design:
    """One sample for each name. The two counts, if known, settle which number is which."""
    try:
        stamps = elapsed(names)
    except InputError as error:
        raise UnclearDesign(str(error), [Sample(name) for name in names]) from None
    if stamps:
        times, unit = in_one_unit(stamps)
        return Design([Sample(n, time=t) for n, t in zip(names, times, strict=True)], unit)
    reading = _Reading(list(names), n_times, n_replicates)
    design = reading.design()
    if reading.doubt:
        raise UnclearDesign(reading.doubt, design.samples, design.unit)
    return replace(design, samples=tidied(design.samples))


def marks_a_time(name: str) -> bool:
    return any(Name(name, decimals=True).times())


class _Reading:
    def __init__(self, given: list[str], n_times: int | None, n_replicates: int | None) -> None:
        self.given, self.n_times, self.n_replicates = given, n_times, n_replicates
        self.names = tokenised(_without_repeat_marks(given))
        self.replicates = self._marked_replicates()
        self.doubt = read_signs(self.names) or split_decimal(self.names)
        self.notes: list[str] = []
        self.times = self._marked_times()

    def design(self) -> Design:
        fields = [field for field in self._fields() if not self._is_label(field)]
        letters = self._counting_letters()
        if not any(self.times) and (field := self._time_field(fields, bool(letters))):
            fields.remove(field)
            self._take_times(field)
        if not any(self.replicates):
            counting = [field for field in fields if is_index(_values(field))]
            if chosen := (counting[-1] if counting else letters):
                self.replicates = [token.text.lstrip("0") for token in chosen]
                prefixes = {token.prefix for token in chosen}
                _take(chosen, with_prefix=[*prefixes & BATCHES])
            elif any(self.times):
                self._trailing_replicates()
        groups = self._groups()
        try:
            times, unit = in_one_unit([time or (0.0, "") for time in self.times])
        except InputError as error:
            self._suspect(f"{error}")
            times, unit = [time[0] if time else 0.0 for time in self.times], ""
        samples = [
            Sample(name, group, time if any(self.times) else None, replicate)
            for name, group, time, replicate in zip(
                self.given, groups, times, self.replicates, strict=True
            )
        ]
        self._check(samples)
        return Design(samples, unit, self.notes)

    def _take_times(self, field: Field) -> None:
        """E14.5 and P7 are days before and after birth, so one series."""
        before, after = ({t.number or 0.0 for t in field if t.prefix == own} for own in "ep")
        is_staged = {token.prefix for token in field} == {"e", "p"}
        if not is_staged or min(before) < 3 or before <= after or after <= before:
            self.times = [(token.number or 0.0, "") for token in field]
            _take(field, with_prefix="x")
            return
        birth = max(MOUSE_BIRTH_DAY, int(max(before)) + 1)
        self.times = [((t.number or 0.0) + birth * (t.prefix == "p"), "d") for t in field]
        if self.n_times is None:
            self.notes.append(f"Took P0 as birth, on day {birth}: give --times if it is not.")
        _take(field, with_prefix="ep")

    def _suspect(self, doubt: str) -> None:
        self.doubt = self.doubt or doubt

    def _marked_replicates(self) -> list[str]:
        marks = REPLICATES
        if all(name.replicates(frozenset("r")) for name in self.names):
            marks |= {"r"}
        labels = []
        for name in self.names:
            pairs = name.replicates(marks)
            _take([token for pair in pairs for token in pair])
            labels.append(".".join(token.text.lstrip("0") or "0" for _, token in pairs))
        return labels if len(set(labels)) > 1 or len(set(self.given)) == 1 else [""] * len(labels)

    def _marked_times(self) -> list[Time | None]:
        found = [list(name.times()) for name in self.names]
        shared = set.intersection(*({(m.time, m.mark) for m in own} for own in found))
        for own in found:
            for key in shared:  # such as "vs 0h", or the cell line T47D
                own.remove(next(m for m in own if (m.time, m.mark) == key))
        uses = Counter(kind for own in found for kind in {(m.mark, m.time[1]) for m in own})

        def merit(marked: Marked) -> tuple[int, int]:
            return marked.strength, uses[marked.mark, marked.time[1]]

        chosen = [max(own, key=merit, default=None) for own in found]
        marked = [m for m in chosen if m]
        if not any(m.strength for m in marked) and not self._letters_mark_times(chosen):
            return [None] * len(chosen)
        _take([token for m in marked for token in m.tokens])
        rivals = {
            (best.time, m.time)
            for own, best in zip(found, chosen, strict=True)
            for m in own
            if best and m.strength and not m.tokens[0].taken
            if uses[m.mark, m.time[1]] == len(found)
        }
        if len(rivals) > len({time for time, _ in rivals}):
            self._suspect(f"{self.given[-1]!r} holds two times: they may add up, or one be a group")
        return [
            m.time if m else _bare_time(name) for m, name in zip(chosen, self.names, strict=True)
        ]

    def _letters_mark_times(self, chosen: list[Marked | None]) -> bool:
        """D1 is a day, unless only some names have it, or it counts beside a number from 0."""
        marked = [m for m in chosen if m]
        if len(marked) < len(chosen):
            return len({m.time for m in marked}) > 2 and 2 * len(marked) > len(chosen)
        from_zero = any(0 in _values(field) for field in self._fields())
        return not (from_zero and is_index([m.time[0] for m in marked]))

    def _fields(self) -> list[Field]:
        """The numbers without a role that every name has, and that differ."""
        numbers = [name.numbers() for name in self.names]
        n_fields = min(map(len, numbers))
        aligned = []
        for own in numbers:  # the 21 of atf21_0 is part of a word, where wt_0 has none
            likeliest = sorted(own, key=lambda token: (not token.prefix, token.start))
            aligned.append(sorted(likeliest[len(own) - n_fields :], key=lambda t: t.start))
        return [field for field in zip(*aligned, strict=True) if len(set(_values(field))) > 1]

    def _is_label(self, field: Field) -> bool:
        """Takes a number that only identifies a sample, or only restates its time."""
        values = _values(field)
        is_unique = len(set(values)) == len(values)
        is_accession = min(values) > LEAST_ACCESSION or all(
            token.before and token.before.text in {"s", *SAMPLES} for token in field
        )
        restates = all(self.times) and len(set(zip(values, self.times, strict=True))) == len(
            set(self.times)
        )
        if restates or (is_unique and (is_accession or any(self.times))):
            _take(field, with_prefix=[token.prefix for token in field if is_accession])
            return True
        return False

    def _counting_letters(self) -> Field:
        for series in COUNTING:
            found = [[t for t in n.tokens if t.text in series and not t.taken] for n in self.names]
            field = tuple(own[-1] for own in found if own)
            seen = {token.text for token in field}
            if len(field) == len(found) and len(seen) > 1 and seen == set(series[: len(seen)]):
                return field
        return ()

    def _time_field(self, fields: list[Field], has_letters: bool) -> Field | None:
        uneven = [field for field in fields if not is_index(_values(field))]
        if sized := [f for f in uneven or fields if len(set(_values(f))) == self.n_times]:
            sized = [f for f in sized if len(set(_values(f))) != self.n_replicates] or sized
            if len(sized) == 1 and (uneven or len(fields) > 1):
                return sized[0]
        if uneven:
            free = [field for field in uneven if not _is_in_word(field)]
            field = (free or uneven)[0]
            is_serial = len(fields) == 1 and len(set(_values(field))) == len(field)
            if len(free) > 1:
                self._suspect(self._either(field, free[1], "the time", "the time"))
            elif not free and 0 not in _values(field):
                self._suspect(self._or_else(field, "times", "part of the conditions' names"))
            elif is_serial and min(_values(field)) > 1 and self._has_words():
                self._suspect(self._or_else(field, "times", "the numbers of the samples"))
            return field
        return self._counted_time(fields, has_letters) if fields else None

    def _counted_time(self, fields: list[Field], has_letters: bool) -> Field | None:
        """Among numbers that all count from 1."""
        free, last = [field for field in fields if not _is_in_word(field)], fields[-1]
        if any(self.replicates):
            return free[0] if free else None
        if len(fields) > 1:
            others = [f for f in fields if len(set(_values(f))) != self.n_replicates]
            if len(others) != 1 and len(free) > 1:
                self._suspect(self._either(free[0], free[1], "the time", "the replicate"))
            return others[0] if len(others) == 1 else free[0] if len(free) > 1 else None
        n_values = len(set(_values(last)))
        if has_letters and not self.n_times:
            self._suspect(self._or_else(last, "times, with letters for replicates", "replicates"))
            return last
        if not self._has_words():
            if any(token.before and token.before.text != "x" for token in last):
                self._suspect(self._or_else(last, "times", "the numbers of the samples"))
            return last
        if n_values > MOST_PLAIN_REPLICATES and n_values != self.n_replicates:
            self._suspect(self._or_else(last, "times", "replicates"))
            return last
        return None

    def _has_words(self) -> bool:
        """Whether the names differ in more than their numbers."""
        return len({shape(name.text).lower() for name in self.names}) > 1

    def _or_else(self, field: Field, one: str, other: str) -> str:
        numbers = ", ".join(f"{number:g}" for number in sorted(set(_values(field)))[:4])
        return f"in {listed(self.given, 3)}, the numbers {numbers} may be {one}, or {other}"

    def _either(self, first: Field, second: Field, role: str, other_role: str) -> str:
        a, b = first[-1].text, second[-1].text
        if role == other_role:
            return f"in {self.given[-1]!r}, {role} may be the {a} or the {b}"
        return (
            f"in {self.given[-1]!r}, the first number ({a}) may be {role} and the second ({b}) "
            f"{other_role}, or the first {other_role} and the second {role}"
        )

    def _trailing_replicates(self) -> None:
        """As in 0h, 0h_2, 0h_3."""
        for place, name in enumerate(self.names):
            for token in name.numbers()[-1:]:
                if token.after is None and not token.prefix and (token.number or 0) < 100:
                    self.replicates[place], token.taken = token.text, True

    def _groups(self) -> list[str]:
        pieces = [name.remainder() for name in self.names]
        shared = set.intersection(*({piece.lower() for piece in own} for own in pieces))
        ignored = shared | {"x"} if any(self.times) else shared
        groups = ["_".join(p for p in own if p.lower() not in ignored) for own in pieces]
        groups = one_spelling(groups)
        if any(self.times) and len(set(groups)) == len(groups):
            return [""] * len(groups)  # each sample's own label
        return groups

    def _check(self, samples: list[Sample]) -> None:
        points = by_point(samples)
        groups = Counter(group for group, _ in points)
        if not any(self.times):
            is_opaque = len(points) == len(samples) and len(set(map(shape, groups))) == 1
            if len(samples) > 1 and (is_opaque or "" in groups):
                self._suspect(f"the names {listed(self.given, 3)} give no times or conditions")
            return
        if untimed := [name for name, t in zip(self.given, self.times, strict=True) if not t]:
            meaning = "time 0" if mentions(untimed[0], BASELINES) else "a further time"
            self._suspect(
                f"other names hold a time, but not {listed(untimed)}: that may be {meaning}, or "
                "no part of the series"
            )
        if len(groups) > 1:
            start = min(time or 0 for _, time in points)
            lone = [group for group, time in points if groups[group] == 1 and time != start]
            is_series = len(points) == len({time for _, time in points})
            unreplicated = len(points) == len(samples)
            if lone and not is_series and len(lone) < len(groups) - 1 + ("" in groups):
                self._suspect(f"{lone[0]!r} may be a group with one time, or a slip in a name")
            elif unreplicated and len(set(map(shape, groups))) == 1:
                self._suspect(f"{listed(groups, 3)} may be groups, or replicates")


def _values(field: Field) -> list[float]:
    return [token.number or 0.0 for token in field]


def _is_in_word(field: Field) -> bool:
    return any(len(token.prefix) > 1 for token in field)


def _take(tokens: Sequence[Token], with_prefix: Sequence[str] = ()) -> None:
    prefixes = set(with_prefix)
    for token in tokens:
        if token.before and token.prefix and token.prefix in prefixes:
            token.before.taken = True
        token.taken = True


def _bare_time(name: Name) -> Time | None:
    """A 0 needs no unit, and nor does a name that is one number."""
    free = [token for token in name.numbers() if token.prefix in ("", "x")]
    is_alone = len(free) == 1 and len(name.remainder()) == 1
    token = next((token for token in free if token.number == 0 or is_alone), None)
    if token is None:
        return None
    _take([token], with_prefix="x")
    return token.number or 0.0, ""


def _without_repeat_marks(names: list[str]) -> list[str]:
    """R, pandas and polars rename the repeats of a header: 2, 2.1, 6, 6.1."""
    present = set(names)
    bases = [m[1] if (m := REPEAT.fullmatch(n)) and m[1] in present else n for n in names]
    counts = Counter(bases)
    first_repeats = sum(f"{b}.1" in present or f"{b}_duplicated_0" in present for b in counts)
    return bases if first_repeats > max(len(counts) / 2, 1) else names
