"""Alphabets: their letters, what the other characters stand for, and how one is recognised."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from dpmix.errors import InputError

GAP = "-"
GAPS = "-.~"
MOST_LETTERS = 200  # a symbol is one byte


@dataclass(frozen=True)
class Alphabet:
    name: str
    """One of "dna", "rna", "protein" and "custom"."""
    letters: str
    codes: Mapping[str, str] = field(default_factory=dict)
    """Ambiguity codes and other spellings, each with the letters that it may stand for."""
    unknown: str = "?"
    """Characters that say nothing of their position."""

    def meaning(self, character: str) -> str | None:
        """The letters that a character may stand for; "" if it says nothing, None if foreign."""
        character = upper(character)
        if character in self.letters:
            return character
        if character in GAPS:
            return GAP if GAP in self.letters else ""
        return "" if character in self.unknown else self.codes.get(character)

    def with_gap(self) -> "Alphabet":
        return self if GAP in self.letters else replace(self, letters=self.letters + GAP)

    def __str__(self) -> str:
        titles = {"dna": "DNA", "rna": "RNA", "protein": "protein"}
        return titles.get(self.name, f"the letters {self.letters}")


def _nucleotides(name: str, t: str, other_t: str) -> Alphabet:
    pairs = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
    triples = {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG"}
    codes = {code: letters.replace("T", t) for code, letters in (pairs | triples).items()}
    return Alphabet(name, "ACG" + t, codes | {other_t: t}, "NX?")


DNA = _nucleotides("dna", "T", "U")
RNA = _nucleotides("rna", "U", "T")
PROTEIN = Alphabet(
    "protein", "ACDEFGHIKLMNPQRSTVWY", {"B": "DN", "Z": "EQ", "J": "IL", "U": "C", "O": "K"}, "X*?"
)
NAMED = {alphabet.name: alphabet for alphabet in (DNA, RNA, PROTEIN)}


def upper(character: str) -> str:
    """Upper case, unless that is several characters."""
    return capital if len(capital := character.upper()) == 1 else character


def as_alphabet(given: object) -> Alphabet:
    """An alphabet from its name or its letters."""
    if isinstance(given, Alphabet):
        return given
    if not isinstance(given, str) or not given or any(map(str.isspace, given)):
        raise InputError(
            f'alphabet must be "dna", "rna", "protein" or a string of letters, not {given!r}'
        )
    if given.lower() in NAMED:
        return NAMED[given.lower()]
    letters = "".join(map(upper, given))
    if len(set(letters)) < len(letters):
        raise InputError(f"the alphabet {given!r} repeats a letter; upper and lower case are one")
    if len(letters) > MOST_LETTERS:
        raise InputError(f"an alphabet has at most {MOST_LETTERS} letters, not {len(letters):,}")
    for named in NAMED.values():
        if set(letters) == set(named.letters):
            return replace(named, letters=letters)
    return Alphabet("custom", letters)


def recognise(counts: Mapping[str, float]) -> Alphabet:
    """The alphabet of a text, from how often each character stands in it.

    A few foreign characters do not change the answer: they are then reported as mistakes.
    """
    seen: dict[str, float] = {}
    for character, count in counts.items():
        if character not in GAPS + "?":
            seen[upper(character)] = seen.get(upper(character), 0) + count

    def share(alphabet: Alphabet, characters: str) -> float:
        known = sum(count for letter, count in seen.items() if letter not in alphabet.unknown)
        return sum(seen.get(letter, 0) for letter in characters) / known if known else 1.0

    nucleic = RNA if seen.get("U", 0) > seen.get("T", 0) else DNA
    plain, all_four = share(nucleic, "ACGTU"), seen.keys() >= set(nucleic.letters)
    foreign = any(nucleic.meaning(letter) is None for letter in seen)
    if plain == 1 or (all_four and plain >= (0.95 if foreign else 0.75)):
        return nucleic
    n_residues = len(seen.keys() & set(PROTEIN.letters))
    if n_residues >= 5 and share(PROTEIN, PROTEIN.letters) >= 0.98:
        return PROTEIN
    if len(seen) > MOST_LETTERS:
        raise InputError(f"these are no sequences: they hold {len(seen):,} different characters")
    return Alphabet("custom", "".join(sorted(seen)))
