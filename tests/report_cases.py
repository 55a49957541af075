"""Results of every kind and shape that a report must serve. Each is fitted once."""

from dataclasses import replace
from functools import cache

import numpy as np

import dpmix
from dpmix.timecourse.data import as_time_courses
from dpmix.timecourse.result import TimeCourseResult

AWKWARD = [
    "<script>alert(1)</script>",
    "</script><!--",
    "$x^$",
    "=1+1",
    "유전자 가",
    "007",
    '"><img src=x onerror=alert(1)>',
    "{{ 7 * 7 }} &amp; \\u003c",
]
MODEL = dpmix.TimeCourseMixture()


def sampled(data, **settings):
    return MODEL.fit(data, **{"seed": 1, "sweeps": 200, "chains": 2, "threads": 1} | settings)


def estimated(data, k=None):
    return MODEL.fit_em(data, n_components=k, seed=1, threads=1, restarts=2)


def families(n, length, letters, k, **model):
    rng = np.random.default_rng(0)
    tables = rng.dirichlet(np.full(len(letters), 0.3), (k, length)).cumsum(axis=2)
    drawn = (rng.random((n, length, 1)) > tables[np.arange(n) % k][..., :-1]).sum(axis=2)
    texts = ["".join(row) for row in np.array(list(letters))[drawn]]
    return dpmix.SequenceMixture(**model).fit(texts, seed=1, restarts=2, threads=1)


def plain():
    return sampled(dpmix.simulate(seed=1).data, chains=4)


def awkward():
    """Odd text wherever a user's text can stand, in two groups, with gaps and rows left out."""
    data = dpmix.simulate(60, 3, times=range(8), n_replicates=2, missing=0.25, seed=2).data
    data.values[-2:] = np.nan
    ids = AWKWARD + [f"gene{row}" for row in range(len(AWKWARD), 60)]
    return sampled(
        replace(
            data,
            times=np.array([0.0, 30, 10, 90] * 2),
            conditions=["0", "30", "10", "90"] * 2,
            groups=["$x^$ <b>"] * 4 + ["야생형"] * 4,
            time_unit="분",
            ids=ids,
            reasons=[""] * 58 + ["<i>all values missing</i>"] * 2,
            annotations={"<u>symbol</u>": [f"SYM{row // 2}" for row in range(60)]},
            notes=["Read <script>alert(2)</script>.tsv."],
        )
    )


def conditions():
    data = dpmix.simulate(80, 5, times=range(20), curves=1.0, seed=3).data
    names = AWKWARD + [f"{'a very long name ' * 3}{n}\x01" for n in range(20 - len(AWKWARD))]
    return sampled(replace(data, times=None, conditions=names))


def many_groups():
    data = dpmix.simulate(60, 3, times=range(37), seed=4).data
    times = np.array([0.0] + [1, 4, 24] * 12)
    groups = ["untreated"] + [f"compound number {n // 3}" for n in range(36)]
    return estimated(replace(data, times=times, groups=groups, conditions=list(map(str, times))), 3)


def doubling_times():
    times = [0, 0.25, 0.5, 1, 2, 4, 8, 24, 72, 168]
    data = dpmix.simulate(60, 4, times=times, n_replicates=1, seed=5).data
    return sampled(replace(data, conditions=list(map(str, times))), chains=1)


def merged():
    rng = np.random.default_rng(6)
    shapes = np.sin(np.arange(1, 4)[:, None] * np.linspace(0, 3, 10))[np.arange(300) % 3]
    curves = shapes * rng.lognormal(0, 0.4, (300, 1))
    return sampled(as_time_courses(curves[:, :, None] + rng.normal(0, 0.1, (300, 10, 3))))


def interrupted():
    run = sampled(dpmix.simulate(40, 2, seed=7).data, sweeps=11, warmup=10).run
    return TimeCourseResult.from_run(replace(run, stop="interrupted"))


def sixty():
    truth = dpmix.simulate(900, 60, curves=2.0, seed=8)
    return sampled(truth.data, start=truth.labels, sweeps=40)


def coins():
    tosses = ["H" * heads + "T" * (10 - heads) for heads in (5, 9, 8, 4, 7)]
    return dpmix.SequenceMixture(2, tables="shared", alphabet="HT").fit(tosses, seed=1, threads=1)


def labelled():
    texts = dict(zip(AWKWARD, ["AC-T", "ACGT", "NNNN", "AC-A"] + ["TTGA"] * 4, strict=True))
    return dpmix.SequenceMixture().fit_labels(texts, ["<b>"] * 4 + ["$x^$"] * 4)


CASES = {
    "plain": plain,
    "awkward": awkward,
    "conditions": conditions,
    "many_groups": many_groups,
    "doubling_times": doubling_times,
    "merged": merged,
    "interrupted": interrupted,
    "sixty": sixty,
    "one_cluster": lambda: sampled(dpmix.simulate(50, 1, seed=9).data),
    "one_item": lambda: sampled(np.ones((1, 3, 2))),
    "one_time": lambda: sampled(dpmix.simulate(60, 2, times=[5], curves=[[0], [3]], seed=1).data),
    "near_a_billion": lambda: estimated(dpmix.simulate(60, 4, seed=10).values + 1e9),
    "near_a_billionth": lambda: estimated(dpmix.simulate(60, 2, seed=10).values * 1e-9, 2),
    "dna": lambda: families(200, 12, "ACGT", 3, max_components=6),
    "long_proteins": lambda: families(40, 500, "ACDEFGHIKLMNPQRSTVWY", 2, n_components=2),
    "hard": lambda: families(60, 6, "가나다", 2, n_components=2, assignment="hard"),
    "coins": coins,
    "labelled": labelled,
}


@cache
def case(name):
    return CASES[name]()


@cache
def written(name, root):
    """The page of a case, which all tests share."""
    return dpmix.write_report(case(name), root / f"report-{name}", title=AWKWARD[0])
