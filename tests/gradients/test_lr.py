"""Logistic regression.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.lr_debug import sparse_logit, sparse_logit_backward
from recsys_scratch.models.lr import LR, first_order, first_order_backward
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("lr.first_order")
def test_first_order(seed):
    assert_allclose(first_order(np.array([[[1.0], [2.0]]]), np.array([0.5]))[0], [3.5])
    check_operation(first_order, first_order_backward, seed=seed).require()


@pytest.mark.exercise("lr.first_order_backward")
def test_first_order_backward(seed):
    check_operation(first_order, first_order_backward, seed=seed).require()


@pytest.mark.exercise("lr.forward")
def test_forward(seed):
    model = LR(Layout((1, 1)), np.random.default_rng(seed)).astype(float)
    model.bias.value[:] = 1
    model.weights.table.value[1:] = [[10], [100]]
    z, _ = model.forward(Batch(ids=[[1, 2]], x=np.array([[2.0, 3.0]])))
    assert_allclose(z, [321])
    check_wiring(LR, seed).require()


@pytest.mark.exercise("lr.backward")
def test_backward(seed):
    check_wiring(LR, seed).require()


@pytest.mark.exercise("lr.debug")
def test_debugged(seed):
    check_operation(sparse_logit, sparse_logit_backward, seed=seed).require()
