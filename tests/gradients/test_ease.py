"""EASE.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. A closed form is right if the gradient vanishes there.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.models.ease import item_weights


@pytest.mark.exercise("ease.item_weights")
def test_item_weights(seed):
    X, ridge = 1.0 * (np.random.default_rng(seed).random((20, 6)) < 0.4), 2.0
    B = item_weights(X.T @ X, ridge)
    assert_allclose(np.diag(B), 0, atol=1e-12, err_msg="No item may predict itself.")
    dB = 2 * X.T @ (X @ B - X) + 2 * ridge * B
    off_diagonal = dB[~np.eye(6, dtype=bool)]
    assert_allclose(off_diagonal, 0, atol=1e-9, err_msg="The gradient should be zero there.")
