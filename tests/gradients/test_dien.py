"""The deep interest evolution network.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_layer, check_operation, check_wiring
from recsys_scratch.homework.debugging.dien_debug import leaky_sum, leaky_sum_backward
from recsys_scratch.models.dien import (
    DIEN,
    AUGRUCell,
    next_event_loss,
    next_event_loss_backward,
    relevance,
    relevance_backward,
)
from recsys_scratch.nn.sequences import PackedSequence

ONE = np.ones((1, 1))


@pytest.mark.exercise("dien.augru_backward")
def test_augru_backward(seed):
    rng = np.random.default_rng(seed)
    (h, e), a = rng.normal(size=(2, 5, 3)), rng.uniform(size=5)
    check_layer(AUGRUCell(3, rng), h, e, a, seed=seed).require()


@pytest.mark.exercise("dien.relevance")
def test_relevance(seed):
    h, q, A = np.array([[1.0, 2]]), 3 * ONE, np.array([[10.0], [100]])
    assert_allclose(relevance(h, q, A, packed=PackedSequence([1]))[0], [630])
    check_operation(relevance, relevance_backward, seed=seed).require()


@pytest.mark.exercise("dien.relevance_backward")
def test_relevance_backward(seed):
    check_operation(relevance, relevance_backward, seed=seed).require()


@pytest.mark.exercise("dien.next_event_loss")
def test_next_event_loss(seed):
    assert_allclose(next_event_loss(ONE, 0 * ONE, 1000 * ONE)[0], np.log(2) + 1000)
    check_operation(next_event_loss, next_event_loss_backward, seed=seed).require()


@pytest.mark.exercise("dien.next_event_loss_backward")
def test_next_event_loss_backward(seed):
    check_operation(next_event_loss, next_event_loss_backward, seed=seed).require()


@pytest.mark.exercise("dien.forward")
def test_forward(seed):
    check_wiring(DIEN, seed).require()


@pytest.mark.exercise("dien.backward")
def test_backward(seed):
    check_wiring(DIEN, seed).require()


@pytest.mark.exercise("dien.debug")
def test_debugged(seed):
    check_operation(leaky_sum, leaky_sum_backward, seed=seed).require()
