"""Writes sequence families: as tables, as consensus sequences, and in MEME's motif format."""

from pathlib import Path
from typing import Any

import numpy as np

from dpmix.sequences.alphabets import GAP, NAMED
from dpmix.sequences.result import SequenceResult


def family_tables(result: SequenceResult) -> dict[str, dict[str, Any]]:
    clusters, positions = np.indices(result.coverage.shape).reshape(2, -1)
    by_letter = result.tables.reshape(len(clusters), -1).T
    found: dict[str, dict[str, Any]] = {
        "cluster_summary.tsv": {
            "cluster": np.arange(result.n_clusters),
            "size": result.sizes,
            "weight": result.weights,
            "consensus": result.consensus,
        },
        "families.tsv": {
            "cluster": clusters,
            "position": ["all"] * len(clusters) if result.shared else positions + 1,
            "coverage": result.coverage.ravel(),
            "bits": result.information.ravel(),
            **{
                "gap" if letter == GAP else letter: column
                for letter, column in zip(result.letters, by_letter, strict=True)
            },
        },
    }
    if result.choice is not None:
        found["choice.tsv"] = dict(result.choice.columns())
    return found


def write_motifs(result: SequenceResult, folder: Path) -> None:
    """consensus.fasta, and families.meme if that format has the letters."""
    records = (
        f">cluster_{k} size={size}\n{letters}\n"
        for k, (size, letters) in enumerate(zip(result.sizes, result.consensus, strict=True))
    )
    (folder / "consensus.fasta").write_text("".join(records), encoding="utf-8", newline="")
    letters = result.letters.replace(GAP, "")
    if letters.isascii() and letters.isalnum():
        (folder / "families.meme").write_text(meme_text(result), encoding="ascii", newline="")


def meme_text(result: SequenceResult) -> str:
    """MEME's minimal motif format, in which a gap is no letter."""
    letters = sorted(result.letters.replace(GAP, ""), key=lambda letter: (letter.isdigit(), letter))
    columns = [result.letters.index(letter) for letter in letters]
    lines = ["MEME version 4", ""]
    if result.alphabet.name in NAMED:
        lines += [f"ALPHABET= {''.join(letters)}", ""]
    else:
        lines += ['ALPHABET "custom"', *letters, "END ALPHABET", ""]
    if result.alphabet.name == "dna":
        lines += ["strands: +", ""]
    background = zip(letters, _shares(result.background[columns]), strict=True)
    lines += ["Background letter frequencies", " ".join(f"{a} {p:.6f}" for a, p in background), ""]
    for k, table in enumerate(_shares(result.tables[:, :, columns])):
        shape = f"alength= {len(letters)} w= {len(table)} nsites= {result.sizes[k]} E= 0"
        lines += [f"MOTIF cluster_{k}", f"letter-probability matrix: {shape}"]
        lines += [*(" ".join(f"{p:.6f}" for p in row) for row in table.tolist()), ""]
    return "\n".join(lines)


def _shares(numbers: np.ndarray) -> np.ndarray:
    numbers = numbers + 1e-300  # a position of gaps alone becomes uniform
    return numbers / numbers.sum(axis=-1, keepdims=True)
