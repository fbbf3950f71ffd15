"""What follows from each model's equations: special cases, and models inside models."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recsys_scratch.models import afm, pnn
from recsys_scratch.models.deep_cross import CrossNetwork, cross, cross_v2
from recsys_scratch.models.deep_crossing import residual, residual_example
from recsys_scratch.models.fm import FM, second_order
from recsys_scratch.models.nfm import bi_interaction
from recsys_scratch.nn.batch import Batch, Layout
from recsys_scratch.nn.losses import LogLoss
from recsys_scratch.nn.parameter import PREDICT, Mode
from tests.models.examples import build


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


any_fields = given(st.builds(normal, st.integers(1, 4), st.integers(2, 6), st.integers(1, 5)))


def copy_shared(source, target):
    """Give `target` its arrays from a larger model."""
    state = source.state_dict()
    target.load_state_dict({name: state[name] for name in target.state_dict()})


def logit_gradients(model, batch):
    model.clear_grads()
    z, cache = model.forward(batch, Mode(np.random.default_rng(0)))
    model.backward(np.ones_like(z), cache)
    return {name: p.dense_grad() for name, p in model.parameters().items()}


@given(st.integers(1, 4), st.integers(1, 6), st.integers(1, 5))
def test_second_order_is_the_double_loop_and_ignores_a_rotation(n_rows, n_slots, size):
    rng = np.random.default_rng(0)
    e = rng.normal(size=(n_rows, n_slots, size))
    rotation, _ = np.linalg.qr(rng.normal(size=(size, size)))
    expected = [sum(a @ b for a, b in combinations(row, 2)) for row in e]  # 0 for one slot
    assert_allclose(second_order(e)[0], expected, atol=1e-12)
    assert_allclose(second_order(e @ rotation)[0], expected, atol=1e-12)


def test_fm_on_a_user_and_an_item_is_mf():
    factorised, (batch,) = build("mf")
    machine = FM(Layout((3, 4)), np.random.default_rng(1), embedding_dim=3).astype(float)
    machine.load_state_dict(factorised.state_dict())
    assert_allclose(machine.forward(batch)[0], factorised.forward(batch)[0])


def test_fm_with_zero_factors_is_linear_and_stays_so():
    model, (batch, _) = build("fm")
    model.factors.table.value[:] = 0
    z, cache = model.forward(batch)
    model.backward(np.ones_like(z), cache)
    assert_allclose(z, model.linear.forward(batch)[0])
    assert not model.factors.table.dense_grad().any()


def test_deepfm_is_fm_plus_a_deep_branch_in_value_and_gradient():
    deep, (batch, _) = build("deepfm")
    machine, _ = build("fm")
    copy_shared(deep, machine)

    def run(model, output_scale=None):
        saved = model.state_dict()
        if output_scale is not None:
            model.output.W.value *= output_scale
        model.clear_grads()
        z, cache = model.forward(batch, Mode(np.random.default_rng(0)))
        model.backward(np.ones_like(z), cache)
        model.load_state_dict(saved)
        return np.append(z, model.factors.table.dense_grad())

    assert_allclose(run(deep, 0), run(machine))
    deep_part = run(deep, 1) - run(machine)
    assert np.abs(deep_part).max() > 0.1
    assert_allclose(run(deep, 3), run(machine) + 3 * deep_part, atol=1e-10)


def test_a_residual_unit_with_no_correction_is_a_relu_and_keeps_what_is_not_negative():
    inputs = residual_example(np.random.default_rng(0))
    inputs["W1"][:] = inputs["b1"][:] = 0
    y, _ = residual(**inputs)
    assert_allclose(y, np.maximum(inputs["x"], 0))
    assert_allclose(residual(**inputs | {"x": y})[0], y)


@any_fields
def test_the_rank_one_product_is_the_full_one_with_theta_theta(e):
    theta = normal(e.shape[1], 3)
    full, _ = pnn.inner_product(e, theta[:, None, :] * theta[None, :, :])
    assert_allclose(pnn.rank_one_product(e, theta)[0], full, atol=1e-12)


@any_fields
def test_the_outer_product_is_the_double_sum_and_its_trace_holds_fm(e):
    trace, cache = pnn.outer_product(e, np.eye(e.shape[2])[:, :, None])
    double = [sum(np.outer(a, b) for a, b in product(row, repeat=2)) for row in e]
    assert_allclose(cache.p, double, atol=1e-12)
    assert_allclose(trace[:, 0], 2 * second_order(e)[0] + (e**2).sum(axis=(1, 2)), atol=1e-12)


@any_fields
def test_the_outer_products_slope_is_w_plus_its_transpose_times_s(e):
    W = normal(e.shape[2], e.shape[2])
    _, cache = pnn.outer_product(e, W[:, :, None])
    de, _ = pnn.outer_product_backward(np.ones((len(e), 1)), cache)
    for field in range(e.shape[1]):
        assert_allclose(de[:, field], e.sum(axis=1) @ (W + W.T), atol=1e-12)


@any_fields
def test_identity_kernels_give_the_inner_products(e):
    expected = np.array([[a @ b for a, b in combinations(row, 2)] for row in e])
    n_pairs = expected.shape[1]
    kernels = np.tile(np.eye(e.shape[2]), (n_pairs, 1, 1))
    assert_allclose(pnn.kernel_product(e, kernels, np.eye(n_pairs))[0], expected, atol=1e-12)


@pytest.mark.parametrize("kind", ["inner", "rank_one", "outer", "both", "kernel"])
def test_pnn_without_product_weights_is_an_mlp_on_the_fields(kind):
    model, (_, batch) = build("pnn", product=kind)
    for signal in model.signals[:-1]:
        signal.weights[-1].value[:] = 0
    x = model.factors.table.value[batch.ids].reshape(len(batch), -1)
    h = np.maximum(x @ model.signals[-1].linear.W.value + model.first_bias.value, 0)
    assert_allclose(
        model.forward(batch)[0], model.output.forward(model.mlp.forward(h, PREDICT)[0])[0][:, 0]
    )


def cross_network(depth, width=4):
    return CrossNetwork(width, depth, "v1", np.random.default_rng(0)).astype(float)


def test_without_biases_the_cross_network_scales_x0_by_a_number_that_depends_on_it():
    x0 = normal(5, 4)
    ratio = cross_network(3).forward(x0)[0] / x0
    assert_allclose(ratio, ratio[:, :1].repeat(4, axis=1))
    assert len(np.unique(ratio[:, 0].round(6))) == 5


def test_a_cross_network_of_zeros_is_the_identity():
    network, x0 = cross_network(3), normal(5, 4)
    for layer in network.layers:
        layer.w.value[:] = 0
    assert_allclose(network.forward(x0)[0], x0)


def test_v2_with_equal_columns_is_v1():
    x0, x, w, b = normal(5, 4), normal(5, 4, seed=1), normal(4), np.zeros(4)
    assert_allclose(cross_v2(x0, x, np.outer(w, np.ones(4)), b)[0], cross(x0, x, w, b)[0])


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_cross_layers_give_one_more_degree_each_for_2d_parameters(depth):
    network = cross_network(depth)
    along_a_line = network.forward(np.arange(-4.0, 5)[:, None] * normal(4))[0][:, 0]
    assert np.abs(np.diff(along_a_line, depth + 1)).min() > 1e-4
    assert_allclose(np.diff(along_a_line, depth + 2), 0, atol=1e-9)
    assert sum(p.value.size for p in network.parameters().values()) == 2 * 4 * depth


def test_wide_deep_without_one_part_is_the_other():
    model, (batch, _) = build("wide_deep", crosses=None)
    linear, _ = build("lr")
    copy_shared(model.wide, linear)
    both, output = model.forward(batch)[0], model.output.state_dict()
    model.output.W.value[:] = 0
    assert_allclose(model.forward(batch)[0], linear.forward(batch)[0])

    model.output.load_state_dict(output)
    model.wide.weights.table.value[:] = 0
    e, _ = model.factors.forward(batch)
    deep = model.mlp.forward(model.stack.forward(e, batch)[0], PREDICT)[0] @ output["W"][:, 0]
    assert_allclose(model.forward(batch)[0], deep + model.bias.value)
    assert_allclose(both, linear.forward(batch)[0] + deep)


def test_wide_and_deep_receive_the_same_error():
    model, (_, batch) = build("wide_deep", dropout=0, batch_norm=False)
    y = batch.labels
    z, cache = model.forward(batch)
    error = (1 / (1 + np.exp(-z)) - y) / len(y)
    model.loss_backward(1.0, model.loss(batch, PREDICT, LogLoss())[1])
    user = batch.ids[0, 0]
    assert_allclose(
        model.wide.weights.table.dense_grad()[user], error[batch.ids[:, 0] == user].sum()
    )
    assert_allclose(model.output.W.grad[:, 0], error @ cache.output.x)


def test_fnns_bottom_layer_holds_the_fms_logit():
    (model, (_, batch)), (machine, _) = build("fnn"), build("fm", seed=1)
    model.start_from(machine)
    u = model.forward(batch)[1].mlp[0][0].x
    blocks = u[:, 1:].reshape(len(batch), 4, -1)
    z = u[:, 0] + blocks[:, :, 0].sum(axis=1) + second_order(blocks[:, :, 1:])[0]
    assert_allclose(z, machine.forward(batch)[0])


def test_nfm_with_no_hidden_layer_and_h_of_ones_is_fm_in_value_and_gradient():
    model, batches = build("nfm", hidden=(), batch_norm=False, pair_dropout=0)
    machine, _ = build("fm")
    copy_shared(model, machine)
    model.output.W.value[:] = 1
    for batch in batches:
        assert_allclose(model.forward(batch)[0], machine.forward(batch)[0])
        for name, grad in logit_gradients(machine, batch).items():
            assert_allclose(logit_gradients(model, batch)[name], grad, atol=1e-12)


@any_fields
def test_bi_interaction_is_the_loop_over_pairs(e):
    expected = [sum(a * b for a, b in combinations(row, 2)) for row in e]
    assert_allclose(bi_interaction(e)[0], expected, atol=1e-12)


@given(st.permutations(range(4)))
def test_nfm_ignores_the_order_of_the_fields(order):
    model, (_, batch) = build("nfm")
    assert_allclose(model.forward(Batch(batch.ids[:, order]))[0], model.forward(batch)[0])


def test_afm_with_even_attention_and_p_equal_to_the_number_of_pairs_is_fm():
    (model, (_, batch)), (machine, _) = build("afm"), build("fm", seed=1)
    model.start_from(machine)
    z, cache = model.forward(batch)
    assert_allclose(cache.attention.softmax.a, 1 / 6)
    assert_allclose(z, machine.forward(batch)[0])


@pytest.mark.parametrize("n_fields", [2, 3, 5])
def test_afms_weights_sum_to_one_and_learn_unless_there_is_one_pair(n_fields):
    rng, layout = np.random.default_rng(0), Layout((3,) * n_fields)
    model = afm.AFM(layout, rng, init_std=1.0).astype(float)
    batch = Batch(layout.offsets + rng.integers(1, 3, size=(5, n_fields)))
    weights = model.forward(batch)[1].attention.softmax.a
    assert_allclose(weights.sum(axis=1), 1)
    assert len(set(weights[0])) == n_fields * (n_fields - 1) // 2
    assert logit_gradients(model, batch)["attention.W"].any() == (n_fields > 2)
