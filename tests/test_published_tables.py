"""Tables and sheets in the forms that laboratories publish."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from dpmix import InputError, read_sequences, read_table

VALUES = np.random.default_rng(0).normal(size=(40, 4)).round(3)
FRAME = pd.DataFrame(VALUES, [f"g{n}" for n in range(40)], ["s1", "s2", "s3", "s4"])


def headed(names):
    return FRAME.set_axis(names.split(), axis=1)


def sheet(times, **more):
    return pd.DataFrame({"sample": FRAME.columns, "time": times, **more})


def read(tmp_path, text, **options):
    (tmp_path / "table").write_text(text, encoding="utf-8")
    return read_table(tmp_path / "table", **options)


def check(data, times):
    assert data.times.tolist() == times and data.ids == FRAME.index.tolist()
    np.testing.assert_array_equal(data.values[:, :, 0], VALUES)


@pytest.mark.parametrize(
    ("names", "times"),
    [
        ("D-1 D0 D1 D3", [-1, 0, 1, 3]),
        ("T-30min T0min T30min T1h", [-30, 0, 30, 60]),
        ("day-0 day-1 day-3 day-7", [0, 1, 3, 7]),
        ("E10.5 E14.5 P0 P7", [10.5, 14.5, 19, 26]),
        ("E15 E21 P0 P7", [15, 21, 22, 29]),
        ("0' 5' 15' 1h", [0, 5, 15, 60]),
        ("0.5h 1h 1h30 120'", [30, 60, 90, 120]),
        ("0h .25h .5h 5h", [0, 0.25, 0.5, 5]),
        ("1_0h 2_5h 3_10h 4_25h", [0, 5, 10, 25]),
        ("0:00 0:30 1:00 2:15", [0, 0.5, 1, 2.25]),
        ("2024-02-27 2024-02-28 2024-03-01 2024-04-02", [0, 1, 3, 35]),
    ],
)
def test_times_in_headers(names, times):
    check(read_table(headed(names).iloc[:, ::-1]), times)


def test_times_follow_the_stages_and_e_and_p_may_be_groups():
    check(read_table(headed("E12 E16 P0 P7").iloc[:, ::-1], times="1,2,3,5"), [1, 2, 3, 5])
    assert read_table(headed("E6 E12 P6 P12")).groups == ["E", "E", "P", "P"]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ("spo0 spo.5 spo2 spo5", {}, "5 or -5 or 0.5"),
        ("day-1 day2 day4 day8", {}, "1 or -1"),
        ("0h 0_5h 1h 2h", {}, "0.5 or 5"),
        ("0 15 30 1h", {}, "30 has no unit"),
        ("08:00 20:00 00:00 04:00", {}, "past midnight"),
        ("alpha0 alpha7 alpha14 alpha21", {"times": "0,7"}, "shows 4 times"),
    ],
)
def test_doubtful_headers(names, options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(headed(names), **options)


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        (["28/02/2024", "29/02/2024", "01/03/2024", "09/03/2024"], [0, 1, 2, 10]),
        (["2/28/24", "2/29/24", "3/1/24", "3/9/24"], [0, 1, 2, 10]),
        (["28-Feb-24", "29-Feb-24", "1-Mar-24", "9-Mar-24"], [0, 1, 2, 10]),
        (["Feb 28, 2024", "Feb 29, 2024", "Mar 1, 2024", "Mar 9, 2024"], [0, 1, 2, 10]),
        (
            ["2024-03-01T20:00", "2024-03-01 22:30", "2024-03-02", "2024-03-02 08:00"],
            [0, 2.5, 4, 12],
        ),
        (["0:00:00", "0:00:36", "1:30:00", "36:00:00"], [0, 0.01, 1.5, 36]),
    ],
)
def test_dates_in_a_sheet(cells, times):
    check(read_table(FRAME, sheet(cells)), times)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (sheet(["01/02/2024", "01/03/2024", "02/03/2024", "05/03/2024"]), "day or the month"),
        (sheet(["18:00", "22:00", "02:00", "06:00"]), "past midnight"),
        (sheet(["8:00", "9:00"] * 2, date=["1 May", "1 May", "2 May", "2 May"]), "clock on each"),
        (sheet(["2024-03-01", "2024-03-02", "soon", "2024-03-04"]), "'soon' is not a time"),
    ],
)
def test_doubtful_dates(given, cause):
    with pytest.raises(InputError, match=cause):
        read_table(FRAME, given)


@pytest.mark.parametrize("start", [timedelta(0), datetime(2024, 3, 1, 20)])
def test_a_workbook_with_dates_or_durations(tmp_path, start):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["sample", "time"])
    for name, hours in zip(FRAME, [0, 1.5, 4, 50], strict=True):
        book.active.append([name, start + timedelta(hours=hours)])
    book.save(tmp_path / "sheet.xlsx")
    check(read_table(FRAME, tmp_path / "sheet.xlsx"), [0, 1.5, 4, 50])


def test_sequences_in_a_workbook_and_a_stray_far_cell(tmp_path):
    openpyxl, path = pytest.importorskip("openpyxl"), tmp_path / "sites.xlsx"
    book = openpyxl.Workbook()
    for row in [["Sites"], [], ["id", "sequence"], [7, "ACGT"], ["b", "GGGT"], ["c", "ACGA"]]:
        book.active.append(row)
    book.active["XFD9000"].font = openpyxl.styles.Font(bold=True)
    book.save(path)
    found = read_sequences(path)
    assert found.ids == ["7", "b", "c"] and found.texts == ["ACGT", "GGGT", "ACGA"]
    book.active["XFD9000"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="147,456,000 cells"):
        read_sequences(path)


@pytest.mark.parametrize("end", ["Total,,6", "Total,3,6", "Source: Table 2"])
def test_the_margins_of_a_sequence_table(tmp_path, end):
    (tmp_path / "t").write_text(f"id,sequence,n\n,,%\na,ACGT,1\nb,GGGT,2\nc,ACGA,3\n{end}\n")
    found = read_sequences(tmp_path / "t")
    assert found.ids == ["a", "b", "c"] and found.texts == ["ACGT", "GGGT", "ACGA"]


def test_cluster_3_files(tmp_path):
    table = headed("alpha0 alpha7 alpha14 alpha21").rename_axis("YORF").reset_index()
    table.insert(0, "GID", [f"GENE{n}X" for n in range(40)])
    table.insert(2, "GWEIGHT", 1)
    header, body = table.to_csv(index=False).split("\n", 1)
    weights = "AID,,,ARRY0X,ARRY1X,ARRY2X,ARRY3X\nEWEIGHT,,,1,1,1,1"
    check(read(tmp_path, f"{header}\n{weights}\n{body}"), [0, 7, 14, 21])


def test_a_geo_series_matrix(tmp_path):
    table = headed("GSM71001 GSM71002 GSM71003 GSM71004").to_csv(sep="\t", index_label="ID_REF")
    titles = "".join(f'\t"liver, {time} h, total RNA"' for time in (0, 2, 8, 24))
    text = f'!Series_title\t"A"\n!Sample_title{titles}\n!series_matrix_table_begin\n{table}!end\n'
    check(read(tmp_path, text), [0, 2, 8, 24])
    own = pd.DataFrame({"sample": [f"GSM7100{n}" for n in (1, 2, 3, 4)], "time": [1, 2, 3, 5]})
    check(read(tmp_path, text, samples=own), [1, 2, 3, 5])


def test_a_column_of_classes_is_no_sample_but_a_baseline_of_zeros_is():
    table = headed("a b c d").assign(truth=np.arange(40) % 3)
    check(data := read_table(table, times="0,1,2,4"), [0, 1, 2, 4])
    assert data.annotations["truth"][:4] == ["0", "1", "2", "0"]
    assert "start0" in read_table(headed("aa bb cc dd").assign(start0=0)).conditions


def test_counts_beside_fpkm():
    counts = (headed("0h_count 1h_count 2h_count 4h_count") * 10 + 100).round()
    data = read_table(counts.join(headed("0h_FPKM 1h_FPKM 2h_FPKM 4h_FPKM")), transform="none")
    np.testing.assert_array_equal(data.values[:, :, 0], counts)


def test_raw_may_be_a_cell_line():
    data = read_table(headed("RAW_0h_count RAW_2h_count BMDM_0h_count BMDM_2h_count"))
    assert data.groups == ["BMDM", "BMDM", "RAW", "RAW"]


def test_a_long_table_with_minus_signs_a_total_and_a_slip_of_case(tmp_path):
    long = headed("0 1 2 4").rename_axis(index="gene", columns="time").stack().rename("value")
    text = long.reset_index().assign(replicate="a").to_csv(index=False, lineterminator="\n")
    text = text.replace("-", "−").replace(",a\n", ",A\n", 1) + "Total,280,3.1,\n"
    check(data := read(tmp_path, text), [0, 1, 2, 4])
    assert data.values.shape == (40, 4, 1)


@pytest.mark.parametrize("name", ["−−−", "µ±°", "α→β", "유전자", "é"])
def test_utf8_is_never_taken_for_windows_text(tmp_path, name):
    assert read(tmp_path, "id,0h,1h\n" + f"{name},0.1,-0.2\n" * 9).ids == [name] * 9


def test_overlong_cells_and_rows_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a finite number"):
        read(tmp_path, "id,0h,1h\na,1,2\nb,3,4\nc,5," + "1" * 200_000 + "_\n")
    (tmp_path / "t").write_text("A," * 100_001)
    with pytest.raises(InputError, match="columns"):
        read_sequences(tmp_path / "t")
