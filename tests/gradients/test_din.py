"""The deep interest network.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_layer, check_operation, check_wiring
from recsys_scratch.homework.debugging.din_debug import padded_mean, padded_mean_backward
from recsys_scratch.models.din import (
    DIN,
    ActivationUnit,
    compare,
    compare_backward,
    dice,
    dice_backward,
)
from recsys_scratch.nn.parameter import PREDICT, Mode
from recsys_scratch.nn.sequences import PackedSequence


def check_unit(seed):
    rng, steps = np.random.default_rng(seed), PackedSequence([2, 0, 3])
    for softmax in (False, True):
        unit, e, q = (
            ActivationUnit(2, (3,), rng, "dice", softmax),
            *np.split(rng.normal(size=(8, 2)), [5]),
        )
        check_layer(unit, e, q, steps, Mode(rng), seed=seed).require()


@pytest.mark.exercise("din.dice")
def test_dice(seed):
    # Standardised, 1 and 3 are -1 and 1.
    assert_allclose(dice(np.array([[1.0], [3]]), np.zeros(1))[0], [[0.26894], [2.19318]], atol=1e-5)
    assert dice(np.zeros((0, 2)), np.zeros(2))[0].shape == (0, 2)
    check_operation(dice, dice_backward, seed=seed).require()


@pytest.mark.exercise("din.dice_backward")
def test_dice_backward(seed):
    check_operation(dice, dice_backward, seed=seed).require()


@pytest.mark.exercise("din.compare")
def test_compare(seed):
    e, q, W = np.array([[3.0]]), np.array([[2.0]]), np.array([1000.0, 100, 10, 1]).reshape(4, 1, 1)
    assert_allclose(compare(e, q, W, np.array([0.5]), rows=np.array([0]))[0], [[3216.5]])
    check_operation(compare, compare_backward, seed=seed).require()


@pytest.mark.exercise("din.compare_backward")
def test_compare_backward(seed):
    check_operation(compare, compare_backward, seed=seed).require()


@pytest.mark.exercise("din.unit")
def test_unit(seed):
    unit = ActivationUnit(1, (2,), np.random.default_rng(seed), "relu", softmax=False).astype(float)
    unit.output.W.value[...], unit.output.bias.value[...] = 0, 1  # every weight is 1
    assert_allclose(
        unit.forward(np.array([[2.0], [5]]), np.ones((1, 1)), PackedSequence([2]), PREDICT)[0], [[7]]
    )
    check_unit(seed)


@pytest.mark.exercise("din.unit_backward")
def test_unit_backward(seed):
    check_unit(seed)


@pytest.mark.exercise("din.forward")
def test_forward(seed):
    check_wiring(DIN, seed).require()


@pytest.mark.exercise("din.backward")
def test_backward(seed):
    check_wiring(DIN, seed).require()


@pytest.mark.exercise("din.debug")
def test_debugged(seed):
    check_operation(padded_mean, padded_mean_backward, seed=seed).require()
