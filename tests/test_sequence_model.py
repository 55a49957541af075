"""The sequence mixture against textbook values, plain formulas and simulated truth."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpmix
from dpmix import InputError, SequenceMixture
from dpmix.labels import adjusted_rand_index

FIRST = ["AGTGTAAC", "AGTTTATC", "CGATTTTC", "AGATTTAC", "AGATTATC"]
SECOND = ["GGGGGGCA", "CGCGGTGA", "GGGGGACT", "GGCGGGGT", "GGGTGGGT"]
NINTHS = "5211 1161 4113 1125 1116 4113 3114 1611"
TOSSES = ["H" * heads + "T" * (10 - heads) for heads in (5, 9, 8, 4, 7)]
COINS = SequenceMixture(2, pseudocount=0, weights="equal", tables="shared")
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def simulated(n, length, n_families, letters, seed, concentration=0.4, conserved=0.0):
    """Sequences, their families, and the labels that the true tables give."""
    rng = np.random.default_rng(seed)
    tables = rng.dirichlet(np.full(len(letters), concentration), (n_families, length))
    tables = np.where((rng.random((n_families, length)) < conserved)[:, :, None], tables[0], tables)
    tables = 0.98 * tables + 0.02 / len(letters)
    weights = rng.dirichlet(np.full(n_families, 10))
    truth = rng.choice(n_families, n, p=weights)
    codes = (tables.cumsum(axis=2)[truth, :, :-1] < rng.random((n, length, 1))).sum(axis=2)
    scores = np.log(tables)[:, np.arange(length), codes].sum(axis=2).T + np.log(weights)
    return ["".join(row) for row in np.array(list(letters))[codes]], truth, scores.argmax(axis=1)


def test_the_reference_sequences_split_evenly_for_every_seed():
    for seed in range(20):
        result = SequenceMixture(2).fit(FIRST + SECOND, seed=seed, threads=1)
        assert result.labels.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize("start", ["auto", "random"])
def test_the_classic_form_gives_the_reference_table(backend, start):
    classic = SequenceMixture(2, assignment="hard", pseudocount=1, weights="none")
    result = classic.fit(FIRST + SECOND, seed=1, start=start, backend=backend)
    expected = [[int(digit) for digit in row] for row in NINTHS.split()]
    np.testing.assert_allclose(9 * result.tables[0], expected, rtol=1e-14)
    assert result.consensus[0] == "AGATTATC"
    assert set(result.probabilities.ravel()) == {0, 1}


@pytest.mark.parametrize(
    ("iterations", "heads"), [(1, [0.713012, 0.581339]), (10, [0.796744, 0.519659])]
)
def test_the_coins(iterations, heads):
    result = COINS.fit(TOSSES, start=[[0.6, 0.4], [0.5, 0.5]], max_iter=iterations, tol=0)
    assert result.letters == "HT"
    assert result.tables[:, 0, 0].round(6).tolist() == heads
    assert (result.n_iter, result.converged) == (iterations, False)


def test_known_coins():
    result = COINS.fit_labels(TOSSES, list("BAABA"))
    np.testing.assert_allclose(result.tables[:, 0, 0], [0.8, 0.45])
    assert result.family_names == ["A", "B"]
    assert result.labels.tolist() == [1, 0, 0, 1, 0]


@st.composite
def problems(draw):
    """Sequences with ambiguity codes and gaps, and any model of them."""
    rng = np.random.default_rng(draw(st.integers(0, 2**31)))
    n, length, n_families = (draw(st.integers(1, most)) for most in (300, 14, 11))
    characters = list(draw(st.sampled_from(["ACGT", "ACGTN", "ACGTacgtRYB-"])))
    texts = ["A" + "".join(row) for row in rng.choice(characters, (n, length))]
    model = SequenceMixture(
        n_families,
        alphabet="dna",
        assignment=draw(st.sampled_from(["soft", "hard"])),
        pseudocount=draw(st.sampled_from([None, 0, 0.3])),
        weights=draw(st.sampled_from(["learned", "equal", "none"])),
        tables=draw(st.sampled_from(["positional", "shared"])),
        gaps=draw(st.sampled_from(["missing", "letter"])),
    )
    shape = n_families, 1 if model.tables == "shared" else length + 1
    return model, texts, rng.dirichlet(np.ones(4 + (model.gaps == "letter")), shape)


@given(problems())
def test_the_objective_never_falls(problem):
    model, texts, start = problem
    history = model.fit(texts, start=start, max_iter=25, tol=0).history
    assert len(history) == 26
    assert np.diff(history).min() > -1e-9


@given(problems())
def test_the_backends_agree(problem):
    model, texts, start = problem
    steps = 1 if model.assignment == "hard" else 5  # later, rounding would break exact ties
    compiled, python = (
        model.fit(texts, start=start, max_iter=steps, tol=0, backend=backend)
        for backend in ("compiled", "python")
    )
    np.testing.assert_allclose(compiled.history, python.history, rtol=1e-10, atol=1e-9)
    np.testing.assert_allclose(np.sort(compiled.tables, 0), np.sort(python.tables, 0), atol=1e-9)


def test_the_backends_agree_on_a_whole_search():
    texts, _, _ = simulated(150, 12, 3, "ACGT", seed=1)
    compiled, python = (
        SequenceMixture(max_components=5).fit(texts, seed=1, backend=backend)
        for backend in ("compiled", "python")
    )
    assert compiled.labels.tolist() == python.labels.tolist()
    np.testing.assert_allclose(compiled.choice.held_out, python.choice.held_out, rtol=1e-8)


def test_the_likelihood_sums_over_what_an_ambiguous_letter_may_be():
    result = SequenceMixture(2).fit(FIRST + SECOND, seed=1)

    def probability(text):
        columns = ["ACGT".index(letter) for letter in text]
        return result.weights @ result.tables[:, range(8), columns].prod(axis=1)

    spelled = map("".join, itertools.product("AG", "G", "ACGT", "T", "CGT", "ACGT", "A", "C"))
    expected = math.log(sum(map(probability, spelled)))
    assert result.log_density(["rgNuB-AC"])[0] == pytest.approx(expected, rel=1e-12)
    assert result.log_likelihood == pytest.approx(np.log([*map(probability, FIRST + SECOND)]).sum())


def test_ambiguous_letters_are_shared_out_in_proportion():
    model = SequenceMixture(1, pseudocount=0, alphabet="dna")
    result = model.fit_labels(list("AAAGRRRRCCN-"), [0] * 12)
    np.testing.assert_allclose(result.tables[0, 0], [0.6, 0.2, 0.2, 0], atol=1e-6)


def test_long_sequences_do_not_underflow():
    texts, truth, _ = simulated(24, 10_000, 2, "ACGT", seed=2, concentration=3)
    result = SequenceMixture(2).fit(texts, seed=1, restarts=1)
    assert adjusted_rand_index(truth, result.labels) == 1
    assert -24 * 10_000 * math.log(4) < result.log_likelihood < -1e5


@pytest.mark.parametrize(
    "design",
    [
        (2000, 20, 10, "ACGT", 1),
        (1500, 12, 10, RESIDUES, 2),
        (600, 15, 3, "01", 3),
        (40, 60, 4, RESIDUES, 4, 0.02, 0.7),
        (300, 30, 5, RESIDUES, 5, 0.7),
    ],
)
def test_simulated_families_are_found_in_the_right_number(design):
    texts, truth, best = simulated(*design)
    result = SequenceMixture().fit(texts, seed=1, threads=1)
    assert result.n_clusters == result.choice.chosen == design[2]
    assert adjusted_rand_index(truth, result.labels) > adjusted_rand_index(truth, best) - 0.02
    assert (np.diff(result.sizes) <= 0).all()
    assert result.choice.to_frame().query("chosen")["n_components"].tolist() == [design[2]]


@pytest.mark.parametrize("design", [(800, 20, 1, "ACGT", 1, 100), (200, 9, 1, RESIDUES, 2)])
def test_no_structure_gives_one_family(design):
    assert SequenceMixture().fit(simulated(*design)[0], seed=1, threads=1).n_clusters == 1


def test_reaching_the_limit_on_families_is_reported():
    result = SequenceMixture(max_components=2).fit(simulated(300, 20, 4, "ACGT", 1)[0], seed=1)
    assert result.n_clusters == 2
    assert "most that was tried" in repr(result)


def test_a_seed_gives_one_result_on_any_threads():
    joblib = pytest.importorskip("joblib")
    texts, _, _ = simulated(200, 10, 3, "ACGT", seed=5, concentration=1)
    model = SequenceMixture(max_components=4)
    with joblib.parallel_config(backend="loky"):
        results = [model.fit(texts, seed=3, threads=threads) for threads in (1, 3, "joblib")]
    for other in results[1:]:
        np.testing.assert_array_equal(other.probabilities, results[0].probabilities)


def test_convergence_is_never_reported_at_the_cap():
    texts, _, _ = simulated(200, 8, 3, "ACGT", seed=5, concentration=1)
    start = np.random.default_rng(0).dirichlet(np.ones(4), (3, 8))
    free = SequenceMixture().fit(texts, start=start)
    assert free.converged
    assert not SequenceMixture().fit(texts, start=start, max_iter=free.n_iter).converged


@pytest.mark.parametrize("assignment", ["soft", "hard"])
def test_no_family_is_empty_or_a_copy(assignment):
    model = SequenceMixture(4, assignment=assignment)
    two_kinds = model.fit(["ACGTACGT"] * 6 + ["TTTTGGGG"] * 3, seed=1)
    assert two_kinds.sizes.tolist() == [6, 3]
    assert "only 2 of the 4" in repr(two_kinds)
    assert model.fit(simulated(300, 10, 1, "ACGT", 1, 100)[0], seed=1).sizes.all()


def test_fixed_weights_go_to_the_families_that_suit_them():
    result = SequenceMixture(weights=[1, 3]).fit(FIRST * 3 + SECOND, seed=1)
    np.testing.assert_allclose(result.weights, [0.75, 0.25])
    assert result.sizes.tolist() == [15, 5]


def test_unequal_lengths():
    texts = {"a": "ACGT", "b": "ACG", "c": "ACGA", "d": "AC"}
    with pytest.raises(InputError, match=r"'b' \(number 2\) has 3 letters.*2 of the 4.*align"):
        SequenceMixture(2).fit(texts)
    by_content = ["AAAAAAAAAAAT", "AAAAAAA", "GGGGGCGGGGGGGGGGGG", "GGGGGGGG", "AAAAAAAAA"]
    assert SequenceMixture(2, tables="shared").fit(by_content).labels.tolist() == [0, 0, 1, 1, 0]


def test_unusable_sequences_keep_their_rows():
    result = SequenceMixture(2).fit(["", *FIRST, "NNN-", *SECOND], seed=1)
    assert result.labels.tolist() == [-1, *[0] * 5, -1, *[1] * 5]
    assert result.to_frame()["reason"][[0, 6]].tolist() == ["empty sequence", "no known letter"]
    assert result.predict(["", "agattatc", "NNNNNNNN"]).tolist() == [-1, 0, -1]


def test_gaps_are_missing_unless_they_are_a_letter():
    texts = ["AC--GT"] * 6 + ["ACAAGT"] * 3
    assert SequenceMixture().fit(texts, seed=1).consensus == ["AC--GT"]
    assert SequenceMixture(2, gaps="letter").fit(texts, seed=1).consensus == ["AC--GT", "ACAAGT"]


@pytest.mark.parametrize(
    ("texts", "name", "letters"),
    [
        (["acgt", "ANNN"], "dna", "ACGT"),
        (["AAAA", "GGGG"], "dna", "ACGT"),
        (["ACGURACGU"], "rna", "ACGU"),
        (["ALADQAEAV", "AIDXFC.FA"], "protein", RESIDUES),
        (["HHTH"], "custom", "HT"),
        (["ABCDEFGH"], "custom", "ABCDEFGH"),
        (["012-", "2?10"], "custom", "012"),
        (["αβΓ", "γβß"], "custom", "ßΑΒΓ"),
        (["AC GT\n", "ACGT"], "dna", "ACGT"),
    ],
)
def test_alphabets_are_recognised(texts, name, letters):
    alphabet = SequenceMixture(1).fit(texts, restarts=1).alphabet
    assert (alphabet.name, alphabet.letters) == (name, letters)


def test_one_stray_character_is_a_mistake_not_an_alphabet():
    with pytest.raises(InputError, match="index 6000 has 'E' at position 3"):
        SequenceMixture(1).fit(["ACGT"] * 6000 + ["ACET"])


def test_prediction_repeats_the_fit_and_survives_saving(tmp_path):
    texts, _, _ = simulated(100, 6, 2, "ACGT", seed=1)
    result = SequenceMixture().fit(pd.Series(texts, [f"s{i}" for i in range(100)]), seed=1)
    result.save(tmp_path / "saved")
    loaded = dpmix.load(tmp_path / "saved")
    np.testing.assert_allclose(loaded.predict_proba(texts), result.probabilities, atol=1e-12)
    assert loaded.to_frame().equals(result.to_frame())
    assert (repr(loaded), loaded.ids[7]) == (repr(result), "s7")
    with pytest.raises(InputError, match="fitted families have 6"):
        loaded.predict(["ACGT"])


def test_a_sequence_that_no_family_can_produce_has_no_probabilities():
    result = SequenceMixture(2, pseudocount=0).fit(["AA", "AA", "CC"], seed=1)
    assert result.predict(["GA", "CC"]).tolist() == [-1, 1]
    assert result.log_density(["GA"])[0] == -math.inf


def test_samples_follow_the_fit():
    result = SequenceMixture(2).fit(FIRST * 2 + SECOND, seed=1)
    again = SequenceMixture(pseudocount=0).fit_labels(*result.sample(20_000, seed=1))
    np.testing.assert_allclose(again.tables, result.tables, atol=0.025)
    np.testing.assert_allclose(again.weights, result.weights, atol=0.015)
    assert {*map(len, COINS.fit(TOSSES, seed=1).sample(3, length=7)[0])} == {7}


@pytest.mark.parametrize(
    ("settings", "texts", "options", "message"),
    [
        ({}, "ACGT", {}, "list of str"),
        ({}, [], {}, "no sequences"),
        ({}, ["NN", "--"], {}, "known letter"),
        ({}, ["AC", None], {}, "index 1 is None"),
        ({"n_components": 3}, ["AC", "GT"], {}, "cannot fill 3"),
        ({"n_components": 0}, FIRST, {}, "n_components"),
        ({"pseudocount": -1}, FIRST, {}, "pseudocount"),
        ({"alphabet": "aA"}, FIRST, {}, "repeats"),
        ({"n_components": 3, "weights": [1, 1]}, FIRST, {}, "3 by n_components but 2"),
        ({}, FIRST, {"tol": math.nan}, "tol"),
        ({}, FIRST, {"restarts": 0}, "restarts"),
        ({}, FIRST, {"start": np.ones((2, 3))}, r"\(K, 8, 4\)"),
        ({}, FIRST, {"start": [[1, 0, 0, 0]]}, "probability 0"),
    ],
)
def test_bad_input(settings, texts, options, message):
    with pytest.raises(InputError, match=message):
        SequenceMixture(**settings).fit(texts, **options)


@pytest.mark.parametrize("tables", ["positional", "shared"])
def test_surplus_families_are_dropped_without_a_pseudocount(tables):
    model = SequenceMixture(3, pseudocount=0, assignment="hard", tables=tables)
    result = model.fit(["AAAA"] * 6 + ["CCCC"] * 2, seed=1)
    assert result.labels.tolist() == [0] * 6 + [1] * 2
    assert result.log_likelihood == pytest.approx(6 * math.log(0.75) + 2 * math.log(0.25))


def test_counts_may_be_narrow_integers():
    for model in SequenceMixture(np.uint8(2)), SequenceMixture(max_components=np.int8(100)):
        result = model.fit(FIRST + SECOND, seed=1, restarts=np.int8(125))
        assert result.labels.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize("unknown", [None, np.nan, pd.NA, [1, 2]])
def test_a_missing_label_is_no_family(unknown):
    with pytest.raises(InputError, match="index 9"):
        SequenceMixture().fit_labels(FIRST + SECOND, [0] * 5 + [1] * 4 + [unknown])
