import pytest
from hypothesis import given
from hypothesis import strategies as st

from dpmix.io.design import UnclearDesign, by_point
from dpmix.io.headers import read_headers


def read(names):
    """Each name's group and time, and the number of replicates."""
    samples = read_headers(names).samples
    return [(s.group, s.time) for s in samples], max(map(len, by_point(samples).values()))


FORMS = [
    "T{t}R{r}",
    "time{t}_rep{r}",
    "{t}min_rep{r}",
    "wt_{t}_r{r}",
    "X{t}.hr.rep.{r}",
    "t{t}{a}",
    "{t}",
    "X{t}",
    "rep{r}_{t}h",
    "R{r}T{t}",
    "{t}h_{r}",
    "{r}_{t}h",
    "{t}_{r}",
    "{r}_{t}",
    "D{t}-{r}",
    "day_{t}_{r}",
    "day{t}{a}",
    "{t}hrep{r}",
    "{t}h.{r}",
    "T{t}.{r}",
    "rep{r}.{t}min",
    "wt{r}.{t}h",
    "ZT{t}_{a}",
    "T47D_{t}h_{r}",
    "H1_d{t}_rep{r}",
    "{t}dpi_mouse{n}",
    "GSM10{n}000_{t}h_rep{r}",
    "{t}h_rep{r}_S{n}_L001",
    "bam/wt_{t}h_{r}.sorted.bam",
    "{t}h_rep_{a}",
    "WT{t}h{r}",
    "log2_{t}h_vs_0h_{r}",
    "LPS_10uM_{t}h_{r}",
    "{t}_{a}",
    "{t} min ({r})",
    "Col-0_{t}h_{r}",
    "wt_{r}_day_{t}",
    "donor{r}_week{t}",
    "{t}hr{r}",
    "sample{n}_{t}h",
    "TP{t}_BR{r}",
]


@pytest.mark.parametrize("form", FORMS)
def test_one_series_in_any_spelling(form):
    places = [(t, r) for t in (0, 2, 10, 24) for r in (1, 2, 3)]
    names = [form.format(t=t, r=r, a="abc"[r - 1], n=n + 1) for n, (t, r) in enumerate(places)]
    assert read(names) == ([("", t) for t, _ in places], 3)


@pytest.mark.parametrize(
    "form", ["{g}_{t}_r{r}", "{g}.{t}h.{r}", "{t}min_{g}_rep{r}", "{g}_{t}_{r}"]
)
@pytest.mark.parametrize("groups", [("wt", "ko"), ("WT", "atf21del"), ("DMSO", "10uM")])
def test_groups_by_times(form, groups):
    places = [(g, t, r) for g in groups for t in (0, 15, 60) for r in (1, 2)]
    names = [form.format(g=g, t=t, r=r) for g, t, r in places]
    assert read(names) == ([(g, t) for g, t, _ in places], 2)


@pytest.mark.parametrize(
    ("names", "times"),
    [
        ("day1 day3 day7", [1, 3, 7]),
        ("0 30min 1h 1h30min 1d", [0, 30, 60, 90, 1440]),
        ("0h 0.5h 1,5h 2p5h", [0, 0.5, 1.5, 2.5]),
        ("-10min 0min 10min", [-10, 0, 10]),
        ("0 0.1 0.2 0.5 1", [0, 0.1, 0.2, 0.5, 1]),
        ("X0 X0.1 X10 X10.1", [0, 0, 10, 10]),
        ("E10.5_1 E10.5_2 E12.5_1 E12.5_2", [10.5, 10.5, 12.5, 12.5]),
        ("ctrl_0h LPS_2h LPS_6h", [0, 2, 6]),
        ("T1_0min T2_5min T3_20min", [0, 5, 20]),
        ("0_r1 0_r2 6h_r1 6h_r2 day1_r1 day1_r2", [0, 0, 6, 6, 24, 24]),
        ("0h 0h_2 4h 4h_2", [0, 0, 4, 4]),
    ],
)
def test_times(names, times):
    assert read(names.split())[0] == [("", time) for time in times]


def test_conditions():
    found, n_replicates = read(["wtRG1", "wtRG2", "gal1R1", "gal1R2", "gal10R1", "gal10R2"])
    assert found[::2] == [("wtRG", None), ("gal1R", None), ("gal10R", None)] and n_replicates == 2


@pytest.mark.parametrize(
    "names",
    [
        "1_1 1_2 2_1 2_2 3_1 3_2",
        "S1 S2 S3 S4",
        "GSM1368273 GSM1368274 GSM1368275",
        "ctrl_1 ctrl_2 2h_1 2h_2 6h_1 6h_2",
        "day1_0h day1_6h day2_0h day2_6h",
        "0h_r1 0_5h_r1 1h_r1 5h_r1 0h_r2 0_5h_r2 1h_r2 5h_r2",
        "0_10 0_50 4_10 4_50",
    ],
)
def test_two_readings_are_refused(names):
    with pytest.raises(UnclearDesign) as caught:
        read_headers(names.split())
    assert caught.value.sheet["sample"] == names.split()


PIECES = [*"012_.- TRab", "10", "rep", "min", "h", "day", "wt", "µ", "한", "²", "İ", "٣"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=1, max_size=6))
def test_any_names_are_read_alike_in_any_order(names):
    def outcome(order):
        try:
            return sorted(map(repr, read_headers(order).samples))
        except UnclearDesign:
            return None

    assert outcome(names) == outcome(names[::-1])
