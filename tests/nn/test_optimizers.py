import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.nn.optimizers import BLOCK, FTRL, OPTIMIZERS, SGD, AdaGrad, Adam
from recsys_scratch.nn.parameter import Parameter
from recsys_scratch.nn.rows import RowGrad

GRADIENTS = np.random.default_rng(0).normal(size=(12, 5, 2))
START = np.random.default_rng(1).normal(size=(5, 2))


def trained(optimizer_type, gradients, start=START, **settings):
    w = Parameter(start)
    w.value = start.copy()
    optimizer = optimizer_type([w], **settings)
    for gradient in gradients:
        w.add_grad(gradient)
        optimizer.step()
        assert w.grad is None
    return w.value, optimizer.states[w]


@pytest.mark.parametrize("optimizer", OPTIMIZERS.values())
def test_sparse_rows_follow_the_dense_rule_and_other_rows_wait(optimizer):
    rows = np.array([1, 3])
    sparse, state = trained(optimizer, [RowGrad(rows, g[rows]) for g in GRADIENTS])
    dense, _ = trained(optimizer, GRADIENTS)
    assert_allclose(sparse[rows], dense[rows])
    assert_array_equal(sparse[::2], START[::2])
    for array, fresh in zip(state, trained(optimizer, [])[1], strict=True):
        assert_array_equal(array[::2], fresh[::2])


@pytest.mark.parametrize("n_blocks", [0, 0.5, 1, 1.1, 3.5])
@pytest.mark.parametrize("width", [1, 16, 500, 2 * BLOCK])
def test_a_step_in_blocks_updates_every_row_once(n_blocks, width):
    rows = 2 * np.arange(math.ceil(n_blocks * (1 + BLOCK // width)))
    grad = RowGrad(rows, np.broadcast_to(1.0 + rows[:, None], (len(rows), width)))
    start = np.zeros((2 * len(rows) + 1, width))
    assert_array_equal(trained(SGD, [grad], start, learning_rate=1)[0], -grad.dense(len(start)))


def test_adam_is_the_textbook_rule():
    w, m, v = START, 0, 0
    for t, g in enumerate(GRADIENTS, 1):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        w = w - 0.01 * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    assert_allclose(trained(Adam, GRADIENTS, learning_rate=0.01)[0], w, rtol=1e-12)


def test_ftrl_is_the_papers_algorithm():
    alpha, beta, l1, l2 = 0.3, 1.0, 0.8, 0.5
    z = n = w = 0.0
    for g in GRADIENTS[:, 0, 0]:
        z += g - (math.sqrt(n + g * g) - math.sqrt(n)) / alpha * w
        n += g * g
        w = 0 if abs(z) <= l1 else -(z - math.copysign(l1, z)) / ((beta + n**0.5) / alpha + l2)
    settings = {"learning_rate": alpha, "ftrl_l1": l1, "ftrl_l2": l2}
    assert w != 0
    assert trained(FTRL, GRADIENTS, 0 * START, **settings)[0][0, 0] == pytest.approx(w)


def test_ftrl_without_penalties_is_adagrad_from_any_start():
    ftrl, _ = trained(FTRL, GRADIENTS, learning_rate=0.1, ftrl_beta=AdaGrad.epsilon)
    assert_allclose(ftrl, trained(AdaGrad, GRADIENTS, learning_rate=0.1)[0])


def test_ftrl_with_a_large_l1_gives_exact_zeros():
    assert not trained(FTRL, GRADIENTS, 0 * START, ftrl_l1=100)[0].any()


def test_ftrl_turns_a_mean_gradient_back_into_a_sum():
    assert_allclose(trained(FTRL, GRADIENTS / 8, batch_size=8)[0], trained(FTRL, GRADIENTS)[0])


def test_scaling_ftrls_rate_moves_no_weight():
    parameter = Parameter(np.zeros(3))
    optimizer = FTRL([parameter], ftrl_l1=1.0, ftrl_l2=0.5)
    parameter.add_grad(np.array([3, -0.5, -2], np.float32))
    optimizer.step()
    before = parameter.value.copy()
    optimizer.scale_rate(0.1)
    parameter.add_grad(np.zeros(3, np.float32))
    optimizer.step()
    assert np.count_nonzero(before) == 2
    np.testing.assert_allclose(parameter.value, before, rtol=1e-6)
