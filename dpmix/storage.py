"""Saves and loads one versioned file: an uncompressed ZIP of JSON and .npy arrays, no pickle."""

import hashlib
import json
import math
import os
import secrets
from dataclasses import is_dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from dpmix import __version__
from dpmix.errors import InputError
from dpmix.saved_tree import ARRAY_KINDS, flatten, rebuild

FORMAT = 1
HEADER, TREE, CHECKSUM = "dpmix.json", "tree.json", "checksum.txt"
MOST_HEADER_BYTES = 10_000
MOST_TREE_BYTES = 2**30  # a million IDs take a fiftieth of this
MOST_MEMBERS = 100_000


def save(root: object, path: str | os.PathLike[str]) -> None:
    """Write `root`. Whatever happens, `path` holds the whole new file or what it held before."""
    tree, arrays = flatten(root)
    text = json.dumps(tree, allow_nan=False, separators=(",", ":"))
    if len(text) > MOST_TREE_BYTES or len(arrays) > MOST_MEMBERS - 3:
        raise InputError(f"cannot save {path}: the result is larger than a saved file may be")
    target = Path(os.path.realpath(path))
    partial = target.parent / f".dpmix-{secrets.token_hex(8)}.part"
    try:
        with open(partial, "xb") as file:
            _write(file, text, arrays)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if partial.exists():
            partial.unlink()


def load(path: str | os.PathLike[str]) -> Any:
    """Read any result that `save` wrote, in this release or an earlier one."""
    try:
        with open(path, "rb") as file:
            # The first member's name stands at byte 30, even in a file that was cut short.
            if file.read(30 + len(HEADER))[30:] != HEADER.encode():
                raise InputError(f"{path} is not a saved dpmix result")
            return _read_or_refuse(file, os.fspath(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _write(file: IO[bytes], tree: str, arrays: list[np.ndarray]) -> None:
    # A bare ZipInfo has a fixed date, so equal results give equal files.
    with ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(HEADER), json.dumps({"format": FORMAT, "dpmix": __version__}))
        archive.writestr(ZipInfo(TREE), tree)
        for number, array in enumerate(arrays):
            with archive.open(ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
        archive.writestr(ZipInfo(CHECKSUM), _checksum(archive))


def _checksum(archive: ZipFile) -> bytes:
    """Of the members' CRCs, which reading checks. A ZIP tool that edits one leaves this stale."""
    members = [member for member in archive.infolist() if member.filename != CHECKSUM]
    lines = "".join(f"{m.filename} {m.file_size} {m.CRC:08x}\n" for m in members)
    return hashlib.sha256(lines.encode()).hexdigest().encode()


class _Refusal(Exception):
    """The file may be sound, but cannot be opened here."""


def _read_or_refuse(file: IO[bytes], name: str) -> Any:
    try:
        with ZipFile(file) as archive:
            return _read(archive, os.fstat(file.fileno()).st_size)
    except _Refusal as refusal:
        raise InputError(f"{name} {refusal}") from None
    except MemoryError:
        raise InputError(f"{name} is too large for the memory at hand") from None
    except Exception as error:  # ZIP, JSON, NumPy and each class all have errors of their own
        raise InputError(f"{name} is truncated or damaged: {str(error)[:200]}") from error


def _read(archive: ZipFile, file_size: int) -> Any:
    if archive.getinfo(HEADER).compress_type != ZIP_STORED:
        raise ValueError("it was packed again with compression")
    with archive.open(HEADER) as member:
        header = json.loads(member.read(MOST_HEADER_BYTES))
    if header["format"] > FORMAT:
        raise _Refusal(
            f"was saved in format {header['format']} by a newer dpmix ({header['dpmix']!r:.40}); "
            f"this one, {__version__}, reads up to format {FORMAT}: upgrade dpmix"
        )
    # Nothing is compressed or shared, so reading takes no more memory than the file is long.
    members = archive.infolist()
    if any(m.compress_type != ZIP_STORED or m.compress_size != m.file_size for m in members):
        raise ValueError("it was packed again with compression")
    if sum(member.file_size for member in members) > file_size:
        raise ValueError("its parts claim more bytes than it has")
    if len(members) > MOST_MEMBERS or archive.getinfo(TREE).file_size > MOST_TREE_BYTES:
        raise _Refusal("is larger than a saved file may be")
    if archive.read(CHECKSUM) != _checksum(archive):
        raise ValueError("it was changed after it was saved")
    arrays = [_read_array(archive, f"{number}.npy") for number in range(len(members) - 3)]
    root = rebuild(json.loads(archive.read(TREE)), arrays)
    if not is_dataclass(root):
        raise ValueError("it holds no result")
    return root


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        n_bytes = archive.getinfo(name).file_size - member.tell()
        is_plain = dtype.kind in ARRAY_KINDS and dtype.itemsize > 0
        if not is_plain or math.prod(shape) * dtype.itemsize != n_bytes:
            raise ValueError(f"{name} is not the array that it claims to be")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
