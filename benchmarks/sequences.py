"""Sequence EM against the NumPy yardstick and StepMix, and what surrounds an iteration."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, Unavailable, cpu_seconds, shared_file, wall_seconds, yardstick
from dpmix import SequenceMixture, read_sequences
from dpmix.labels import adjusted_rand_index
from dpmix.sequences.alphabets import DNA, PROTEIN
from dpmix.sequences.data import as_sequences
from dpmix.sequences.encoding import encode

N, LENGTH, K, ITERATIONS = 100_000, 50, 8, 100


def simulated(letters: str, n: int = N) -> tuple[list[str], np.ndarray]:
    """Sequences of K overlapping families, and the same as numbers."""
    rng = np.random.default_rng(0)
    bounds = rng.dirichlet(np.full(len(letters), 3.0), (K, LENGTH)).cumsum(axis=2)
    families, uniforms = rng.integers(K, size=n), rng.random((n, LENGTH))
    codes = np.zeros((n, LENGTH), dtype=np.uint8)
    for letter in range(len(letters) - 1):
        codes += uniforms > bounds[families, :, letter]
    return np.array(list(letters))[codes].view(f"U{LENGTH}")[:, 0].tolist(), codes


def iteration_seconds(texts: list[str], iterations: int = ITERATIONS, **settings: str) -> float:
    """A whole fit, with its encoding, start and result, over its iterations."""
    fit = partial(SequenceMixture(K, **settings).fit, texts, seed=1, restarts=1, threads=1)
    return cpu_seconds(lambda: fit(max_iter=iterations, tol=0)) / iterations


def against(name: str, peer: float, own: float, at_least: float | None = None) -> Row:
    detail = f"{own * 1e3:.3g} ms against {peer * 1e3:.3g}"
    return Row(name, peer / own, at_least=at_least, detail=detail)


def iterations(dna: list[str], soft: float) -> Iterator[Row]:
    baseline = yardstick().sequence_em(N, LENGTH, K)
    yield against("soft iteration, 100,000 x 50 DNA, K 8 / yardstick", baseline, soft, 10)
    yield against("  in a fit of only 20 iterations", baseline, iteration_seconds(dna, 20))
    yield against("  hard assignment", baseline, iteration_seconds(dna, assignment="hard"))
    unclear = [
        text[: row % LENGTH] + "N" + text[row % LENGTH + 1 :] for row, text in enumerate(dna)
    ]
    yield against("  with an N in every sequence", baseline, iteration_seconds(unclear))
    baseline = yardstick().sequence_em(2000, LENGTH, K)
    yield against("  2,000 sequences", baseline, iteration_seconds(dna[:2000]))
    proteins = simulated(PROTEIN.letters)[0]
    baseline = yardstick().sequence_em(N // 5, LENGTH, K, 20) * 5  # its one-hot array is large
    yield against("  proteins", baseline, iteration_seconds(proteins))


def surroundings(dna: list[str]) -> Iterator[Row]:
    def timed(name: str, seconds: float) -> Row:
        return Row(name, seconds * 1e3, "ms")

    yield timed(
        "encoding 100,000 x 50", cpu_seconds(lambda: encode(as_sequences(dna), None, False))
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sites.fa")
        path.write_text("".join(f">s{row}\n{text}\n" for row, text in enumerate(dna)))
        yield timed("reading them as FASTA", cpu_seconds(lambda: read_sequences(path)))
    fit = partial(SequenceMixture(K).fit, dna, seed=1, restarts=4, max_iter=ITERATIONS, tol=0)
    result = fit(restarts=1)
    yield timed("predicting them", cpu_seconds(lambda: result.predict_proba(dna)))
    yield timed("default fit, K chosen", cpu_seconds(lambda: SequenceMixture().fit(dna, seed=1), 1))
    one, two = (wall_seconds(partial(fit, threads=threads)) for threads in (1, 2))
    yield against("four restarts: two threads / one", one, two, 1.8)


def against_stepmix(codes: np.ndarray, soft: float) -> Iterator[Row]:
    from stepmix.stepmix import StepMix

    peer = partial(StepMix, measurement="categorical", random_state=0, verbose=0, progress_bar=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it is stopped before it converges
        short, long = (
            cpu_seconds(partial(peer(K, max_iter=n, abs_tol=0).fit, codes), 1) for n in (2, 12)
        )
    yield against("soft iteration / StepMix", (long - short) / 10, soft, 20)
    sites = read_sequences(shared_file("data/splice/sequences.fa"))
    numbers = np.array([[DNA.letters.index(letter) for letter in site] for site in sites])
    for k in (3, 4):
        model, fit = (
            peer(k, n_init=10),
            partial(SequenceMixture(k, pseudocount=0).fit, sites, seed=1),
        )
        theirs, ours = cpu_seconds(partial(model.fit, numbers), 1), cpu_seconds(fit, 1)
        lead = fit().log_likelihood - model.score(numbers) * len(numbers)
        yield Row(f"splice, K {k}: log likelihood above StepMix's", lead, "nats", at_least=0)
        yield against("  time for ten starts / StepMix", theirs, ours)


def measure() -> Iterator[Row]:
    dna, codes = simulated(DNA.letters)
    soft = iteration_seconds(dna)
    yield from iterations(dna, soft)
    yield from surroundings(dna)
    peptides = read_sequences(shared_file("data/hla9/sequences.fa"))
    result = SequenceMixture().fit(peptides, seed=1)
    agreement = adjusted_rand_index(peptides.annotations["description"], result.labels)
    yield Row("hla9, K chosen", agreement, "ARI", at_least=0.65, detail=f"K = {result.n_clusters}")
    if find_spec("stepmix") is None:
        raise Unavailable("StepMix is not installed")
    yield from against_stepmix(codes, soft)
