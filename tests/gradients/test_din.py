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
    pair_linear,
    pair_linear_backward,
)
from recsys_scratch.nn.dice import Dice
from recsys_scratch.nn.parameter import PREDICT, Mode
from recsys_scratch.nn.sequences import PackedSequence


def check_unit(seed):
    rng, packed = np.random.default_rng(seed), PackedSequence([2, 0, 3])
    e, q = np.split(rng.normal(size=(8, 2)), [5])
    check_layer(ActivationUnit(2, (3,), rng, Dice), e, q, packed, Mode(rng), seed=seed).require()


@pytest.mark.exercise("din.pair_linear")
def test_pair_linear(seed):
    e, q, W = np.array([[3.0]]), np.array([[2.0]]), np.array([1000.0, 100, 10, 1]).reshape(4, 1, 1)
    assert_allclose(
        pair_linear(e, q, W, np.array([0.5]), packed=PackedSequence([1]))[0], [[3216.5]]
    )
    check_operation(pair_linear, pair_linear_backward, seed=seed).require()


@pytest.mark.exercise("din.pair_linear_backward")
def test_pair_linear_backward(seed):
    check_operation(pair_linear, pair_linear_backward, seed=seed).require()


@pytest.mark.exercise("din.unit")
def test_unit(seed):
    unit = ActivationUnit(1, (1,), np.random.default_rng(seed), "relu").astype(float)
    unit.W.value[:, 0, 0] = [0, 0, 1, 0]  # the one hidden unit is relu(e - q)
    unit.head.output.W.value[...], unit.head.output.bias.value[...] = 10, 1
    a, _ = unit.forward(np.array([[2.0], [5]]), np.array([[3.0]]), PackedSequence([2]), PREDICT)
    assert_allclose(a, [1, 21])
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
