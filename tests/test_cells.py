import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpmix._kernels import cells
from dpmix.io.grid import Grid
from dpmix.io.tsv import original_text, write_tsv

TEXTS = st.text("ab1,;\t\n\"=+-@'<한 ", min_size=1, max_size=6)


def test_numbers_are_rounded_as_python_rounds_them():
    rng = np.random.default_rng(1)
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-25, 25, 20_000)
    texts = [form % value for form in ("%r", "%.3f", "%.18g", "%E") for value in values.tolist()]
    texts += ["9007199254740993", "9007199254740993.0", "1" + "0" * 30, "+.5", "5.", "1e-400"]
    found = Grid("\n".join(texts), "x", "\t").numbers(np.arange(len(texts)), [0], ".")
    assert found[:, 0].tolist() == list(map(float, texts))


@given(st.lists(st.lists(TEXTS.map("x{}y".format), min_size=1, max_size=4), min_size=1))
def test_cells_are_those_that_csv_wrote(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    grid = Grid(text.getvalue(), "x", ",")
    assert [grid.row(row) for row in range(len(grid))] == rows


@pytest.mark.parametrize("bad", [-5, 99, 2**62])
@pytest.mark.parametrize("which", range(3))
def test_the_kernel_refuses_places_outside_the_text(bad, which):
    arrays = [np.array([-1, 1, 3]), np.array([0]), np.array([2])]
    arrays[which][0] = bad
    with pytest.raises(ValueError, match="outside"):
        cells.numbers(b"1,2", *arrays, np.array([0, 1]), ord("."))


@given(st.lists(TEXTS, min_size=1))
def test_written_text_is_no_formula_and_comes_back(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    write_tsv(path, {"id": ids, "cluster": np.full(len(ids), -1)})
    with open(path, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [original_text(row["id"]) for row in rows] == ids
    assert not any(row["id"].startswith(("=", "@", "+a", "-a")) for row in rows)
    assert {row["cluster"] for row in rows} == {"NA"}
