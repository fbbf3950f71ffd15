"""Sums over packed histories.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.segments import weighted_segment_sum, weighted_segment_sum_backward
from recsys_scratch.nn.sequences import PackedSequence


@pytest.mark.exercise("segments.weighted_segment_sum")
def test_weighted_segment_sum(seed):
    packed = PackedSequence([2, 1, 0])  # the events are those of rows 0, 1 and 0
    v, _ = weighted_segment_sum(
        np.array([1.0, 2, 3]), np.array([[1.0], [10], [100]]), packed=packed
    )
    assert_allclose(v, [[301], [20], [0]])
    check_operation(weighted_segment_sum, weighted_segment_sum_backward, seed=seed).require()


@pytest.mark.exercise("segments.weighted_segment_sum_backward")
def test_weighted_segment_sum_backward(seed):
    check_operation(weighted_segment_sum, weighted_segment_sum_backward, seed=seed).require()
