"""DRN's Q-network and its rules.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.drn_debug import best_is_zero, best_is_zero_backward
from recsys_scratch.models.drn import (
    DRN,
    activeness_on_return,
    double_q_target,
    dueling_q,
    dueling_q_backward,
)


@pytest.mark.exercise("drn.dueling_q")
def test_dueling_q(seed):
    assert_allclose(
        dueling_q(np.array([[1.0], [7]]), np.array([[1.0, 3], [9, 9]]))[0], [[0, 2], [7, 7]]
    )
    check_operation(dueling_q, dueling_q_backward, seed=seed).require()


@pytest.mark.exercise("drn.dueling_q_backward")
def test_dueling_q_backward(seed):
    check_operation(dueling_q, dueling_q_backward, seed=seed).require()


@pytest.mark.exercise("drn.double_q_target")
def test_double_q_target(seed):
    rewards, online, target = np.array([[1.0, 0]]), np.array([[3.0, 5, 4]]), np.array([[9.0, 2, 7]])
    assert_allclose(double_q_target(rewards, 0.5, online, target), [[2, 1]])
    reward, q = np.random.default_rng(seed).normal(size=(2, 5, 3))
    assert_allclose(double_q_target(reward, 0.4, q, q), reward + 0.4 * q.max(axis=1, keepdims=True))
    assert_allclose(double_q_target(reward, 0, q, -q), reward)


@pytest.mark.exercise("drn.activeness_on_return")
def test_activeness_on_return(seed):
    # A daily visitor stays near 0.5, and nobody passes 1.
    assert_allclose(
        activeness_on_return(np.array([0.5, 0.9]), np.array([86_400, 60])), [0.4973, 1], atol=1e-4
    )
    before, away = np.random.default_rng(seed).uniform(0.1, 0.6, (2, 5))
    assert (
        activeness_on_return(before, 1e5 * away) > activeness_on_return(before, 2e5 * away)
    ).all()


@pytest.mark.exercise("drn.forward")
def test_forward(seed):
    check_wiring(DRN, seed).require()


@pytest.mark.exercise("drn.backward")
def test_backward(seed):
    check_wiring(DRN, seed).require()


@pytest.mark.exercise("drn.debug")
def test_debugged(seed):
    check_operation(best_is_zero, best_is_zero_backward, seed=seed).require()
