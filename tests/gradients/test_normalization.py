"""Batch normalisation.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.normalization import batch_norm, batch_norm_backward


@pytest.mark.exercise("normalization.batch_norm")
def test_batch_norm(seed):
    y, _ = batch_norm(np.array([[1.0], [5.0]]), np.array([3.0]), np.array([10.0]))
    assert_allclose(y, [[7], [13]], rtol=1e-5)
    check_operation(batch_norm, batch_norm_backward, seed=seed).require()


@pytest.mark.exercise("normalization.batch_norm_backward")
def test_batch_norm_backward(seed):
    check_operation(batch_norm, batch_norm_backward, seed=seed).require()
