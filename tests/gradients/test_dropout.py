"""Dropout.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.dropout import dropout, dropout_backward


@pytest.mark.exercise("dropout.dropout")
def test_dropout(seed):
    y, _ = dropout(np.array([[3.0, 5.0]]), keep=np.array([[True, False]]), rate=0.25)
    assert_allclose(y, [[4, 0]])
    check_operation(dropout, dropout_backward, seed=seed).require()


@pytest.mark.exercise("dropout.dropout_backward")
def test_dropout_backward(seed):
    check_operation(dropout, dropout_backward, seed=seed).require()
