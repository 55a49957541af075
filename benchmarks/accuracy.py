"""How right and how repeatable the default labels are, as adjusted Rand indices."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

import dpmix
from benchmarks.datasets import notch
from benchmarks.harness import Row, shared_file
from dpmix import adjusted_rand_index

fit = partial(dpmix.TimeCourseMixture().fit, seed=1, progress=False)
MINUTES = dpmix.simulate().times


def known(name: str) -> np.ndarray:
    return np.loadtxt(shared_file(f"data/{name}"), skiprows=1, usecols=1)


def public_simulations() -> Iterator[Row]:
    for kind, least in (("strong", 0.99), ("weak", 0.9)):
        found = []
        for name in (f"simulated/{kind}{number}" for number in (1, 2, 3)):
            result = fit(dpmix.read_table(shared_file(f"data/{name}.tsv")))
            found.append(adjusted_rand_index(result.labels, known(f"{name}.labels.tsv")))
        yield Row(
            f"{kind}: mean of three", np.mean(found), "", least, detail=str(np.round(found, 3))
        )


def fresh_simulations(curves: float, n_sets: int, target: float | None) -> Iterator[Row]:
    rng, pairs, claimed, right = np.random.default_rng(2027), [], [], []
    for seed in range(n_sets):
        n_items, k = int(rng.integers(300, 2001)), int(rng.integers(5, 13))
        truth = dpmix.simulate(n_items, k, curves=curves, missing=seed % 2 / 10, seed=seed)
        result = fit(truth.data)
        labels, best = result.labels, result.probabilities.max(axis=1)
        pairs.append([adjusted_rand_index(x, truth.labels) for x in (labels, truth.classify())])
        true = [np.bincount(truth.labels[labels == c]).argmax() for c in range(result.n_clusters)]
        near = np.abs(best - 0.8) < 0.05
        claimed.extend(best[near])
        right.extend((np.take(true, labels) == truth.labels)[near])
    (ours, best), name = np.mean(pairs, axis=0), f"{n_sets} simulations, curve sd {curves}"
    detail = f"{ours:.3f} against {best:.3f}"
    yield Row(f"{name}: short of the true classifier", best - ours, "", None, target, detail)
    detail = f"{len(right)} items, given {np.mean(claimed):.3f}"
    yield Row(f"{name}: right at probability 0.8", np.mean(right), "", detail=detail)


def one_cluster() -> Iterator[Row]:
    designs = [(n, r, missing) for n in (300, 2000) for r in (1, 4) for missing in (0, 0.1)]
    found = [
        fit(dpmix.simulate(n, 1, n_replicates=r, missing=missing, seed=seed).data).n_clusters
        for seed, (n, r, missing) in enumerate(designs)
    ]
    yield Row("one true cluster: the most found in 8 sets", max(found), "", at_most=1)


def galactose() -> Iterator[Row]:
    folder, classes = shared_file("data/galactose"), known("galactose/labels.tsv")
    data = dpmix.read_table(folder / "expression.tsv", samples=folder / "samples.tsv")
    values = data.values
    lost = np.random.default_rng(0).random(values.shape) < 0.2
    forms = {
        "as published": values,
        "20% removed": np.where(lost, np.nan, values),
        "replicates averaged": values.mean(axis=2, keepdims=True),
        "first replicate": values[:, :, :1],
        "first replicate, 20% removed": np.where(lost, np.nan, values)[:, :, :1],
    }
    for name, form in forms.items():
        result = fit(replace(data, values=form, samples=(), transform=None))
        detail = (
            f"{result.n_clusters} clusters from {result.n_components} components, whose ARI is "
        )
        detail += f"{adjusted_rand_index(result.components, classes):.2f}"
        found, least = adjusted_rand_index(result.labels, classes), 0.9 if form is values else None
        yield Row(f"galactose, {name}", found, "", least, detail=detail)


def least_agreement(name: str, results: list, least: float) -> Row:
    labels = [result.labels[result.data.used] for result in results]
    found = min(adjusted_rand_index(*pair) for pair in combinations(labels, 2))
    return Row(name, found, "", least, detail=f"clusters: {[r.n_clusters for r in results]}")


def repeatability() -> Iterator[Row]:
    runs = [fit(notch(), MINUTES, seed=seed) for seed in (1, 2, 3)]
    yield least_agreement("Notch: least of three seeds", runs, 0.9)
    yield least_agreement(
        "Notch: other units", [runs[1], fit(1000 * notch() + 5, MINUTES / 60)], 0.9
    )
    folder = shared_file("data/fission")
    data = dpmix.read_table(folder / "counts.tsv", samples=folder / "samples.tsv")
    runs = [fit(data, seed=seed) for seed in (1, 2, 3)]
    yield least_agreement("fission: least of three seeds", runs, 0.8)


def measure() -> Iterator[Row]:
    yield from public_simulations()
    yield from galactose()
    yield from fresh_simulations(curves=0.25, n_sets=12, target=0.02)
    yield from fresh_simulations(curves=0.15, n_sets=6, target=None)
    yield from one_cluster()
    yield from repeatability()
