"""The dense layer.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.linear import linear, linear_backward


@pytest.mark.exercise("linear.linear")
def test_linear(seed):
    x, W, b = np.array([[1.0, 2.0]]), np.array([[1.0, 0.0, -1.0], [2.0, 3.0, 1.0]]), np.ones(3)
    assert_allclose(linear(x, W, b)[0], [[6, 7, 2]])
    check_operation(linear, linear_backward, seed=seed).require()


@pytest.mark.exercise("linear.linear_backward")
def test_linear_backward(seed):
    check_operation(linear, linear_backward, seed=seed).require()
