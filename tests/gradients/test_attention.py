"""The softmax and the weighted sum.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.attention import (
    softmax,
    softmax_backward,
    weighted_sum,
    weighted_sum_backward,
)


@pytest.mark.exercise("attention.softmax")
def test_softmax(seed):
    assert_allclose(softmax(np.log([[1.0, 2.0, 5.0]]))[0], [[1 / 8, 2 / 8, 5 / 8]])
    check_operation(softmax, softmax_backward, seed=seed).require()


@pytest.mark.exercise("attention.softmax_backward")
def test_softmax_backward(seed):
    check_operation(softmax, softmax_backward, seed=seed).require()


@pytest.mark.exercise("attention.weighted_sum")
def test_weighted_sum(seed):
    q = np.array([[[4.0, 8.0], [0.0, 4.0]]])
    assert_allclose(weighted_sum(np.array([[0.25, 0.75]]), q)[0], [[1, 5]])
    check_operation(weighted_sum, weighted_sum_backward, seed=seed).require()


@pytest.mark.exercise("attention.weighted_sum_backward")
def test_weighted_sum_backward(seed):
    check_operation(weighted_sum, weighted_sum_backward, seed=seed).require()
