"""Turns sequences into one byte a position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dpmix.arrays import Bools, Floats, Ints
from dpmix.errors import InputError
from dpmix.limits import MOST_SEQUENCE_LENGTH, check_limit
from dpmix.sequences.alphabets import Alphabet, recognise
from dpmix.sequences.data import Sequences

SAMPLE = 20_000  # characters, to see how common each is


@dataclass(frozen=True, eq=False)
class Encoded:
    """The symbols are the alphabet's letters, then the ambiguities that occur, if any."""

    alphabet: Alphabet
    meanings: Floats
    """(S, A): 1 for each letter that a symbol may stand for. A missing letter has none."""
    symbols: NDArray[np.uint8]
    """Of all the used sequences, end to end."""
    lengths: Ints
    """Of the used sequences."""
    used: Bools
    reasons: Sequence[str]
    """Why a sequence is left out; "" for one that is used."""


def encode(sequences: Sequences, alphabet: Alphabet | None, gap_is_letter: bool) -> Encoded:
    """With no `alphabet`, it is recognised. White space does not count."""
    texts = sequences.texts
    text = "".join(texts)
    counts = _count_characters(text)
    if any(map(str.isspace, counts)):
        texts = ["".join(each.split()) for each in texts]
        text = "".join(texts)
        counts = _count_characters(text)
    alphabet = alphabet or recognise(counts)
    if gap_is_letter:
        alphabet = alphabet.with_gap()

    meant = {character: alphabet.meaning(character) for character in counts}
    lengths = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
    ends = np.cumsum(lengths)
    if foreign := [character for character, meaning in meant.items() if meaning is None]:
        place = min(map(text.index, foreign))
        row = int(np.searchsorted(ends, place, side="right"))
        raise InputError(
            f"{sequences.describe(row)} has {text[place]!r} at position "
            f"{place - ends[row] + lengths[row] + 1}, which is not in the alphabet ({alphabet}). "
            "Correct it, write ? for an unknown letter, or give the alphabet's letters"
        )
    extras = {meaning or "" for meaning in meant.values()} - set(alphabet.letters)
    names = [*alphabet.letters, *sorted(extras)]
    symbols = _translate(text, {ord(c): names.index(meaning or "") for c, meaning in meant.items()})

    used = lengths > 0
    if "" in extras:
        starts = (ends - lengths)[used]
        used[lengths > 0] = np.logical_or.reduceat(symbols != names.index(""), starts)
    reasons = [""] * len(texts)
    for row in np.flatnonzero(~used).tolist():
        reasons[row] = "no known letter" if lengths[row] else "empty sequence"
    if not used.all():
        symbols, lengths = symbols[np.repeat(used, lengths)], lengths[used]
    meanings = np.array([[letter in name for letter in alphabet.letters] for name in names], float)
    return Encoded(alphabet, meanings, symbols, lengths, used, reasons)


def aligned(encoded: Encoded, sequences: Sequences, length: int | None) -> NDArray[np.uint8]:
    """The (n, L) symbols. `length` is that of a fitted model, or None for the commonest."""
    lengths = encoded.lengths
    expected = length or int(np.bincount(lengths).argmax())
    check_limit(expected, MOST_SEQUENCE_LENGTH, "positions")
    if len(offenders := np.flatnonzero(lengths != expected)):
        row = int(np.flatnonzero(encoded.used)[offenders[0]])
        found = f"{sequences.describe(row)} has {lengths[offenders[0]]:,} letters"
        if length:
            raise InputError(
                f"{found}, where the fitted families have {length:,}. "
                "Align it to them, with - for a gap, or trim it"
            )
        raise InputError(
            f"{found}, where {len(lengths) - len(offenders):,} of the {len(lengths):,} have "
            f"{expected:,}. Positions must correspond: align the sequences (with MAFFT or MUSCLE, "
            "say), trim them to one length, or cluster by letter composition alone with "
            'tables="shared" (--tables shared)'
        )
    return encoded.symbols.reshape(len(lengths), expected)


def _count_characters(text: str) -> dict[str, float]:
    """Every character of the text, with about how often it occurs."""
    places = (
        np.random.default_rng(0).integers(len(text), size=SAMPLE) if len(text) > SAMPLE else ...
    )
    if not text.isascii():
        return dict(Counter(text))
    raw = text.encode("ascii")
    sampled = np.frombuffer(raw, dtype=np.uint8)[places]
    counts = np.bincount(sampled, minlength=128) * (len(raw) / max(len(sampled), 1))
    rare = raw.translate(None, bytes(np.flatnonzero(counts).tolist()))
    counts += np.bincount(np.frombuffer(rare, dtype=np.uint8), minlength=128)
    return {chr(code): float(counts[code]) for code in np.flatnonzero(counts)}


def _translate(text: str, symbols: dict[int, int]) -> NDArray[np.uint8]:
    if text.isascii():
        raw = text.encode("ascii").translate(bytes(symbols.get(code, 0) for code in range(256)))
    else:
        raw = text.translate(symbols).encode("latin-1")
    return np.frombuffer(raw, dtype=np.uint8)
