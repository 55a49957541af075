"""Loads damaged copies of the saved fixtures, under a cap on memory and time.

`python tests/fuzz_storage.py CASES [SEED]` fails unless each is refused or opens.
"""

import io
import json
import random
import resource
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from saved_fixtures import FOLDER

import dpmix
from dpmix import storage

MOST_BYTES, MOST_SECONDS = 2 * 2**30, 5
STRANGE = [None, True, -1, 0, 2**70, 1e308, "", "x", [], [[]], {}, {"array": 0}, {"array": 3},
           {"array": 10**6}, {"float": "nan"}, {"tuple": []}, {"mapping": [[[], 1]]},
           {"type": "Run", "fields": {}}, {"type": "os:system", "fields": {}}]  # fmt: skip


def members_of(raw):
    with ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def forged(members):
    """A file with these members, and a checksum to match."""
    with ZipFile(raw := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            if name != storage.CHECKSUM:
                archive.writestr(name, content)
        archive.writestr(storage.CHECKSUM, storage._checksum(archive))
    return raw.getvalue()


def with_bytes_changed(raw, rng):
    changed = bytearray(raw)
    for _ in range(rng.choice([1, 1, 3, 20])):
        # The headers, at either end, are where the parsing is.
        place = rng.choice([rng.randrange(len(raw)), rng.randrange(130), -rng.randrange(1, 2000)])
        place %= len(changed)
        changed[place : place + rng.choice([1, 1, 1, 0, 4])] = rng.choice(
            [rng.randbytes(1), b"9", b"\xff" * 4]
        )
    return bytes(changed)


def with_a_value_changed(text, rng):
    places, waiting = [], [tree := json.loads(text)]
    while waiting:
        node = waiting.pop()
        for key in list(node) if isinstance(node, dict) else range(min(len(node), 3)):
            places.append((node, key))
            waiting += [node[key]] if isinstance(node[key], dict | list) else []
    node, key = rng.choice(places)
    node[key] = rng.choice(STRANGE)
    if rng.random() < 0.1:
        del node[key]
    return json.dumps(tree)


def with_an_array_changed(raw, rng):
    array, changed = np.load(io.BytesIO(raw)), io.BytesIO()
    forms = [array[:0], array[1:], array.T, array.ravel(), array[..., None], array.astype(str)]
    np.save(
        changed,
        rng.choice([*forms, np.full_like(array, np.uint8(200)), array.astype(float) * 1e12]),
    )
    return changed.getvalue()


def damaged(raw, rng):
    kind, members = (
        rng.choice(["bytes", "cut", "member", "value", "value", "array"]),
        members_of(raw),
    )
    if kind in ("bytes", "cut"):
        return kind, with_bytes_changed(raw, rng) if kind == "bytes" else raw[
            : rng.randrange(len(raw))
        ]
    name, change = {
        "member": (rng.choice(list(members)), with_bytes_changed),
        "value": (rng.choice([storage.TREE] * 9 + [storage.HEADER]), with_a_value_changed),
        "array": (f"{rng.randrange(len(members) - 3)}.npy", with_an_array_changed),
    }[kind]
    return kind, forged(members | {name: change(members[name], rng)})


def fuzz(n_cases, seed):
    rng, outcomes = random.Random(seed), Counter()
    originals = {path.read_bytes(): dpmix.load(path) for path in sorted(FOLDER.glob("*.dpmix"))}
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.dpmix")
        for _ in range(n_cases):
            raw, original = rng.choice(list(originals.items()))
            kind, content = damaged(raw, rng)
            path.write_bytes(content)
            signal.alarm(MOST_SECONDS)
            try:
                result = dpmix.load(path)
            except dpmix.InputError:
                outcomes[kind, "refused"] += 1
                continue
            outcomes[kind, "opened"] += 1
            if kind in ("bytes", "cut"):  # only a ZIP field that nothing reads can have changed
                assert result.to_frame().equals(original.to_frame())
    return outcomes


if __name__ == "__main__":
    for (kind, outcome), count in sorted(fuzz(int(sys.argv[1]), int([*sys.argv, 0][2])).items()):
        print(kind, outcome, count)
