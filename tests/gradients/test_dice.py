"""Dice.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.dice import dice, dice_backward


@pytest.mark.exercise("dice.dice")
def test_dice(seed):
    # Standardised, 1 and 3 are -1 and 1.
    assert_allclose(dice(np.array([[1.0], [3]]), np.zeros(1))[0], [[0.26894], [2.19318]], atol=1e-5)
    check_operation(dice, dice_backward, seed=seed).require()


@pytest.mark.exercise("dice.dice_backward")
def test_dice_backward(seed):
    check_operation(dice, dice_backward, seed=seed).require()
