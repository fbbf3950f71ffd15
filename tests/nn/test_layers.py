import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.gradcheck.checks import sibling
from recsys_scratch.gradcheck.tracing import all_operations, source_modules
from recsys_scratch.nn.batch import Batch, Layout
from recsys_scratch.nn.dropout import Dropout
from recsys_scratch.nn.embedding import Embedding, embedding, embedding_backward, regularise
from recsys_scratch.nn.linear import linear, linear_backward
from recsys_scratch.nn.losses import log_loss, log_loss_backward
from recsys_scratch.nn.normalization import BatchNorm
from recsys_scratch.nn.parameter import PREDICT, Mode
from recsys_scratch.nn.penalty import Penalties
from recsys_scratch.nn.rows import Lookup


def test_every_backward_belongs_to_an_operation_with_an_example():
    names = {n for module in source_modules() for n in vars(module) if n.endswith("_backward")}
    assert names == {f"{operation.__name__}_backward" for operation in all_operations()}


@pytest.mark.parametrize("operation", all_operations())
def test_float32_stays_float32(operation):
    inputs = {
        name: value.astype(np.float32) if getattr(value, "dtype", None) == np.float64 else value
        for name, value in sibling(operation, "example")(np.random.default_rng(0)).items()
    }
    y, cache = operation(**inputs)
    y = np.array(y) if isinstance(y, tuple) else y
    grads = sibling(operation, "backward")(np.ones_like(y) if y.ndim else 1.0, cache)
    grads = grads if type(grads) is tuple else (getattr(grads, "values", grads),)
    assert {array.dtype for array in (y, *grads)} == {np.dtype(np.float32)}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_huge_wrong_logits_cost_their_size_without_a_warning(dtype):
    loss, cache = log_loss(np.array([1000, -1000], dtype), y=np.array([0, 1], dtype))
    assert loss == 1000
    assert log_loss_backward(1.0, cache).tolist() == [0.5, -0.5]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_embedding_backward_adds_integers(dtype):
    _, cache = embedding(np.zeros((3, 2), dtype), Lookup(np.array([[2, 2]])))
    grad = embedding_backward(np.array([[[1, -2], [3, -4]]], dtype), cache)
    assert grad.dense(3).tolist() == [[0, 0], [0, 0], [4, -6]]


def test_linear_takes_integers_with_a_float_bias():
    y, cache = linear(np.array([[1, 2]]), np.array([[1, -1], [3, 0]]), np.array([0.5, 0.25]))
    assert y.tolist() == [[7.5, -0.75]]
    dx, dW, db = linear_backward(np.array([[0.5, 2]]), cache)
    assert (dx.tolist(), dW.tolist(), db.tolist()) == ([[-1.5, 1.5]], [[0.5, 2], [1, 4]], [0.5, 2])


@pytest.mark.parametrize("bits", ["PCG64", "MT19937", "Philox", "SFC64"])
@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_dropout_keeps_the_mean_with_any_generator_and_rests_when_predicting(rate, bits):
    x = np.ones((301, 333), np.float32)
    y, _ = Dropout(rate).forward(x, Mode(np.random.Generator(getattr(np.random, bits)(0))))
    assert (y == 0).mean() == pytest.approx(rate, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert_array_equal(Dropout(rate).forward(x, PREDICT)[0], x)


def test_batch_norm_predicts_with_running_statistics():
    rng, layer = np.random.default_rng(0), BatchNorm(1)
    for _ in range(5):
        layer.forward(rng.normal(7, 0.1, (2000, 1)), Mode(rng))
    assert_allclose(layer.forward(np.array([[7.1]]), PREDICT)[0], [[1]], atol=0.05)


def test_unknown_rows_start_at_zero():
    layout = Layout((3, 2))
    table = Embedding(layout, 2, np.random.default_rng(0), std=1).table.value
    assert table.any(axis=1).tolist() == [False, False, True, True, False, True]


def test_l2_charges_each_use_and_l2_table_every_row():
    layer, batch = Embedding(Layout((3,)), 1, np.random.default_rng(0)), Batch([[1], [1], [2], [2]])
    layer.table.value[:, 0], penalties = [0, 1, 2, 3], Penalties([layer])
    for strengths, value, grad in [
        ({"l2": 2}, (1 + 1 + 4 + 4) / 4, [0, 1, 2, 0]),
        ({"l2_table": 2}, 1 + 4 + 9, [0, 2, 4, 6]),
    ]:
        layer.clear_grads()
        regularise(layer, **strengths)
        total, cache = penalties.forward(batch)
        penalties.backward(1.0, cache)
        assert (total, layer.table.dense_grad().ravel().tolist()) == (value, grad)
