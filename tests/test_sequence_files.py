"""Reading sequences as people save them, and the `sequences` command."""

import gzip

import numpy as np
import pandas as pd
import pytest

import dpmix
from dpmix import InputError, SequenceMixture, read_sequences
from dpmix.cli import main
from dpmix.io.families import meme_text
from dpmix.labels import adjusted_rand_index

TEXTS = ["AGTGTAAC", "AGTTTATC", "AGATTTAC", "GGGGGGCA", "GGCGGGGT"]
IDS = ["007", "NA", "=1+1", "유전자", "007"]
NUMBERS = list("12345")


def lines(template, head=""):
    rows = zip(IDS, TEXTS, strict=True)
    return head + "".join(template.format(id=a, text=b, n=n) for n, (a, b) in enumerate(rows, 1))


def read(tmp_path, content, **options):
    path = tmp_path / "input"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sequences(path, **options)


FASTA = lines(">{id} a note\n{text}\n")
FORMS = {
    "fasta": (FASTA, IDS),
    "gzip": (gzip.compress(FASTA.encode()), IDS),
    "utf-16": (FASTA.replace("\n", "\r\n").encode("utf-16"), IDS),
    "wrapped": ("# from\nMy sites\n" + FASTA.replace("GT", "G\n\n; why\nT "), IDS),
    "fasta from a spreadsheet": (lines('">{id} a, b",,\n{text},,\n'), IDS),
    "fastq": (lines("@{id} x\n{text}\n+\n>>>>IIII\n"), IDS),
    "list": (lines("{text}\n"), NUMBERS),
    "list with a heading": (lines("{text}\n", "Sequence\n"), NUMBERS),
    "list with a title": (lines("{text}\n\n", "Binding sites, May\n# raw\nsite\n"), NUMBERS),
    "R's vector": (lines('"{n}","{text}"\n', '"","x"\n'), NUMBERS),
    "R's table": (lines('"{n}" "{id}" "{text}"\n', '"id" "seq"\n'), IDS),
    "pandas": (lines("{n},{text},{id}\n", ",peptide,Name\n"), IDS),
    "semicolons": (lines("{id};1,5;{text};\n", "My sites;;;\n;;;\ngene;score;site;\n"), IDS),
    "capitals, reordered": (
        lines("{text},{n}.5,{n}x\n", "SITE,SCORE,GENE\n"),
        [n + "x" for n in NUMBERS],
    ),
    "no header": (lines("{id}\t{text}\tpeptide\n"), IDS),
    "marked header": (lines("{id}\t{text}\n", "#id\tsequence\n"), IDS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sequences(tmp_path, form):
    content, ids = FORMS[form]
    found = read(tmp_path, content)
    assert (list(found), found.ids) == (TEXTS, ids)


def test_a_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"id": IDS[:2], "seq": TEXTS[:2]}).to_excel(tmp_path / "book.xlsx")
    found = read_sequences(tmp_path / "book.xlsx")
    assert (list(found), found.ids) == (TEXTS[:2], IDS[:2])


def test_two_columns_of_sequences_need_a_choice(tmp_path):
    table = lines("{id},TTTTTTT{text[0]},{text}\n", "id,left,right\n")
    with pytest.raises(InputError, match=r"column 2 .* or 3 .*--column"):
        read(tmp_path, table)
    assert list(read(tmp_path, table, column="Right")) == TEXTS
    assert list(read(tmp_path, table, column="3")) == TEXTS


def test_no_row_vanishes(tmp_path):
    found = read(tmp_path, "id,seq\na,ACGT\nb,\n#c,ACGA\nd,NA\n# a comment\ne,ACGG\nf,TTTT\n")
    assert dict(zip(found.ids, found, strict=True)) == {
        "a": "ACGT",
        "b": "",
        "#c": "ACGA",
        "d": "",
        "e": "ACGG",
        "f": "TTTT",
    }
    assert read(tmp_path, lines("{id},{text}\n", "gene,site\ng,not known\n"))[0] == "not known"
    for mistyped in ("AGTGTAA", "AGTGTAA1", "agtgtaac"):
        assert read(tmp_path, lines("{text}\n", mistyped + "\n"))[0] == mistyped


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (bytes(range(256)), "binary"),
        (">a\n>b\n", "no sequence"),
        ("# only a comment\n", "no sequence"),
        ("id,sequence\n", "no sequence"),
        ("ACGTACGTAA\n>b\nACGTACGTAA\n", "line 1: a sequence stands before"),
        (">a\nACGT>b\nACGT\n", "after >a holds a >"),
        ("@a\nACGT\n+\nIIII\n@b\nAC\nGT\n+\nIIII\n", "record 2"),
        ("CLUSTAL W\n\na ACGT\n", "save it as FASTA"),
        ("a,1\nb2,2\nc3,3\n", "no column of letters"),
        ("id,seq\na,ACGT\nb,AC,GT\nc,ACGT\n", "line 3: 3 cells"),
    ],
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_the_command_and_prediction(tmp_path):
    (tmp_path / "in.fa").write_text(FASTA + ">empty\n", encoding="utf-8")
    out, placed = tmp_path / "out", tmp_path / "placed.tsv"
    words = ["sequences", str(tmp_path / "in.fa"), "--out", str(out), "--clusters", "2"]
    assert main([*words, "--seed", "1", "--no-report"]) == 0
    assert main(["predict", str(out), str(tmp_path / "in.fa"), "--out", str(placed)]) == 0
    for path in (out / "clusters.tsv", placed):
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        assert list(table)[:3] == ["id", "cluster", "probability"]
        assert table["id"].tolist() == ["007", "NA", "'=1+1", "유전자", "007", "empty"]
        assert table["cluster"].tolist() == [*"00011", "NA"]
        assert (table["reason"][5], table["description"][0]) == ("empty sequence", "a note")
    assert (out / "consensus.fasta").read_text().startswith(">cluster_0 size=3\nAGTTTAAC\n")
    tables = dpmix.load(out / "result.dpmix").tables.reshape(-1, 4)
    families = pd.read_csv(out / "families.tsv", sep="\t")
    np.testing.assert_allclose(families[list("ACGT")], tables, atol=1e-6)
    meme = (out / "families.meme").read_text().splitlines()
    np.testing.assert_allclose(np.loadtxt([x for x in meme if x[:1] == "0"]), tables, atol=1e-6)


def test_bad_input_leaves_no_output(tmp_path, capsys):
    (tmp_path / "in.fa").write_text(">a\nACGT\n>b\nACG\n>c\nACGT\n")
    assert main(["sequences", str(tmp_path / "in.fa"), "--out", str(tmp_path / "out")]) == 2
    assert "sequence 'b' (number 2) has 3 letters" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_meme_has_its_own_order_of_letters_and_no_gap():
    model = SequenceMixture(1, alphabet="1TH", gaps="letter", pseudocount=0)
    assert meme_text(model.fit(["H", "H", "H", "1", "-"])).splitlines()[2:] == [
        'ALPHABET "custom"',
        "H",
        "T",
        "1",
        "END ALPHABET",
        "",
        "Background letter frequencies",
        "H 0.750000 T 0.000000 1 0.250000",
        "",
        "MOTIF cluster_0",
        "letter-probability matrix: alength= 3 w= 1 nsites= 5 E= 0",
        "0.750000 0.000000 0.250000",
    ]


def test_hla_alleles_are_recovered(public_data):
    peptides = read_sequences(public_data / "hla9" / "sequences.fa")
    labels = SequenceMixture().fit(peptides, seed=1, threads=1).labels
    assert adjusted_rand_index(peptides.annotations["description"], labels) >= 0.65


@pytest.mark.parametrize(("n_families", "stepmix"), [(3, -256910.97778), (4, -255503.98548)])
def test_splice_sites_reach_the_best_known_likelihood(public_data, n_families, stepmix):
    sites = read_sequences(public_data / "splice" / "sequences.fa")
    result = SequenceMixture(n_families, pseudocount=0).fit(sites, seed=1, threads=1)
    assert result.log_likelihood >= stepmix


def test_an_alignment_is_taken_as_it_is(public_data):
    domains = read_sequences(public_data / "ww" / "sequences.fa")
    result = SequenceMixture(2).fit(domains, seed=1, restarts=1)
    assert (result.sizes.sum(), result.alphabet.name) == (4025, "protein")
    assert {(each[4:7], each[-4]) for each in result.consensus} == {("W--", "W")}
