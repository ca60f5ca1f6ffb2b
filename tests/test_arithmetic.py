"""The portable arithmetic against NumPy's in float64."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bossa_core.arithmetic.eigen import eigh
from bossa_core.arithmetic.elementary import exponentials, logarithms, powers
from bossa_core.arithmetic.products import matmul, squared_norms


@example(800, 300, 70, True)
@given(st.integers(0, 20), st.integers(0, 300), st.integers(0, 140), st.booleans())
def test_a_product_is_right_and_each_value_ignores_the_other_rows(height, depth, width, transposed):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((height, depth), np.float32), rng.standard_normal((depth, width), np.float32)
    found = matmul(a, np.asfortranarray(b) if transposed else b)
    np.testing.assert_allclose(found, a.astype(float) @ b, atol=1e-4)
    np.testing.assert_array_equal(matmul(a[1:], b[:, 1:].copy()), found[1:, 1:])
    np.testing.assert_allclose(squared_norms(a), (a.astype(float) ** 2).sum(axis=1), rtol=1e-5)


def test_a_product_rounds_each_step_once():
    # The exact sum lies just under a tie of float32, and float64 would round it up to that tie.
    addend, left, right = 1 + 2.0**-23, 1 + 2.0**-20, (1 - 2.0**-20) * 2.0**-24
    assert Fraction(addend) + Fraction(left) * Fraction(right) < addend + 2.0**-24 == addend + left * right
    assert matmul(np.float32([[1, left]]), np.float32([[addend], [right]])) == addend


def test_matrices_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(2, 3\)"):
        matmul(np.ones((2, 3)), np.ones((2, 3)))


def test_exp_log_and_powers():
    x = np.linspace(-87, 88, 100_001, dtype=np.float32)
    np.testing.assert_array_max_ulp(exponentials(x), np.exp(x.astype(float)).astype(np.float32), 2)
    assert exponentials(np.array([-np.inf, -1e9, -88, 0])).tolist() == [0, 0, 0, 1]
    positive = np.concatenate([np.geomspace(1e-300, 1e300, 10_001), np.linspace(0.5, 2, 10_001)])
    np.testing.assert_allclose(logarithms(positive), np.log(positive), rtol=1e-15)
    for power in (0.1, 0.5, 0.9):
        np.testing.assert_allclose(powers(np.abs(x), power), np.abs(x.astype(float)) ** power, rtol=1e-6)
        assert powers(np.zeros(1), power) == 0


@given(st.integers(1, 70), st.integers(0, 80), st.sampled_from([1e-30, 1, -1, 1e30]), st.booleans())
def test_eigenvectors_of_any_rank_and_scale(side, rank, scale, sparse):
    rng = np.random.default_rng(side)
    rows = rng.normal(size=(rank, side))
    rows = (rows > 1.5).astype(float) if sparse else rows
    values, vectors = eigh(scale * (matrix := rows.T @ rows))
    np.testing.assert_allclose(values / abs(scale), np.linalg.eigvalsh(np.sign(scale) * matrix), atol=1e-11)
    np.testing.assert_allclose(vectors * values / scale @ vectors.T, matrix, atol=1e-11)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(side), atol=1e-13)
