"""Implicit ALS.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. A closed form is right if the gradient vanishes there.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.models.als import best_vectors, gram


@pytest.mark.exercise("als.gram")
def test_gram(seed):
    Q = np.random.default_rng(seed).normal(size=(6, 3))
    assert_allclose(gram(Q, 0.5), sum(np.outer(q, q) for q in Q) + np.diag([0.5] * 3))


@pytest.mark.exercise("als.best_vectors")
def test_best_vectors(seed):
    rng, alpha, ridge = np.random.default_rng(seed), 4.0, 0.5
    Q = rng.normal(size=(9, 3))
    for n_items in (2, 5):  # fewer than K, and more
        liked = np.array([rng.permutation(9)[:n_items] for _ in range(4)])
        X = np.zeros((4, 9))
        np.put_along_axis(X, liked, 1, axis=1)
        P = best_vectors(gram(Q, ridge), Q[liked], alpha)
        dP = 2 * ((1 + alpha * X) * (P @ Q.T - X)) @ Q + 2 * ridge * P
        assert_allclose(dP, 0, atol=1e-9, err_msg="The loss's gradient should be zero at P.")
