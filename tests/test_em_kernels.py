"""The compiled EM steps against their reference, at the sizes where their loops change course."""

import numpy as np
import pytest

from dpmix._kernels.letters import Letters
from dpmix.reference.letters import Letters as ReferenceLetters


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize(
    ("n", "length", "n_symbols", "n_families"),
    [(1, 1, 1, 1), (33, 7, 256, 9), (17_000, 23, 4, 3), (9000, 25, 20, 17), (3000, 301, 2, 8)],
)
def test_packed_letters_give_the_plain_answer(n, length, n_symbols, n_families, hard):
    rng = np.random.default_rng(n)
    codes = rng.integers(n_symbols, size=(n, length), dtype=np.uint8)
    codes.flags.writeable = False
    log_tables = np.log(rng.dirichlet(np.ones(n_symbols), (n_families, length)))
    log_weights = np.log(rng.dirichlet(np.ones(n_families)))
    packed, plain = Letters(codes, n_symbols), ReferenceLetters(codes, n_symbols)
    found, expected = (each.expect(log_tables, log_weights, hard) for each in (packed, plain))
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(packed.log_densities(log_tables), plain.log_densities(log_tables))


def test_letters_refuse_what_does_not_fit():
    codes = np.zeros((4, 6), dtype=np.uint8)
    for bad, n_symbols in [
        (codes + 4, 4),
        (np.ma.masked_greater(codes + np.eye(4, 6, dtype=np.uint8) * 200, 3), 4),
        (codes[:0], 4),
        (codes, 300),
        (codes, -1),
        (codes[:, ::2], 4),
        (codes.astype(int), 4),
        (codes[0], 4),
    ]:
        with pytest.raises(ValueError):
            Letters(bad, n_symbols)
    for shape, n_weights in [((2, 5, 4), 2), ((2, 6, 3), 2), ((2, 6, 4), 1), ((0, 6, 4), 0)]:
        with pytest.raises(ValueError, match="do not fit"):
            Letters(codes, 4).expect(np.zeros(shape), np.zeros(n_weights), False)
