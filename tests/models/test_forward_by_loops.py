"""Each forward pass against plain loops over one row, and the identities between models."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recsys_scratch.gradcheck.wiring import example_batches, randomised
from recsys_scratch.models import MODELS
from recsys_scratch.models.fm import second_order
from recsys_scratch.nn.parameter import Mode


def lr(w, slots, prefix=""):
    return w["bias"][0] + sum(w[prefix + "weights.table"][i, 0] * x for i, x, _ in slots)


def fm(w, slots):
    v = w["factors.table"]
    pairs = sum(v[i] @ v[j] * x * y for (i, x, _), (j, y, _) in combinations(slots, 2))
    return lr(w, slots, "linear.") + pairs


def mf(w, slots):
    (user, _, _), (item, _, _) = slots
    b, v = w["linear.weights.table"][:, 0], w["factors.table"]
    return (
        w["bias"][0] + b[user] + b[item] + sum(p * q for p, q in zip(v[user], v[item], strict=True))
    )


def deepfm(w, slots):
    fields = np.zeros((1 + slots[-1][2], w["factors.table"].shape[1]))
    for i, x, field in slots:
        fields[field] += x * w["factors.table"][i]
    h = fields.ravel()
    for layer in ("mlp.layers.0.", "mlp.layers.1."):
        a = np.array([h @ column for column in w[layer + "linear.W"].T])
        a = (a - w[layer + "norm.mean"]) / np.sqrt(w[layer + "norm.variance"] + 1e-5)
        h = np.array(
            [max(unit, 0) for unit in a * w[layer + "norm.gamma"] + w[layer + "norm.beta"]]
        )
    return fm(w, slots) + h @ w["output.W"][:, 0]


BY_LOOPS = {"lr": lr, "mf": mf, "fm": fm, "deepfm": deepfm}


def build(name, ids_only=None, seed=0):
    rng = np.random.default_rng(seed)
    layout, batches = example_batches(ids_only or MODELS[name].ids_only, rng)
    return randomised(MODELS[name](layout, rng, **MODELS[name].example_settings), rng), batches


@pytest.mark.parametrize("name", MODELS)
def test_forward_equals_a_plain_loop(name):
    model, batches = build(name)
    for batch in batches:
        x = np.ones(batch.ids.shape) if batch.x is None else batch.x
        fields = range(x.shape[1]) if batch.field_of_slot is None else batch.field_of_slot
        rows = [list(zip(*row, fields, strict=True)) for row in zip(batch.ids, x, strict=True)]
        expected = [BY_LOOPS[name](model.snapshot(), slots) for slots in rows]
        assert_allclose(model.forward(batch)[0], expected, rtol=1e-10)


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
    machine, _ = build("fm", ids_only=True, seed=1)
    machine.restore(factorised.snapshot())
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
    machine.restore(deep.snapshot())

    def run(model, output_scale=None):
        saved = model.snapshot()
        if output_scale is not None:
            model.output.W.value *= output_scale
        model.clear_grads()
        z, cache = model.forward(batch, Mode(np.random.default_rng(0)))
        model.backward(np.ones_like(z), cache)
        model.restore(saved)
        return np.append(z, model.factors.table.dense_grad())

    assert_allclose(run(deep, 0), run(machine))
    deep_share = run(deep, 1) - run(machine)
    assert np.abs(deep_share).max() > 0.1
    assert_allclose(run(deep, 3), run(machine) + 3 * deep_share, atol=1e-10)
