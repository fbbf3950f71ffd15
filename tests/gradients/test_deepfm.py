"""DeepFM.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.deepfm_debug import two_branches, two_branches_backward
from recsys_scratch.models.deepfm import DeepFM
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("deepfm.forward")
def test_forward(seed):
    rng = np.random.default_rng(seed)
    model = DeepFM(Layout((1, 1)), rng, embedding_dim=2, hidden=(1,)).astype(float)
    model.factors.table.value[1:] = [[1, 2], [3, 4]]
    model.mlp.layers[0].linear.W.value[:] = 1
    model.output.W.value[:] = 100
    assert_allclose(model.forward(Batch(ids=[[1, 2]]))[0], [11 + 1000])  # the pair, the network
    check_wiring(DeepFM, seed).require()


@pytest.mark.exercise("deepfm.backward")
def test_backward(seed):
    check_wiring(DeepFM, seed).require()


@pytest.mark.exercise("deepfm.debug")
def test_debugged(seed):
    check_operation(two_branches, two_branches_backward, seed=seed).require()
