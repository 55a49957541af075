"""Reads sequences from FASTA, FASTQ, a list or a table."""

import re
from dataclasses import replace

from dpmix.clustering import counted
from dpmix.errors import InputError
from dpmix.io.grid import Grid
from dpmix.io.sequence_tables import from_table
from dpmix.io.text import FilePath, decode, read_bytes
from dpmix.io.workbook import is_workbook, worksheet_text
from dpmix.sequences.data import Sequences

FASTA_HEADER = re.compile(r'^[ \t]*"?>', re.MULTILINE)
FASTQ_RECORD = re.compile(r"\s*@.*\n.*\n\+")
OTHER_FORMAT = re.compile(r"\s*(?:#\s*)?(CLUSTAL|STOCKHOLM|NEXUS|LOCUS(?= {2})|MUSCLE(?= \())\b")
COMMENT = re.compile(r'^[ \t]*"?[#;].*', re.MULTILINE)
BARE_SEQUENCE = re.compile(r"^(?:[A-Z.\-]{8,}|[acgtun.\-]{8,})$(?<=[A-Za-z])", re.MULTILINE)
LEFT_BY_SPREADSHEETS = ' \t",;'


def read_sequences(
    path: FilePath, *, column: str | None = None, worksheet: str | None = None
) -> Sequences:
    """Read FASTA, FASTQ, one sequence a line, or a table; gzipped or not, or a workbook.

    A table's column of sequences is found by its name or content, or named by `column`.
    """
    raw, name, notes = read_bytes(path), str(path), list[str]()
    separator = "\t" * is_workbook(raw)
    text, notes = worksheet_text(raw, name, worksheet) if separator else (decode(raw, name), notes)
    if other := OTHER_FORMAT.match(text):
        raise InputError(f"{name} is in a format that starts with {other[1]}: save it as FASTA")
    if FASTQ_RECORD.match(text):
        found = _from_fastq(text, name)
    elif column is None and (header := FASTA_HEADER.search(text)):
        found = _from_fasta(text, header.start(), name)
    else:
        found = from_table(Grid(text, name, separator), column)
    if not any(found):
        raise InputError(f"{name} holds no sequence: check that it was saved or copied in full")
    notes += [f"Read {counted(len(found), 'sequence')} from {name}.", *found.notes]
    return replace(found, notes=notes)


def _from_fasta(text: str, start: int, name: str) -> Sequences:
    if stray := BARE_SEQUENCE.search(text, 0, start):
        line = 1 + text.count("\n", 0, stray.start())
        raise InputError(
            f"{name}, line {line}: a sequence stands before the first header. "
            "Put a line with > and a name above it, or # in front of it"
        )
    body = text[start:]
    if "#" in body or ";" in body:
        body = COMMENT.sub("", body)
    records = [record.partition("\n") for record in FASTA_HEADER.split(body)[1:]]
    unwanted = dict.fromkeys(map(ord, LEFT_BY_SPREADSHEETS + "\n\xa0"))
    joined = ">".join(lines for _, _, lines in records).translate(unwanted)
    if joined.count(">") >= len(records):
        header = next(header for header, _, lines in records if ">" in lines)
        raise InputError(f"{name}: the sequence after >{header:.40} holds a >. Start a line there")
    texts = [letters.rstrip("*") for letters in joined.split(">")]  # a stop is no position
    return _named(texts, [header for header, _, _ in records])


def _from_fastq(text: str, name: str) -> Sequences:
    lines = text.strip().split("\n")
    lines += [""] * (-len(lines) % 4)
    for first in range(0, len(lines), 4):
        if lines[first][:1] != "@" or lines[first + 2][:1] != "+":
            raise InputError(
                f"{name}: FASTQ record {first // 4 + 1} is not four lines long. Save it as FASTA"
            )
    return _named([line.strip() for line in lines[1::4]], [line[1:] for line in lines[::4]])


def _named(texts: list[str], headers: list[str]) -> Sequences:
    """A header is an ID, then perhaps a description."""
    parts = [[*header.rstrip(LEFT_BY_SPREADSHEETS).split(None, 1), "", ""] for header in headers]
    descriptions = [part[1] for part in parts]
    names = [part[0] or str(number) for number, part in enumerate(parts, 1)]
    return Sequences(texts, names, {"description": descriptions} if any(descriptions) else {})
