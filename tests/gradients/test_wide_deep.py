"""Wide & Deep.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.gradcheck import check_operation, check_wiring
from recsys_scratch.homework.debugging.wide_deep_debug import ensemble, ensemble_backward
from recsys_scratch.models.wide_deep import WideDeep, cross_product
from recsys_scratch.nn.batch import Batch, Layout, TrainingSet


@pytest.mark.exercise("wide_deep.cross_product")
def test_cross_product(seed):
    installed, shown = np.array([[1, 2], [3, 0]]), np.array([[7], [8]])
    assert_array_equal(cross_product(installed, shown, 10), [[17, 27], [38, 0]])
    a, b = np.hsplit(np.random.default_rng(seed).integers(4, size=(20, 5)), [2])
    assert_array_equal(cross_product(a, b, 4) == 0, (a.repeat(3, axis=1) * np.tile(b, 2)) == 0)


@pytest.mark.exercise("wide_deep.forward")
def test_forward(seed):
    rng = np.random.default_rng(seed)
    model = WideDeep(Layout((1, 1)), rng, embedding_dim=2, hidden=(1,)).astype(float)
    model.factors.table.value[1:] = [[1, 2], [3, 4]]
    model.wide.prepare(TrainingSet(None, None, 0, lambda: [Batch(ids=[[1, 2], [1, 2]])]))
    model.wide.weights.table.value[1:, 0] = [1, 2, 40]  # two features and their cross
    model.mlp.layers[0].linear.W.value[:] = 1
    model.output.W.value[:] = 100
    assert_allclose(model.forward(Batch(ids=[[1, 2]]))[0], [43 + 1000])  # wide, deep
    check_wiring(WideDeep, seed).require()


@pytest.mark.exercise("wide_deep.backward")
def test_backward(seed):
    check_wiring(WideDeep, seed).require()


@pytest.mark.exercise("wide_deep.debug")
def test_debugged(seed):
    check_operation(ensemble, ensemble_backward, seed=seed).require()
