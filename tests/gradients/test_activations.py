"""The activations.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.activations import (
    relu,
    relu_backward,
    sigmoid,
    sigmoid_backward,
    tanh,
    tanh_backward,
)


@pytest.mark.exercise("activations.relu")
def test_relu(seed):
    assert_allclose(relu(np.array([-2.0, 0.0, 3.0]))[0], [0, 0, 3])
    check_operation(relu, relu_backward, seed=seed).require()


@pytest.mark.exercise("activations.relu_backward")
def test_relu_backward(seed):
    check_operation(relu, relu_backward, seed=seed).require()


@pytest.mark.exercise("activations.sigmoid")
def test_sigmoid(seed):
    with np.errstate(over="raise"):
        y, _ = sigmoid(np.array([-1000, 0, np.log(3), 1000]))
    assert_allclose(y, [0, 0.5, 0.75, 1], atol=1e-12)
    check_operation(sigmoid, sigmoid_backward, seed=seed).require()


@pytest.mark.exercise("activations.sigmoid_backward")
def test_sigmoid_backward(seed):
    check_operation(sigmoid, sigmoid_backward, seed=seed).require()


@pytest.mark.exercise("activations.tanh")
def test_tanh(seed):
    assert_allclose(tanh(np.array([0, np.log(2)]))[0], [0, 0.6], atol=1e-12)
    check_operation(tanh, tanh_backward, seed=seed).require()


@pytest.mark.exercise("activations.tanh_backward")
def test_tanh_backward(seed):
    check_operation(tanh, tanh_backward, seed=seed).require()
