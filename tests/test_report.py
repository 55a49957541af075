"""The report's files and words, the commands that write it, and the view in a notebook."""

import base64
import csv
import html
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from report_cases import AWKWARD, CASES, case, estimated, written

import dpmix
from dpmix.cli import main
from dpmix.io.tsv import original_text
from dpmix.report import methods
from dpmix.report.figures import exhibits
from dpmix.report.verdict import findings, percent
from dpmix.timecourse.transforms import Transform


@pytest.fixture
def page_of(tmp_path_factory):
    return lambda name: written(name, tmp_path_factory.getbasetemp())


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def columns_of(page):
    data = re.search(r'id="item-data">(.*?)</script>', page.read_text("utf-8"), re.DOTALL)[1]
    return {column["title"]: column["values"] for column in json.loads(data)["columns"]}


def read_tsv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def fresh_python(code, *words, **environment):
    root = {"PYTHONPATH": str(Path(dpmix.__file__).parents[1])}
    command = [sys.executable, "-c", code, *map(str, words)]
    env = os.environ | root | environment
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_result_gets_a_whole_report(page_of, name):
    page, result = page_of(name), case(name)
    text, columns = page.read_text("utf-8"), columns_of(page)
    assert columns["ID"] == list(result.ids) and columns["Cluster"] == result.labels.tolist()
    files = list((page.parent / "figures").iterdir())
    assert sorted(file.stem for file in files) == sorted(
        re.findall(r'<figure id="figure-(.*?)"', text)
    )
    assert all(texts_of(file.read_bytes()) for file in files)
    words = re.sub(r"<(script|style|svg)\b.*?</\1>", "", text, flags=re.DOTALL)
    assert not re.search(r"\b(nan|None|inf)\b", words)
    assert all(
        link[0] == "#" or link.startswith("data:") for link in re.findall(r'href="(.*?)"', text)
    )


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("plain", "curves heatmap tree spreads similarity allocation traces"),
        ("one_cluster", "curves heatmap spreads similarity traces"),
        ("near_a_billion", "curves heatmap tree spreads allocation choice history"),
        ("doubling_times", "curves curves-even heatmap tree spreads similarity allocation traces"),
        ("dna", "logos allocation choice history"),
        ("labelled", "logos allocation"),
    ],
)
def test_a_result_gets_the_figures_that_apply(name, figures):
    assert [exhibit.name for exhibit in exhibits(case(name))] == figures.split()


def test_awkward_text_stays_text(page_of):
    page = page_of("awkward").read_text("utf-8")
    assert page.count("<script") == 2 and "<!--" not in page and "<img" not in page
    assert html.escape("Read <script>alert(2)</script>.tsv.") in page
    figures = page_of("awkward").parent / "figures"
    assert {"$x^$ <b>", "야생형", "Time (분)"} <= {*texts_of((figures / "curves.svg").read_bytes())}
    labels = texts_of((page_of("conditions").parent / "figures/heatmap.svg").read_bytes())
    assert set(AWKWARD[1:6]) <= set(labels)


def test_the_page_names_files_without_their_folders(tmp_path):
    notes = {
        "Read 8 sequences from /home/a b/j.s/sites.fa.": "Read 8 sequences from sites.fa.",
        r"Joined C:\Users\a b\1.tsv, D:\2.tsv and /x/3.tsv.": "Joined 1.tsv, 2.tsv and 3.tsv.",
        "Not in /data/sheet.tsv, so not used: 'wt/ko'.": "Not in sheet.tsv, so not used: 'wt/ko'.",
        "Not samples: 'mg / ml', 'a/b'.": "Not samples: 'mg / ml', 'a/b'.",
    }
    result = case("coins")
    result = replace(result, sequences=replace(result.sequences, notes=list(notes)))
    page = html.unescape(dpmix.write_report(result, tmp_path).read_text("utf-8"))
    assert re.findall("<li>(.*)</li>", page)[:4] == list(notes.values())


def test_korean_raises_no_warning_without_a_font_for_it(tmp_path):
    case("awkward").save(tmp_path / "saved")
    code = """if True:
        import sys, dpmix
        from matplotlib.font_manager import fontManager
        fontManager.ttflist = [font for font in fontManager.ttflist if "mpl-data" in font.fname]
        dpmix.write_report(dpmix.load(sys.argv[1]), sys.argv[2])
        print("matplotlib.pyplot" in sys.modules)
    """
    outcome = fresh_python(code, tmp_path / "saved", tmp_path, LC_ALL="C", PYTHONUTF8="0")
    assert (outcome.stdout, outcome.stderr) == ("False\n", "")
    assert "야생형" in texts_of((tmp_path / "figures/heatmap.svg").read_bytes())


def test_the_users_matplotlib_settings_change_nothing(page_of, tmp_path):
    theirs = {
        "text.usetex": True,
        "axes.facecolor": "k",
        "savefig.bbox": "tight",
        "axes.grid": True,
    }
    with mpl.rc_context(theirs):
        again = dpmix.write_report(case("coins"), tmp_path, title=AWKWARD[0])
        assert mpl.rcParams["axes.grid"]
    assert again.read_bytes() == page_of("coins").read_bytes()


def test_thirty_thousand_items_take_under_ten_megabytes(tmp_path):
    data = dpmix.simulate(30_000, 3, times=range(48), n_replicates=1, curves=2.0, seed=1).data
    annotations = {
        "symbol": [f"유전자{row}" for row in range(30_000)],
        "description": ["a protein of unknown function " * 2] * 30_000,
        "Start": ["11869;" * 60] * 30_000,
    }
    ids = [f"ENSMUSG{row:011}.12" for row in range(30_000)]
    page = dpmix.write_report(
        estimated(replace(data, ids=ids, annotations=annotations), 3), tmp_path
    )
    assert page.stat().st_size < 10_000_000
    columns = columns_of(page)
    assert columns["ID"] == ids and columns["symbol"] == annotations["symbol"]
    assert "but in clusters.tsv: Start." in page.read_text("utf-8")


def test_the_verdict_follows_the_run():
    def marks(result):
        return {finding.headline: finding.mark for finding in findings(result)}

    good = dpmix.TimeCourseMixture().fit(dpmix.simulate(40, 2, seed=1).data, seed=1, threads=1)
    assert set(marks(good).values()) == {"good"}
    assert marks(case("interrupted"))["The run was stopped early."] == "caution"
    assert marks(case("sixty"))["The sampler had not fully settled."] == "caution"
    assert "There was only one chain." in marks(case("doubling_times"))
    assert any(line.startswith("The data stray") for line in marks(case("merged")))
    unsettled = replace(case("dna"), em=replace(case("dna").em, converged=False))
    assert marks(unsettled)["The fit had not settled when it stopped."] == "caution"
    vague = replace(case("dna"), probabilities=np.full((200, 3), 1 / 3))
    assert marks(vague)["0% of the items are clearly placed."] == "caution"
    assert [percent(share) for share in (0.001, 0.999, 1)] == ["1%", "99%", "100%"]


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("plain", ["120 items (18 time points, 4 replicates)", "4 chains of 200 sweeps", "seed 1"]),
        ("awkward", ["58 of 60 items (4 time points in 2 groups, up to 2", "not imputed"]),
        ("conditions", ["20 conditions", "independent normal"]),
        ("interrupted", ["did not meet the convergence criteria"]),
        ("merged", ["merged hierarchically", "stray from the model"]),
        ("many_groups", ["finite mixture", "by EM", "set in advance"]),
        (
            "dna",
            ["200 sequences (DNA, length 12)", "3, was chosen by held-out likelihood; up to 6"],
        ),
        ("labelled", ["7 of 8 sequences", "from known labels"]),
    ],
)
def test_the_methods_say_what_was_done_and_list_what_they_cite(name, phrases):
    text = methods.paragraph(case(name))
    for phrase in [*phrases, f"dpmix {dpmix.__version__}"]:
        assert phrase in text
    cited = set(re.findall(r"([A-Z]\w+)(?: et al\.| and \w+)? (\d{4})\)?[;)]", text))
    listed = {re.match(r"(\w+).*?\((\d{4})\)", work).groups() for work in methods.references(text)}
    assert cited == listed != set()


def test_the_methods_state_the_transform():
    transform = Transform("counts", "centre", np.ones((18, 4)), pseudocount=4, floor=10)
    result = estimated(replace(case("plain").data, transform=transform), 2)
    assert (
        "Counts were divided by median-ratio size factors (Anders and Huber 2010) and transformed "
        "by log2(x + 4). Items whose replicates averaged below 10"
    ) in methods.paragraph(result)


@pytest.mark.parametrize(("name", "cell"), [("awkward", "Chains agree"), ("labelled", "&lt;b&gt;")])
def test_a_notebook_shows_the_summary_the_figure_and_the_clusters(name, cell):
    view = case(name)._repr_html_()
    assert case(name).describe()[0] in view and cell in view and "<script" not in view
    assert "Cluster 1" in texts_of(base64.b64decode(re.search(r'base64,(.*?)"', view)[1]))


def test_what_is_no_result_or_no_format_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(dpmix.InputError, match="not a TimeCourses"):
        dpmix.write_report(case("plain").data, tmp_path / "out")
    with pytest.raises(dpmix.InputError, match="'pdf'"):
        dpmix.write_report(case("coins"), tmp_path / "out", formats=["doc"])
    assert not (tmp_path / "out").exists()


def test_the_demo_writes_a_report_unless_told_not_to(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "with")]) == 0
    assert str(tmp_path / "with" / "report.html") in capsys.readouterr().err
    assert "True cluster 5" in texts_of((tmp_path / "with/figures/truth.svg").read_bytes())
    code = "import sys, dpmix.cli; dpmix.cli.main(sys.argv[1:]); print(*sys.modules)"
    modules = fresh_python(
        code, "demo", "--out", tmp_path / "without", "--no-report"
    ).stdout.split()
    assert not {"matplotlib", "jinja2", "dpmix.report"} & set(modules)
    assert {"clusters.tsv"} == {"clusters.tsv", "report.html", "figures"} & set(
        os.listdir(tmp_path / "without")
    )


def test_fit_and_sequences_write_reports_that_join_back_to_the_input(tmp_path):
    ids, values = case("awkward").ids[:20], np.random.default_rng(0).normal(size=(20, 4))
    rows = [["id", "t0_r1", "t0_r2", "t5_r1", "t5_r2"], *zip(ids, *values.T, strict=True)]
    with open(tmp_path / "table.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    (tmp_path / "sites.fa").write_text(">=1+1\nACGT\n>유전자\nACGA\n", encoding="utf-8")
    for words, expected in (
        (["fit", str(tmp_path / "table.csv"), "--sweeps", "40"], ids),
        (["sequences", str(tmp_path / "sites.fa")], ["=1+1", "유전자"]),
    ):
        out = tmp_path / words[0]
        assert main([*words, "--out", str(out), "--seed", "1", "--threads", "1"]) == 0
        assert columns_of(out / "report.html")["ID"] == expected
        assert [original_text(row["id"]) for row in read_tsv(out / "clusters.tsv")] == expected


def test_report_cuts_anew_in_the_page_the_tables_and_the_saved_result(tmp_path):
    result = case("awkward")
    result.save(tmp_path / "result.dpmix")
    (tmp_path / "report.html").write_text("my own")
    for words, k in ((["--clusters", "1"], 1), (["--clusters", "auto"], result.n_clusters)):
        assert main(["report", str(tmp_path), *words]) == 0
        labels, rows = result.cut(k).tolist(), read_tsv(tmp_path / "clusters.tsv")
        assert [row["cluster"] for row in rows] == ["NA" if x < 0 else str(x) for x in labels]
        assert columns_of(tmp_path / "report.html")["Cluster"] == labels
        assert dpmix.load(tmp_path / "result.dpmix").labels.tolist() == labels
    assert (tmp_path / "earlier-1/report.html").read_text() == "my own"
    assert not (tmp_path / "earlier-2").exists()
    assert rows[3]["id"] == "'=1+1" and [original_text(row["id"]) for row in rows] == result.ids


def test_report_keeps_every_format_up_to_date(tmp_path):
    case("labelled").save(tmp_path / "result.dpmix")
    assert main(["report", str(tmp_path), "--format", "pdf"]) == 0
    (tmp_path / "figures/logos.pdf").write_text("stale")
    assert main(["report", str(tmp_path), "--format", "png", "--title", "Sites"]) == 0
    assert (tmp_path / "figures/logos.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "figures/logos.png").read_bytes().startswith(b"\x89PNG")
    assert "<title>Sites: 7 sequences in 2 clusters" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("name", "file", "cause"),
    [
        ("plain", "result.dpmix", "cannot be cut into 40"),
        ("dna", "result.dpmix", "dpmix sequences"),
        ("plain", "checkpoint.dpmix", "--resume"),
        ("plain", "other", "not the folder of a run"),
    ],
)
def test_report_names_what_it_cannot_do_and_touches_nothing(tmp_path, capsys, name, file, cause):
    case(name).save(tmp_path / file)
    assert main(["report", str(tmp_path), "--clusters", "40"]) == 2
    assert cause in capsys.readouterr().err and os.listdir(tmp_path) == [file]
