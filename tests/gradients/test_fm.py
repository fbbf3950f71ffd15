"""The factorisation machine.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.fm_debug import free_pairs, free_pairs_backward
from recsys_scratch.models.fm import FM, second_order, second_order_backward
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("fm.second_order")
def test_second_order(seed):
    e = np.array([[[1.0, 2.0], [3.0, 4.0], [0.0, 1.0]]])
    assert_allclose(second_order(e)[0], [11 + 2 + 4])  # the three pairs
    check_operation(second_order, second_order_backward, seed=seed).require()


@pytest.mark.exercise("fm.second_order_backward")
def test_second_order_backward(seed):
    check_operation(second_order, second_order_backward, seed=seed).require()


@pytest.mark.exercise("fm.forward")
def test_forward(seed):
    model = FM(Layout((1, 1)), np.random.default_rng(seed), embedding_dim=2).astype(float)
    model.factors.table.value[1:] = [[1, 2], [3, 4]]
    z, _ = model.forward(Batch(ids=[[1, 2]], x=np.array([[2.0, 3.0]])))
    assert_allclose(z, [66])  # 2 * 3 * 11
    check_wiring(FM, seed).require()


@pytest.mark.exercise("fm.backward")
def test_backward(seed):
    check_wiring(FM, seed).require()


@pytest.mark.exercise("fm.debug")
def test_debugged(seed):
    check_operation(free_pairs, free_pairs_backward, seed=seed).require()
