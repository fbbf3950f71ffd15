"""The losses.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.losses import (
    bpr_loss,
    bpr_loss_backward,
    log_loss,
    log_loss_backward,
    sampled_softmax,
    sampled_softmax_backward,
    squared_error,
    squared_error_backward,
)


@pytest.mark.exercise("losses.log_loss")
def test_log_loss(seed):
    assert_allclose(log_loss(np.zeros(2), y=np.array([0.0, 1.0]))[0], np.log(2))
    assert_allclose(log_loss(np.array([1000.0, -1000.0]), y=np.array([0.0, 1.0]))[0], 1000)
    check_operation(log_loss, log_loss_backward, seed=seed).require()


@pytest.mark.exercise("losses.log_loss_backward")
def test_log_loss_backward(seed):
    check_operation(log_loss, log_loss_backward, seed=seed).require()


@pytest.mark.exercise("losses.squared_error")
def test_squared_error(seed):
    assert_allclose(squared_error(np.array([1.0, 4.0]), y=np.array([2.0, 1.0]))[0], 2.5)
    check_operation(squared_error, squared_error_backward, seed=seed).require()


@pytest.mark.exercise("losses.squared_error_backward")
def test_squared_error_backward(seed):
    check_operation(squared_error, squared_error_backward, seed=seed).require()


@pytest.mark.exercise("losses.bpr_loss")
def test_bpr_loss(seed):
    assert_allclose(bpr_loss(np.array([5.0]), np.array([5.0]))[0], np.log(2))
    assert_allclose(bpr_loss(np.array([0.0]), np.array([1000.0]))[0], 1000)
    check_operation(bpr_loss, bpr_loss_backward, seed=seed).require()


@pytest.mark.exercise("losses.bpr_loss_backward")
def test_bpr_loss_backward(seed):
    check_operation(bpr_loss, bpr_loss_backward, seed=seed).require()


@pytest.mark.exercise("losses.sampled_softmax")
def test_sampled_softmax(seed):
    # Each of two negatives stands for four items, so the positive is one among nine.
    loss, _ = sampled_softmax(np.zeros(3), np.zeros((3, 2)), log_q=np.log([0.25, 0.25]))
    assert_allclose(loss, np.log(9))
    assert_allclose(sampled_softmax(np.zeros(1), np.array([[1000.0]]), log_q=np.zeros(1))[0], 1000)
    check_operation(sampled_softmax, sampled_softmax_backward, seed=seed).require()


@pytest.mark.exercise("losses.sampled_softmax_backward")
def test_sampled_softmax_backward(seed):
    check_operation(sampled_softmax, sampled_softmax_backward, seed=seed).require()
