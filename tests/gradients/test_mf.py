"""Matrix factorisation.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.mf_debug import margin, margin_backward
from recsys_scratch.models.mf import MF, dot, dot_backward
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("mf.dot")
def test_dot(seed):
    assert_allclose(dot(np.array([[1.0, 2.0]]), np.array([[3.0, 4.0]]))[0], [11])
    check_operation(dot, dot_backward, seed=seed).require()


@pytest.mark.exercise("mf.dot_backward")
def test_dot_backward(seed):
    check_operation(dot, dot_backward, seed=seed).require()


@pytest.mark.exercise("mf.forward")
def test_forward(seed):
    model = MF(Layout((1, 1)), np.random.default_rng(seed), embedding_dim=2).astype(float)
    model.linear.weights.table.value[1:] = [[100], [200]]
    model.factors.table.value[1:] = [[1, 2], [3, 4]]
    assert_allclose(model.forward(Batch(ids=[[1, 2]]))[0], [311])
    check_wiring(MF, seed).require()


@pytest.mark.exercise("mf.backward")
def test_backward(seed):
    check_wiring(MF, seed).require()


@pytest.mark.exercise("mf.debug")
def test_debugged(seed):
    check_operation(margin, margin_backward, seed=seed).require()
