"""The multi-layer perceptron.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_layer
from recsys_scratch.nn.mlp import MLP
from recsys_scratch.nn.parameter import PREDICT, Mode


def check_mlp(seed):
    rng = np.random.default_rng(seed)
    mlp = MLP(3, [5, 2, 4], rng, activation="tanh", dropout=0.2)
    check_layer(mlp, rng.normal(size=(6, 3)), Mode(rng), seed=seed).require()


@pytest.mark.exercise("mlp.forward")
def test_forward(seed):
    mlp = MLP(1, [1, 1], np.random.default_rng(seed)).astype(float)
    for layer, (W, b) in zip(mlp.layers, [(2, 1), (3, -4)], strict=True):
        layer.linear.load_state_dict({"W": [[W]], "b": [b]})
    assert_allclose(mlp.forward(np.array([[1.0], [-1.0]]), PREDICT)[0], [[5], [0]])
    check_mlp(seed)


@pytest.mark.exercise("mlp.backward")
def test_backward(seed):
    check_mlp(seed)
