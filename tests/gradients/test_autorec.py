"""AutoRec.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.autorec_debug import masked_error, masked_error_backward
from recsys_scratch.models.autorec import AutoRec, decode, decode_backward, encode, encode_backward
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("autorec.encode")
def test_encode(seed):
    a, _ = encode(np.array([[1.0], [100], [2]]), np.array([0.5]), r=np.array([[5.0, 0, 3]]))
    assert_allclose(a, [[11.5]])
    check_operation(encode, encode_backward, seed=seed).require()


@pytest.mark.exercise("autorec.encode_backward")
def test_encode_backward(seed):
    check_operation(encode, encode_backward, seed=seed).require()


@pytest.mark.exercise("autorec.decode")
def test_decode(seed):
    h, W, b = np.array([[2.0]]), np.array([[1.0], [100], [3]]), np.array([[2.0], [0], [-3]])
    assert_allclose(decode(h, W, b, rows=np.array([0, 0]), columns=np.array([0, 2]))[0], [4, 3])
    check_operation(decode, decode_backward, seed=seed).require()


@pytest.mark.exercise("autorec.decode_backward")
def test_decode_backward(seed):
    check_operation(decode, decode_backward, seed=seed).require()


@pytest.mark.exercise("autorec.forward")
def test_forward(seed):
    rng = np.random.default_rng(seed)
    model = AutoRec(Layout((2, 1)), rng, hidden=1, activation="identity", shift=0).astype(float)
    model.ratings.fill(np.array([0]), np.array([0]), np.array([4.0]))  # the first user gave a 4
    model.V.value[...], model.W.value[...] = [[2], [100]], [[3], [5]]
    assert_allclose(model.forward(Batch(ids=[[2, 3], [1, 3]]))[0], [40, 24])
    check_wiring(AutoRec, seed).require()


@pytest.mark.exercise("autorec.backward")
def test_backward(seed):
    check_wiring(AutoRec, seed).require()


@pytest.mark.exercise("autorec.debug")
def test_debugged(seed):
    check_operation(masked_error, masked_error_backward, seed=seed).require()
