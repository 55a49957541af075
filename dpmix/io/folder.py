"""Output that appears whole or not at all, and never at the cost of a file that was there."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from dpmix.errors import InputError
from dpmix.io.text import FilePath

RESULT, CHECKPOINT = "result.dpmix", "checkpoint.dpmix"
MANIFEST = ".dpmix-files"  # what the last run wrote, so that none of it is left to go stale


class OutputFolder:
    """Making one proves that it can be written to, and leaves nothing behind."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        self.notes: list[str] = []
        """What was moved aside, for the user to read."""
        nearest = next(p for p in (self.path, *self.path.absolute().parents) if os.path.lexists(p))
        with writing(self.path), tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(bytes(4096))

    def create(self) -> None:
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)

    def check_room(self, n_bytes: float) -> None:
        self.create()
        if (free := shutil.disk_usage(self.path).free) < n_bytes:
            raise InputError(
                f"the disk of {self.path} has {free / 1e6:,.1f} MB free, and the results need "
                f"about {n_bytes / 1e6:,.1f}: free some space, or choose another --out"
            )

    @contextmanager
    def staged(self, new_run: bool = True) -> Iterator[Path]:
        """A scratch folder whose files, once all are written, move into this one.

        A new run first moves the last run's files, and any others in its way, to `earlier-N`.
        Otherwise the last run's own files are replaced, and only others are moved.
        """
        self.create()
        with writing(self.path), tempfile.TemporaryDirectory("", ".dpmix-", self.path) as scratch:
            yield Path(scratch)
            files = [file for file in Path(scratch).rglob("*") if file.is_file()]
            new, old = {file.relative_to(scratch).as_posix() for file in files}, self._listed()
            listing = sorted(new if new_run else new | old)
            Path(scratch, MANIFEST).write_text("\n".join(listing), encoding="utf-8")
            parents = {name.split("/")[0] for name in new if "/" in name}
            blocking = {name for name in parents if not (self.path / name).is_dir()}
            self.set_aside(blocking | (new | old if new_run else new - old))
            for name in [*sorted(new), MANIFEST]:
                _move(Path(scratch, name), self.path / name)

    def set_aside(self, names: Iterable[str]) -> None:
        present = sorted(name for name in names if os.path.lexists(self.path / name))
        if not present:
            return
        shelf = unused_path(self.path, "earlier-{}")
        with writing(self.path):
            for name in present:
                _move(self.path / name, shelf / name)
        for parent in {(self.path / name).parent for name in present}:
            with suppress(OSError):  # it holds other files
                parent.rmdir()
        shown = ", ".join(present[:2]) + f" and {len(present) - 2} more" * (len(present) > 2)
        self.notes.append(f"Moved the earlier {shown} to {shelf}.")

    def _listed(self) -> set[str]:
        try:
            names = (self.path / MANIFEST).read_text("utf-8", "replace").splitlines()
        except FileNotFoundError:
            return set()
        inside = [name for name in names if not Path(name).anchor and ".." not in name]
        return {name for name in inside if os.path.isfile(self.path / name)}


@contextmanager
def staged_file(path: FilePath, notes: list[str]) -> Iterator[Path]:
    """A scratch path that becomes `path` once written. A file that was there gets a new name."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder: give --out the name of a file")
    if target.exists() and not target.is_file():  # such as /dev/stdout
        with writing(target):
            yield target
        return
    OutputFolder(target.parent).create()
    with writing(target), tempfile.TemporaryDirectory("", ".dpmix-", target.parent) as scratch:
        yield Path(scratch, target.name)
        if os.path.lexists(target):
            kept = unused_path(target.parent, "earlier-{}-" + target.name)
            target.rename(kept)
            notes.append(f"Moved the earlier {target.name} to {kept}.")
        Path(scratch, target.name).replace(target)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {path}: {error.strerror or error}. "
            "Choose an --out that is writable and has free space"
        ) from None


def unused_path(folder: Path, pattern: str) -> Path:
    paths = (folder / pattern.replace("{}", str(number), 1) for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
