"""The usual names of columns, and how names are compared."""

import re
from collections.abc import Collection
from unicodedata import normalize

WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]")
FILE_ENDING = re.compile(
    r"(\.(gz|bam|sam|cram|fastq|fq|cel|txt|tsv|csv|tab|xlsx?|ods|sf|counts?|sorted))+$", re.I
)
# Rows that HTSeq, STAR and spreadsheets add.
TALLIES = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?)|Sum|Mean|Average"
)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDS = _set(
    """id ids gene genes geneid orf protein proteins transcript probe probeset feature accession
    item locus ensembl entrez entrezid uniprot peptide metabolite compound mirna yorf uid"""
)
LABELS = _set("name names symbol symbols description desc type biotype title")
REPLICATES = _set(
    """rep reps repl replicate replicates replica repeat biorep techrep br biol mouse animal rat
    donor patient subject individual plant"""
)
BATCHES = _set("batch exp experiment run lane flowcell plate well set trial date sex cage")
SAMPLES = _set("sample samples sampleid samplename library lib column variable gsm srr err drr")
TIMES = _set("time times timepoint timepoints tp zt ct age")
GROUPS = _set(
    """group condition cond strain genotype treatment treat trt tissue line cellline celltype
    stimulus stimulation drug dose diet infection medium temperature stage"""
)
VALUES = _set(
    """value values count counts expression expr abundance intensity signal level measurement
    tpm fpkm rpkm cpm reads ratio logratio y"""
)
# Columns of numbers that are not samples.
FEATURES = _set(
    """chr chrom chromosome start end stop strand length len width position pos gc coverage score
    peptides psms mw weight kda mass mz charge cluster class module index rank taxid version
    gweight gorder gid"""
)
STATISTICS = _set(
    """basemean lfcse stat pvalue pval padj fdr qvalue qval adj aveexpr se sd sem stdev std cv
    var variance lr"""
)
SUMMARIES = _set("mean avg average median sum total max min")
CHANGES = _set("fc lfc logfc fold foldchange")
BASELINES = _set(
    "ctrl ctl control untreated unstimulated uninfected mock baseline basal pre naive vehicle dmso"
)


def words(name: str) -> list[str]:
    """Lower-case runs of letters: "GeneID_2" has "gene" and "id"."""
    return [word.lower() for word in WORD.findall(name)]


def mentions(name: str, vocabulary: Collection[str]) -> bool:
    found = words(name)
    return "".join(found) in vocabulary or any(word in vocabulary for word in found)


def shape(name: str) -> str:
    return re.sub(r"\d+", "9", name)


def stem(name: str) -> str:
    """A name that is a file's, less its folder and endings."""
    bare = FILE_ENDING.sub("", name)
    return name if bare == name else re.split(r"[/\\]", bare)[-1]


def loosely(name: str) -> str:
    """What is left of a name in whichever way R, a spreadsheet or a typist spelled it."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]+", ".", stem(name).casefold()).strip("."))


def one_spelling(labels: list[str]) -> list[str]:
    """Labels that differ only in case, Unicode form or a final full stop become the same."""
    keys = {label: normalize("NFKC", label).casefold().rstrip(".") for label in set(labels)}
    spelling = {keys[label]: label for label in sorted(keys, reverse=True)}
    return [spelling[keys[label]] for label in labels]


def natural(name: str) -> tuple[list[str], str]:
    """A key by which "r2" sorts before "r10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], name


def listed(names: Collection[str], most: int = 5) -> str:
    shown = ", ".join(repr(name[:60]) for name, _ in zip(names, range(most), strict=False))
    return shown + f" and {len(names) - most:,} more" * (len(names) > most)
