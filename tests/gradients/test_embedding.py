"""Looking vectors up, and weighing them.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_operation
from recsys_scratch.nn.embedding import embedding, embedding_backward, weigh, weigh_backward
from recsys_scratch.nn.rows import Lookup


@pytest.mark.exercise("embedding.embedding")
def test_embedding(seed):
    table = np.array([[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]])
    assert_allclose(embedding(table, Lookup([[2, 0, 2]]))[0], [[[4, 5], [0, 1], [4, 5]]])
    check_operation(embedding, embedding_backward, seed=seed).require()


@pytest.mark.exercise("embedding.embedding_backward")
def test_a_repeated_id_collects_every_contribution():
    v, cache = embedding(np.zeros((4, 1)), Lookup([[1, 1, 2]]))
    grad = embedding_backward(np.ones_like(v), cache)
    assert hasattr(grad, "rows"), "Return a RowGrad: a dense gradient costs as much as the table."
    assert sorted(grad.rows) == [1, 2], "Name each row that was read once, and no other row."
    assert_allclose(grad.dense(4), [[0], [2], [1], [0]])


@pytest.mark.exercise("embedding.embedding_backward")
def test_embedding_backward(seed):
    check_operation(embedding, embedding_backward, seed=seed).require()


@pytest.mark.exercise("embedding.weigh")
def test_weigh(seed):
    e, _ = weigh(np.array([[[1.0, 2.0], [3.0, 4.0]]]), np.array([[0.5, 0.0]]))
    assert_allclose(e, [[[0.5, 1], [0, 0]]])
    check_operation(weigh, weigh_backward, seed=seed).require()


@pytest.mark.exercise("embedding.weigh_backward")
def test_weigh_backward(seed):
    check_operation(weigh, weigh_backward, seed=seed).require()
