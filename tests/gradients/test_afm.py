"""The attentional factorisation machine.

In a homework folder, each test runs with one function of yours in place of the package's: the one
that its `exercise` mark names. Your forward passes are also compared with the package's by value.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck import check_layer, check_operation, check_wiring
from recsys_scratch.homework.debugging.afm_debug import shares, shares_backward
from recsys_scratch.models.afm import (
    AFM,
    Attention,
    attention_scores,
    attention_scores_backward,
    pair_products,
    pair_products_backward,
)
from recsys_scratch.nn.batch import Batch, Layout


@pytest.mark.exercise("afm.pair_products_backward")
def test_pair_products_backward(seed):
    check_operation(pair_products, pair_products_backward, seed=seed).require()


@pytest.mark.exercise("afm.attention_scores")
def test_attention_scores(seed):
    q, W = np.array([[[1.0, 2.0], [4.0, 1.0]]]), np.array([[1.0], [-1.0]])
    assert_allclose(attention_scores(q, W, np.array([0.5]), np.array([2.0]))[0], [[0, 7]])
    check_operation(attention_scores, attention_scores_backward, seed=seed).require()


@pytest.mark.exercise("afm.attention_scores_backward")
def test_attention_scores_backward(seed):
    check_operation(attention_scores, attention_scores_backward, seed=seed).require()


@pytest.mark.exercise("afm.attention_forward")
def test_attention_forward(seed):
    rng = np.random.default_rng(seed)
    check_layer(Attention(4, 5, rng), rng.normal(size=(5, 3, 4)), seed=seed).require()


@pytest.mark.exercise("afm.attention_backward")
def test_attention_backward(seed):
    rng = np.random.default_rng(seed)
    check_layer(Attention(4, 5, rng), rng.normal(size=(5, 3, 4)), seed=seed).require()


@pytest.mark.exercise("afm.forward")
def test_forward(seed):
    rng = np.random.default_rng(seed)
    model = AFM(Layout((1, 1)), rng, embedding_dim=2).astype(float)
    model.factors.table.value[1:] = [[1, 2], [3, 4]]
    model.output.W.value[:, 0] = [1, 100]
    assert_allclose(model.forward(Batch(ids=[[1, 2]]))[0], [3 + 800])  # one pair has all the weight
    check_wiring(AFM, seed).require()


@pytest.mark.exercise("afm.backward")
def test_backward(seed):
    check_wiring(AFM, seed).require()


@pytest.mark.exercise("afm.debug")
def test_debugged(seed):
    check_operation(shares, shares_backward, seed=seed).require()
