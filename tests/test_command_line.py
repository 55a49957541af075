import errno
import subprocess
import sys

import pandas as pd
import pytest

from dpmix import adjusted_rand_index
from dpmix.cli import main
from dpmix.progress import Progress

FIT = ["fit", "t.tsv", "--out", "out", "--seed", "1", "--sweeps", "400", "--no-report"]


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "--out", "t.tsv", "--items", "60", "--seed", "2"]) == 0
    return tmp_path / "out"


def test_help_imports_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "dpmix", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "examples:" in done.stdout and "numpy" not in done.stderr


def test_fit_then_predict(out):
    assert main(FIT) == 0
    found = pd.read_csv(out / "clusters.tsv", sep="\t")
    assert list(found)[:3] == ["id", "cluster", "probability"]
    assert adjusted_rand_index(found.cluster, found.true_cluster) > 0.95
    assert main(["predict", "out", "t.tsv", "--out", "new.tsv"]) == 0
    assert pd.read_csv("new.tsv", sep="\t").cluster.equals(found.cluster)


def test_a_new_run_destroys_nothing(out, capsys):
    out.mkdir()
    (out / "clusters.tsv").write_text("mine")
    (out / "notes.txt").write_text("mine too")
    main(FIT)
    first = (out / "result.dpmix").read_bytes()
    main([*FIT, "--seed", "2"])
    assert (out / "earlier-1/clusters.tsv").read_text() == "mine"
    assert (out / "earlier-2/result.dpmix").read_bytes() == first
    assert (out / "notes.txt").exists() and "Moved the earlier" in capsys.readouterr().err


def test_a_full_disk_leaves_no_half_of_a_result(out, monkeypatch, capsys):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("dpmix.io.results.write_tsv", fail)
    assert main(FIT) == 2
    assert not list(out.iterdir()) and "No space left" in capsys.readouterr().err


def test_bad_input_exits_with_2(out, capsys):
    assert main(["fit", "absent.tsv", "--out", "out"]) == 2
    assert main(["fit", "t.tsv", "--out", "t.tsv/out"]) == 2
    assert not out.exists() and "cannot write to t.tsv" in capsys.readouterr().err


def test_unclear_headers_give_a_sheet_that_works(out):
    rows = "".join(f"g{n},{n % 3},1.5,-2,0.{n}\n" for n in range(20))
    (out.parent / "t.tsv").write_text("id,1_1,1_2,2_1,2_2\n" + rows)
    assert main(FIT) == 2
    assert main([*FIT, "--samples", "out/sample-sheet-1.tsv"]) == 0


def test_an_interrupted_run_resumes_to_the_same_result(out, monkeypatch):
    def interrupt(self, done, total, phase):
        if done < total and phase == "sampling":
            raise KeyboardInterrupt

    main([*FIT, "--out", "whole"])
    with monkeypatch.context() as patch:
        patch.setattr("dpmix.timecourse.sampling.STRETCH_SECONDS", 1e-4)
        patch.setattr(Progress, "update", interrupt)
        assert main(FIT) == 130
    assert main([*FIT, "--resume", "--seed", "5"]) == 2
    assert main(["fit", "--resume", "--out", "out", "--no-report"]) == 0
    assert (out / "clusters.tsv").read_text() == (out.parent / "whole/clusters.tsv").read_text()
    assert not (out / "checkpoint.dpmix").exists()


def test_a_report_that_cannot_be_written_leaves_the_tables_and_says_so(out, monkeypatch, capsys):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("dpmix.cli.common.add_report", fail)
    assert main(["simulate", "--out", "own.tsv", "--seed", "1"]) == 0
    assert main(["fit", "own.tsv", "--out", "full", "--method", "em"]) == 2
    assert "dpmix report full" in capsys.readouterr().err
    assert len(pd.read_csv("full/clusters.tsv", sep="\t")) == len(pd.read_csv("own.tsv", sep="\t"))
