"""Sample names as words and numbers, and the numbers that a word marks as a time or replicate."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpmix.io.names import REPLICATES, TIMES, WORD, stem
from dpmix.io.times import SECONDS, UNITS, Time

LONGEST_NAME = 300
WHOLE = r"(?:(?<![^_ =(])-)?[0-9]{1,15}"
DOTTED = re.compile(r"([0-9]+)\.([0-9]+)")
SHORTHANDS = (
    ("−", "-"),
    (r"(?<=\d)['’′](?![A-Za-z])", "min"),
    (r"(?<![^_ ])\.(?=\d)", "0."),
    (r"(?<=\dh)(15|20|30|40|45)(?![^\W_])", r"\1min"),
)
SPLIT_TIME = re.compile(
    rf"(?<![^\W_tx])(\d{{1,3}})[_-](\d+)(?=({'|'.join(UNITS)})(?![a-z]))", re.IGNORECASE
)
DECIMALS = {"0", "00", "25", "5", "50", "75"}
DOSES = {"um", "µm", "μm", "nm", "mm", "mg", "ug", "µg", "ng", "gy", "moi", "ppm", "deg"}
TIME_LETTERS = {"t", "d", "h", "w"}
# Words that are typed without a gap: "minrep", "wtrep", "wtday".
JOINED = re.compile(
    rf"({'|'.join(sorted(UNITS, key=len, reverse=True))})(rep|r|[a-f])|(.+?)(rep|day|time)", re.I
)


@dataclass(eq=False)
class Token:
    text: str
    start: int
    end: int
    number: float | None = None
    before: "Token | None" = None
    after: "Token | None" = None
    taken: bool = False
    """Whether it has a role, and so is no part of the group's name."""

    @property
    def glued(self) -> bool:
        """Whether it follows the token before without a separator."""
        return self.before is not None and self.before.end == self.start

    @property
    def prefix(self) -> str:
        return self.before.text if self.before and self.glued and not self.before.taken else ""


@dataclass(frozen=True)
class Marked:
    """A number that a word marks as a time."""

    time: Time
    mark: str
    strength: int
    """2 for a unit after it, 1 for a word before it, and 0 for a letter before it."""
    tokens: tuple[Token, ...]


class Name:
    def __init__(self, name: str, decimals: bool) -> None:
        self.text = stem(name)[-LONGEST_NAME:]
        for shorthand, in_full in SHORTHANDS:
            self.text = re.sub(shorthand, in_full, self.text)
        self.tokens: list[Token] = []
        number = re.compile(WHOLE + r"(?:[.,p][0-9]{1,15})?" * decimals + "|" + WORD.pattern)
        whole, at = re.compile(WHOLE + "|" + WORD.pattern), 0
        while found := (whole if self._ends_in_replicate() else number).search(self.text, at):
            at = found.end()
            self._add(found[0], found.start())

    def numbers(self) -> list[Token]:
        """Those without a role, doses aside."""
        free = [token for token in self.tokens if token.number is not None and not token.taken]
        return [token for token in free if not self._is_dose(token)]

    def replicates(self, marks: frozenset[str]) -> list[tuple[Token, Token]]:
        """Each marking word, with its number or letter."""
        return [
            (token, token.after)
            for token in self.tokens
            if token.text in marks and token.after and not token.taken
            if token.after.number is not None or len(token.after.text) == 1
        ]

    def times(self) -> Iterator[Marked]:
        for token in self.numbers():
            assert token.number is not None
            before, unit = token.before, _unit_after(token)
            word = before if before and not before.taken and not _is_unit(before) else None
            is_word = word and word.text in {*TIMES, *UNITS, "point"} and len(word.text) > 1
            marks: tuple[Token, ...]
            marks = (word,) if word and (is_word or word.text in TIME_LETTERS) else ()
            if unit:
                marks = tuple(mark for mark in marks if mark.text in {"t", *TIMES})
                yield _with_unit(token, unit, marks)
            elif marks:
                time = token.number, UNITS.get(marks[0].text, "")
                yield Marked(time, marks[0].text, int(bool(is_word)), (token, *marks))

    def remainder(self) -> list[str]:
        """The pieces that have no role."""
        letters = list(self.text)
        for token in self.tokens:
            if token.taken:
                letters[token.start : token.end] = " " * (token.end - token.start)
        return re.findall(r"(?:[^\W_]|\+|(?<=\d)\.(?=\d))+(?:-(?=[_ ]{1}\w|$))?", "".join(letters))

    def _is_dose(self, token: Token) -> bool:
        following = re.match(r"[ _.]?([^\W\d_]*)", self.text[token.end :])
        return following is not None and following[1].lower() in DOSES

    def _ends_in_replicate(self) -> bool:
        return bool(self.tokens) and (self.tokens[-1].text in REPLICATES | {"r"})

    def _add(self, text: str, start: int) -> None:
        is_number, word = text[-1] in "0123456789", text.lower()
        joined = None if word in UNITS or word in REPLICATES else JOINED.fullmatch(word)
        follows_number = bool(self.tokens) and self.tokens[-1].number is not None
        if joined and (joined[3] or (follows_number and self.tokens[-1].end == start)):
            cut = len(joined[1] or joined[3])
            self._add(text[:cut], start)
            self._add(text[cut:], start + cut)
            return
        number = float(re.sub("[,p]", ".", text)) if is_number else None
        token = Token(word, start, start + len(text), number)
        if self.tokens:
            token.before, self.tokens[-1].after = self.tokens[-1], token
        self.tokens.append(token)


def _unit_after(number: Token) -> Token | None:
    """A unit between two numbers belongs to the one that it touches, and else to the first."""
    unit = number.after
    if unit is None or unit.taken or unit.text not in UNITS:
        return None
    leads = unit.after is not None and unit.after.number is not None
    if leads and not unit.glued and unit.after and (unit.after.glued or not unit.after.after):
        singular = unit.text in ("day", "week", "hour", "month")
        return None if unit.after.glued or singular else unit
    return unit


def _is_unit(word: Token) -> bool:
    return bool(word.before and word.before.number is not None and _unit_after(word.before))


def _with_unit(token: Token, unit: Token, marks: tuple[Token, ...]) -> Marked:
    """1h30min is one time."""
    number, own, tokens = token.number or 0.0, UNITS[unit.text], (token, unit, *marks)
    more = unit.after
    if more and more.glued and more.number is not None and (finer := _unit_after(more)):
        ratio = SECONDS[own] / SECONDS[UNITS[finer.text]]
        if ratio > 1:
            time = number * ratio + more.number, UNITS[finer.text]
            return Marked(time, "", 3, (*tokens, more, finer))
    return Marked((number, own), "", 2 - (len(unit.text) == 1 and not unit.glued), tokens)


def tokenised(names: Sequence[str]) -> list[Name]:
    decimals = _dots_are_decimal(names)
    return [Name(name, decimals) for name in names]


def read_signs(names: Sequence[Name]) -> str:
    """Beside day0, day-1 is negative. Returns the doubt, where a mark may be a separator or not."""
    numbers = [
        (name, token, word)
        for name in names
        for token in name.numbers()
        if (word := token.before) and word.number is None and not (word.taken or _is_unit(word))
    ]
    glued = {(word.text, token.number) for _, token, word in numbers if token.glued}
    time_words = {word for word, _ in glued} & {*TIMES, *UNITS, "t"}
    for name, token, word in numbers:
        mark, from_zero = name.text[word.end : token.start], (word.text, 0) in glued
        if mark == "-" and from_zero and token.number:
            token.number = -token.number
        elif mark in ("-", ".") and token.number and (from_zero or word.text in time_words):
            readings = [token.text, f"-{token.text}"] + [f"0.{token.text}"] * (mark == ".")
            return f"in {name.text!r}, the time may be {' or '.join(readings)}"
    return ""


def split_decimal(names: Sequence[Name]) -> str:
    """The doubt about 0_5h beside 1h."""
    split = [found for name in names if (found := SPLIT_TIME.search(name.text))]
    if not 0 < len(split) < len(names) or not {found[2] for found in split} <= {"25", "5", "75"}:
        return ""
    whole, fraction = split[0].group(1, 2)
    return f"in {split[0].string!r}, the time may be {whole}.{fraction} or {fraction}"


def is_index(numbers: Sequence[float | None]) -> bool:
    """Whether these count 1, 2, 3 and so on."""
    return set(numbers) == set(range(1, len(set(numbers)) + 1))


def _dots_are_decimal(names: Sequence[str]) -> bool:
    """In T5.1, T5.2, T10.1, T10.2 they are not: the two sides cross, and one counts from 1."""
    found = [DOTTED.findall(name[-LONGEST_NAME:]) for name in names]
    if not all(found):
        return True
    pairs = {own[-1] for own in found}
    lefts, rights = (Counter(side) for side in zip(*pairs, strict=True))
    crosses = min(len(lefts), len(rights)) > 1 and len(pairs) >= 0.75 * len(lefts) * len(rights)
    counts = is_index(list(map(int, rights))) or (
        is_index(list(map(int, lefts))) and not set(rights) <= DECIMALS
    )
    return not (crosses and counts)
