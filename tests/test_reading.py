import gzip
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpmix import InputError, read_table
from dpmix.timecourse.data import as_time_courses

TIMES = [0, 5, 10, 120]
IDS = ["007", "NA", "1e5", "café", "#NAME?", "007", *(f"g{n}" for n in range(14))]
VALUES = np.random.default_rng(0).normal(size=(20, 4, 2)).round(4)
VALUES[2, 1, 0] = VALUES[3, 3, 1] = np.nan
NAMES = [f"{t}min_rep{r}" for t in TIMES for r in (1, 2)]
FRAME = pd.DataFrame(VALUES.reshape(20, 8), pd.Index(IDS, name="gene"), NAMES)
TSV, CSV = FRAME.to_csv(sep="\t", na_rep="NA"), FRAME.to_csv()
SHEET = "sample,Time (min),Replicate\n" + "".join(
    f"s{2 * j + r},{t},r{r}\n" for j, t in enumerate(TIMES) for r in (1, 2)
)
OPAQUE = FRAME.set_axis([f"s{n + 1}" for n in range(8)], axis=1)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def check(data):
    assert data.ids == IDS and data.times.tolist() == TIMES
    np.testing.assert_array_equal(data.values, VALUES)


def under(header):
    return header + "\n" + CSV.partition("\n")[2]


FORMS = {
    "tsv": TSV,
    "csv": CSV,
    "semicolons": FRAME.to_csv(sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(decimal=","),
    "spaces": FRAME.to_csv(sep=" ", na_rep="NaN").replace(" ", "   "),
    "gzip": gzip.compress(TSV.encode()),
    "utf-16": TSV.replace("\n", "\r\n").encode("utf-16"),
    "bom": CSV.encode("utf-8-sig"),
    "windows": CSV.encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "titles": "Table S1, revised\n# by a program\n\n" + CSV + "\n,,,,,,,,\nSource: our lab\n",
    "padded title": "Table S1,,,,,,,,\n,,,,,,,,\n" + CSV,
    "units": CSV.replace("\n", "\n" + ",log2" * 8 + "\n", 1),
    "trailing": CSV.replace("\n", ",\n"),
    "R write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "R write.csv": FRAME.to_csv(index_label="", quoting=2),
    "row numbers": FRAME.reset_index().to_csv(),
    "marked header": "#" + TSV,
    "GEO": '!Series_title\t"x"\n!series_matrix_table_begin\n' + TSV + "!series_matrix_table_end\n",
    "Excel's missing": FRAME.to_csv(na_rep="#N/A"),
    "merged header": under(",0 min,,5 min,,10 min,,2 h,\ngene,r1,r2,r1,r2,r1,r2,r1,r2"),
    "pandas MultiIndex": under("time,0,0,5,5,10,10,120,120\nrep,1,2,1,2,1,2,1,2\ngene,,,,,,,,"),
    "featureCounts": FRAME.assign(Chr="1;1", Start=5, End=9, Strand="+", Length=5).to_csv(),
    "DESeq2": FRAME.assign(baseMean=3, log2FoldChange=1.5, lfcSE=1, padj=0.1).to_csv(),
    "reordered": FRAME.reset_index().iloc[:, [3, 8, 0, 1, 5, 2, 7, 6, 4]].to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_data(saved, form):
    check(read_table(saved(FORMS[form])))


def test_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"read me": ["first"]}).to_excel(book, sheet_name="notes")
        FRAME.rename(index={"#NAME?": "x"}).to_excel(book, startrow=2, startcol=1)
    data = read_table(tmp_path / "t.xlsx")
    assert data.ids[:4] == IDS[:4]
    np.testing.assert_array_equal(data.values, VALUES)


def test_frames():
    check(read_table(FRAME))
    check(as_time_courses(FRAME.reset_index()))
    polars = pytest.importorskip("polars")
    check(read_table(polars.DataFrame(FRAME.reset_index().to_dict("list"))))


@pytest.mark.filterwarnings("ignore:Variable names")
def test_anndata():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"minute": np.repeat(TIMES, 2), "rep": [1, 2] * 4}, OPAQUE.columns)
    check(read_table(anndata.AnnData(OPAQUE.to_numpy().T, obs, pd.DataFrame(index=IDS))))


def test_long_table(saved):
    rows = [f"{IDS[i]},{TIMES[j]},{r + 1},{VALUES[i, j, r]}" for i, j, r in np.ndindex(20, 4, 2)]
    check(read_table(saved("\n".join(["id,time,replicate,value", *rows]))))


def test_a_file_for_each_replicate(saved):
    parts = [pd.DataFrame(VALUES[:, :, r], FRAME.index, TIMES) for r in (0, 1)]
    parts[1] = parts[1].drop("g3").iloc[[*range(6), *range(18, 5, -1)]]
    data = read_table([saved(part.to_csv(), f"rep{r}.csv") for r, part in enumerate(parts)])
    expected = VALUES.copy()
    expected[IDS.index("g3"), :, 1] = np.nan
    np.testing.assert_array_equal(data.values, expected)


def test_htseq_files(saved):
    paths = [
        saved(f"a1\t{50 + n}\na2\t70\na3\t{90 - n}\n__no_feature\t9999\n", f"{name}.counts")
        for n, name in enumerate(NAMES)
    ]
    data = read_table(paths)
    assert data.values.shape == (4, 4, 2) and "tally" in data.reasons[3]


def test_a_total_is_no_item(saved):
    assert read_table(saved(CSV + "Total" + ",9" * 8)).used.tolist() == [True] * 20 + [False]


def test_a_group_has_one_spelling(saved):
    strains = ["wt", "WT.", "wt", "wt", "ké", "ke\u0301", "ké", "ké"]
    rows = [f"s{n + 1},{n // 2 % 2},{strain}" for n, strain in enumerate(strains)]
    data = read_table(OPAQUE, saved("\n".join(["sample,time,strain", *rows])))
    assert data.values.shape == (20, 4, 2) and len(set(data.groups)) == 2


def test_maxquant(saved):
    levels = np.nan_to_num(2 ** (25 + VALUES.reshape(20, 8))).round()
    table = {"Protein IDs": IDS, "Intensity": 5, "Peptides 0min_rep1": 3, "Reverse": ""}
    for kind in ("Intensity", "LFQ intensity"):
        table |= {f"{kind} {n}": own * len(kind) for n, own in zip(NAMES, levels.T, strict=True)}
    frame = pd.DataFrame(table)
    frame.loc[7, "Reverse"] = "+"
    data = read_table(saved(frame.to_csv(sep="\t", index=False)))
    assert (np.isnan(data.values) == np.isnan(VALUES)).all() and "reverse" in data.reasons[7]
    assert data.samples[0][0] == "LFQ intensity 0min_rep1"


def test_repeated_headers_in_any_order(saved):
    frame = FRAME.set_axis(np.repeat(TIMES, 2), axis=1)
    one, other = (read_table(saved(f.to_csv())) for f in (frame, frame.iloc[:, ::-1]))
    np.testing.assert_array_equal(one.values, other.values)
    np.testing.assert_array_equal(np.sort(one.values), np.sort(VALUES))


def test_design_from_options_or_a_sheet(saved):
    table = saved(OPAQUE.to_csv())
    check(read_table(table, times="0,5,10,2h".replace("5,10", "5min,10min"), replicates=2))
    check(read_table(saved(OPAQUE.to_csv(header=False), "bare"), times=TIMES))
    header, *rows = SHEET.splitlines()
    check(read_table(table, saved("\n".join(["My samples", header, *rows[::-1]]), "sheet")))
    assert read_table(table, saved("\n".join([header, *rows[:6]]), "sheet")).values.shape[1] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV.replace("\tNA\t", "\thigh\t"), "line 4, column '5min_rep1': 'high'"),
        (TSV.replace("\tNA\t", "\t-Inf\t"), "line 4.*before the logarithm"),
        (TSV.replace("\tNA\t", "\t"), "line 4: 8 cells"),
        (TSV.replace("\tNA\t", "\t1\t2\t"), "line 4: 10 cells"),
        (TSV.partition("\n")[0], "no rows"),
        ("", "empty"),
        (bytes(range(256)) * 9, "binary"),
        (gzip.compress(TSV.encode())[:-20], "gzip"),
        (b"PK\x03\x04 and no more", "workbook"),
        ("id\t0h\t1h\na\t1,234\t56\nb\t78\t2,345\n", "--decimal"),
    ],
    ids=lambda given: given if len(given) < 20 else "",
)
def test_bad_tables_are_refused_by_name(saved, content, message):
    with pytest.raises(InputError, match=f"table.txt.*{message}"):
        read_table(saved(content))


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("s3,5,r1\n", ""), "no row for 's3'"),
        (SHEET + "s9,5,r3\n", "line 10: the sample 's9' is not a column"),
        (SHEET + "s1,5,r3\n", "listed twice"),
        (SHEET.replace("s3,5", "s3,soon"), "line 4.*'soon' is not a time"),
        (SHEET.replace("Replicate", "Chow"), "'Chow' tells samples"),
    ],
)
def test_bad_sheets_are_refused_by_name(saved, sheet, message):
    with pytest.raises(InputError, match=f"sheet.csv.*{message}"):
        read_table(OPAQUE, saved(sheet, "sheet.csv"))


@given(
    st.sampled_from(sorted(FORMS)), st.integers(0, 400), st.binary(max_size=3), st.integers(0, 9)
)
def test_damaged_files_raise_only_input_errors(tmp_path_factory, form, at, junk, cut):
    raw = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(raw[:at] + junk + raw[at + cut :])
    with suppress(InputError):
        assert not np.isinf(read_table(path).values).any()


@pytest.mark.parametrize(
    ("values", "times", "message"),
    [
        ([[1, np.inf]], None, "infinite"),
        ([1, 2], None, "shape"),
        ([[1, 2], [3]], None, "ragged"),
        ([["a", "b"]], None, "not text"),
        ([[1j, 2]], None, "complex"),
        (np.empty((0, 3)), None, "empty"),
        ([[1, 2]], [0, 0], "repeated"),
        ([[1, 2]], [0, np.nan], "finite"),
        ([[1, 2]], [0, 1, 2], "`times` has 3"),
        (np.broadcast_to(0.0, (10**7, 2)), None, "more than the 5,000,000"),
        (np.broadcast_to(0.0, (10**6, 1000, 1000)), None, "GiB of memory"),
    ],
)
def test_bad_arrays(values, times, message):
    with pytest.raises(InputError, match=message):
        as_time_courses(values, times)


def test_an_array_is_taken_as_given():
    data = as_time_courses(np.ma.masked_equal([[5, 9], [9, 9]], 9), [3, 1])
    np.testing.assert_array_equal(data.values[:, :, 0], [[5, np.nan], [np.nan, np.nan]])
    assert data.times.tolist() == [3, 1] and data.used.tolist() == [True, False]


def test_public_tables(public_data):
    lps, fission = public_data / "lps_proteome", public_data / "fission"
    whole = read_table(lps / "expression.tsv")
    parts = read_table([lps / f"rep{n}.tsv" for n in (2, 1, 3)])
    assert whole.ids == parts.ids and "20,496 missing" in whole.notes[0]
    np.testing.assert_array_equal(whole.values, parts.values)
    both = read_table(fission / "counts.tsv", fission / "samples.tsv")
    assert both.values.shape == (7039, 12, 3) and both.transform.kind == "counts"
