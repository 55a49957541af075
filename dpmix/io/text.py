"""From a path to its bytes, and from bytes to text."""

import gzip
import io
import os
import zlib
from math import inf
from os import PathLike

from dpmix.errors import InputError
from dpmix.limits import MOST_FILE_BYTES, check_memory

FilePath = str | PathLike[str]

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CHUNK_BYTES = 2**26
COPIES = 6  # of a file, in memory at once while it is parsed


def read_bytes(path: FilePath) -> bytes:
    """The file's content, unpacked if it is gzip."""
    chunks: list[bytes] = []
    try:
        with open(path, "rb") as file:
            is_packed = file.peek(2)[:2] == b"\x1f\x8b"
            stream: io.BufferedIOBase = gzip.GzipFile(fileobj=file) if is_packed else file
            check_size(stored := os.fstat(file.fileno()).st_size, path)
            while chunk := stream.read(CHUNK_BYTES if chunks or not stored else stored):
                chunks.append(chunk)
                check_size(sum(map(len, chunks)), path)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or cut-off gzip file: copy it again") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path") from None
    return b"".join(chunks)


def check_size(size: int, path: FilePath) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(f"{path} holds more than the {MOST_FILE_BYTES >> 30} GiB that dpmix reads")
    check_memory(COPIES * size, f"reading {path}", "use a smaller file")


def decode(raw: bytes, name: FilePath) -> str:
    """UTF-8, UTF-16 or Windows text, with every line ending in a bare newline."""
    from charset_normalizer import from_bytes

    # Not `.best()`, which goes by looks, and so takes a UTF-8 minus sign for Windows letters.
    matches = from_bytes(raw, cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match).lstrip("\ufeff")):
        raise InputError(
            f"{name} is binary, or text in an unknown encoding: save it as UTF-8 text or .xlsx"
        )
    if not text or text.isspace():
        raise InputError(f"{name} is empty: check that it was saved or copied in full")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
