"""The GRU, and the loop over time.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_layer, check_operation
from recsys_scratch.models.dien import AUGRUCell
from recsys_scratch.nn.recurrent import RNN, GRUCell, blend, blend_backward, gates, gates_backward
from recsys_scratch.nn.sequences import PackedSequence

ONE = np.ones((1, 1))


def check_rnn(seed):
    rng, packed = np.random.default_rng(seed), PackedSequence([2, 0, 3])
    e, attention = rng.normal(size=(5, 2)), rng.uniform(size=5)
    check_layer(RNN(GRUCell(2, rng)), packed, e, seed=seed).require()
    check_layer(RNN(AUGRUCell(2, rng)), packed, e, attention, seed=seed).require()


@pytest.mark.exercise("recurrent.gates")
def test_gates(seed):
    W, U, b = (
        np.array([ONE, ONE, ONE]),
        np.array([ONE, 2 * ONE, ONE]),
        np.array([[-3.0], [-5], [-1]]),
    )
    (u, c), _ = gates(ONE, 2 * ONE, W, U, b)  # both gates are σ(0)
    assert_allclose([u, c], [0.5 * ONE, np.tanh(ONE)])
    check_operation(gates, gates_backward, seed=seed).require()


@pytest.mark.exercise("recurrent.gates_backward")
def test_gates_backward(seed):
    check_operation(gates, gates_backward, seed=seed).require()


@pytest.mark.exercise("recurrent.blend")
def test_blend(seed):
    assert_allclose(blend(4 * ONE, 8 * ONE, 0.25 * ONE)[0], [[5]])
    check_operation(blend, blend_backward, seed=seed).require()


@pytest.mark.exercise("recurrent.blend_backward")
def test_blend_backward(seed):
    check_operation(blend, blend_backward, seed=seed).require()


@pytest.mark.exercise("recurrent.forward")
def test_forward(seed):
    check_rnn(seed)


@pytest.mark.exercise("recurrent.backward")
def test_through_time(seed):
    check_rnn(seed)
