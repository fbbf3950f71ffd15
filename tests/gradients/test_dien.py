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
    GRU,
    blend,
    blend_backward,
    gates,
    gates_backward,
    next_event_loss,
    next_event_loss_backward,
    relevance,
    relevance_backward,
)
from recsys_scratch.nn.sequences import PackedSequence

ONE = np.ones((1, 1))


def check_gru(seed):
    rng, steps = np.random.default_rng(seed), PackedSequence([2, 0, 3])
    for attention in (None, rng.uniform(size=5)):
        check_layer(GRU(2, rng), rng.normal(size=(5, 2)), steps, attention, seed=seed).require()


@pytest.mark.exercise("dien.gates")
def test_gates(seed):
    (u, c), _ = gates(
        np.array([-2.0, -4, 0]).reshape(3, 1, 1), 2 * ONE, np.array([ONE, 2 * ONE, ONE])
    )
    assert_allclose([u, c], [0.5 * ONE, np.tanh(ONE)])
    check_operation(gates, gates_backward, seed=seed).require()


@pytest.mark.exercise("dien.gates_backward")
def test_gates_backward(seed):
    check_operation(gates, gates_backward, seed=seed).require()


@pytest.mark.exercise("dien.blend")
def test_blend(seed):
    assert_allclose(blend(4 * ONE, 8 * ONE, 0.25 * ONE)[0], [[5]])
    check_operation(blend, blend_backward, seed=seed).require()


@pytest.mark.exercise("dien.blend_backward")
def test_blend_backward(seed):
    check_operation(blend, blend_backward, seed=seed).require()


@pytest.mark.exercise("dien.gru")
def test_gru(seed):
    check_gru(seed)


@pytest.mark.exercise("dien.time_backward")
def test_through_time(seed):
    check_gru(seed)


@pytest.mark.exercise("dien.relevance")
def test_relevance(seed):
    h, q, W = np.array([[1.0, 2]]), 3 * ONE, np.array([[10.0], [100]])
    assert_allclose(relevance(h, q, W, steps=PackedSequence([1]))[0], [630])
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


@pytest.mark.exercise("dien.backward")
def test_backward(seed):
    check_wiring(DIEN, seed).require()


@pytest.mark.exercise("dien.debug")
def test_debugged(seed):
    check_operation(leaky_sum, leaky_sum_backward, seed=seed).require()
