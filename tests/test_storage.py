import io
import json
import os
import pickle
import pkgutil
import subprocess
import sys
from dataclasses import is_dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_fixtures import FOLDER, SEQUENCES, shown

import dpmix
from dpmix import InputError, storage
from dpmix.saved_tree import flatten, rebuild
from dpmix.saved_types import SAVED_TYPES

if sys.platform != "linux":
    pytest.skip("the fuzzer's caps on memory and time need Linux", allow_module_level=True)
from fuzz_storage import forged, members_of

SAVED = FOLDER / "format-1-mcmc.dpmix"
leaves = st.none() | st.booleans() | st.integers(-(2**128), 2**128) | st.floats() | st.text()
trees = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
)


@given(trees)
def test_any_plain_tree_comes_back(tree):
    flat, arrays = flatten(tree)
    assert repr(rebuild(json.loads(json.dumps(flat, allow_nan=False)), arrays)) == repr(tree)


def test_ids_from_pandas_are_saved(tmp_path):
    data = replace(dpmix.simulate(3, 1).data, ids=pd.Index(["a", "b", "c"]))
    storage.save(data, tmp_path / "data")
    assert dpmix.load(tmp_path / "data").ids == ["a", "b", "c"]


def test_only_listed_classes_are_saved():
    assert all(is_dataclass(pkgutil.resolve_name(home)) for home in SAVED_TYPES.values())
    for value in (object(), np.array([object()]), dpmix.simulate(5, 1)):
        with pytest.raises(TypeError, match="cannot be saved"):
            flatten(value)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.dpmix")), ids=lambda path: path.stem)
def test_files_of_every_released_format_open_whole(path):
    result = dpmix.load(path)
    assert shown(result) == json.loads(path.with_suffix(".json").read_text())
    new = SEQUENCES if "sequences" in path.stem else result.data
    assert np.allclose(result.predict_proba(new), result.probabilities, equal_nan=True)
    assert "cluster" in repr(result) and len(result.to_frame()) == len(result.ids)


def test_a_run_of_format_1_continues():
    assert dpmix.resume(SAVED, sweeps=5).trace["loglik"].shape == (2, 15)


def test_a_saved_answer_is_not_computed_again(tmp_path, monkeypatch):
    result = dpmix.TimeCourseMixture().fit(dpmix.simulate(40, 2, seed=1).data, seed=1, sweeps=40)
    result.save(tmp_path / "first")
    monkeypatch.delattr("dpmix.timecourse.result.find_answer")
    loaded = dpmix.load(tmp_path / "first")
    assert loaded.to_frame().equals(result.to_frame()) and repr(loaded) == repr(result)
    assert np.array_equal(loaded.profiles().upper, result.profiles().upper)
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "result.dpmix").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*result\.dpmix"):
        dpmix.load(SAVED).save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


def repacked(members, compression=0):
    with ZipFile(raw := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return raw.getvalue()


def bad_files():
    raw = SAVED.read_bytes()
    members, npz, objects, huge = members_of(raw), io.BytesIO(), io.BytesIO(), io.BytesIO()
    np.savez(npz, labels=np.arange(9))
    np.save(objects, np.array([{}]))
    np.lib.format.write_array_header_1_0(
        huge, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    tree = members[storage.TREE]
    for foreign in (b"", b"id\tcluster\n" * 9, pickle.dumps(list(range(99))), npz.getvalue()):
        yield foreign, "not a saved dpmix result"
    for length in (60, len(raw) // 2, len(raw) - 1):
        yield raw[:length], "truncated or damaged"
    yield raw.replace(b'"seed":1', b'"seed":2'), "damaged"
    yield (
        repacked(members | {storage.TREE: tree.replace(b'"seed":1', b'"seed":2')}),
        "changed after",
    )
    yield repacked(members, ZIP_DEFLATED), "compression"
    yield repacked({storage.HEADER: '{"format": 2, "dpmix": "9.0"}'}), r"newer dpmix.*9\.0.*upgrade"
    yield forged(members | {"0.npy": objects.getvalue()}), "not the array"
    yield forged(members | {"0.npy": huge.getvalue()}), "not the array"
    yield forged(members | {storage.TREE: tree.replace(b'"Run"', b'"os:system"')}), "unknown kind"
    yield forged(members | {storage.TREE: tree.replace(b'"seed":1', b'"seed":[]')}), "wrong kind"
    yield forged(members | {storage.TREE: "[" * 100_000}), "damaged"
    yield (
        forged(members | {storage.TREE: tree.replace(b'"resolution":2', b'"resolution":99')}),
        "damaged",
    )


@pytest.mark.parametrize(("content", "cause"), list(bad_files()), ids=lambda x: str(x)[:20])
def test_a_bad_file_gets_a_clear_error(content, cause, tmp_path):
    (tmp_path / "bad.dpmix").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.dpmix .*{cause}"):
        dpmix.load(tmp_path / "bad.dpmix")


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot read"):
        dpmix.load(tmp_path / "absent")
    result = dpmix.load(SAVED)
    monkeypatch.setattr(storage, "MOST_TREE_BYTES", 100)
    with pytest.raises(InputError, match="larger than"):
        dpmix.load(SAVED)
    with pytest.raises(InputError, match="larger than"):
        result.save(tmp_path / "big")


def test_arrays_of_another_byte_order_open(tmp_path):
    run = dpmix.load(SAVED).run
    storage.save(replace(run.draws, means=run.draws.means.astype(">f8")), tmp_path / "draws")
    means = dpmix.load(tmp_path / "draws").means
    assert means.dtype == float and (means == run.draws.means).all()


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer needs more address space")
def test_fuzzed_files_are_refused_or_open():
    script, home = Path(__file__).with_name("fuzz_storage.py"), Path(dpmix.__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": str(home), "OPENBLAS_NUM_THREADS": "1"}
    report = subprocess.check_output([sys.executable, script, "300"], env=environment, text=True)
    assert "value refused" in report and "cut opened" not in report
