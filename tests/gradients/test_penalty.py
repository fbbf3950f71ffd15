"""The L2 penalty.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.penalty import l2_penalty, l2_penalty_backward


@pytest.mark.exercise("penalty.l2_penalty")
def test_l2_penalty(seed):
    assert_allclose(l2_penalty(np.array([[3.0, 4.0]]), strength=0.2)[0], 2.5)
    check_operation(l2_penalty, l2_penalty_backward, seed=seed).require()


@pytest.mark.exercise("penalty.l2_penalty_backward")
def test_l2_penalty_backward(seed):
    check_operation(l2_penalty, l2_penalty_backward, seed=seed).require()
