"""Pooling slots into fields.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.pooling import pool, pool_backward


@pytest.mark.exercise("pooling.pool")
def test_pool(seed):
    y, _ = pool(np.array([[[1.0], [2.0], [4.0]]]), field_of_slot=np.array([0, 1, 1]))
    assert_allclose(y, [[[1], [6]]])
    check_operation(pool, pool_backward, seed=seed).require()


@pytest.mark.exercise("pooling.pool_backward")
def test_pool_backward(seed):
    check_operation(pool, pool_backward, seed=seed).require()
