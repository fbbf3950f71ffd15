"""The checker on pairs that a user might write."""

import numpy as np
import pytest

from recsys_scratch import InputError
from recsys_scratch.gradcheck import check_everything, check_layer, check_operation
from recsys_scratch.gradcheck.checks import sibling
from recsys_scratch.gradcheck.tracing import all_operations
from recsys_scratch.nn.activations import relu, relu_backward
from recsys_scratch.nn.linear import Linear
from recsys_scratch.nn.mlp import MLP
from recsys_scratch.nn.normalization import batch_norm, batch_norm_backward
from recsys_scratch.nn.parameter import PREDICT

X = np.random.default_rng(0).normal(size=(5, 3))


def test_the_package_passes():
    check_everything().require()


@pytest.mark.parametrize("operation", all_operations())
def test_no_false_alarm_in_100_seeds(operation):
    backward = sibling(operation, "backward")
    assert [s for s in range(100) if not check_operation(operation, backward, seed=s)] == []


def test_a_kink_is_no_false_alarm_and_hides_no_mistake():
    x = np.array([-1.0, 0.0, 3e-6, -3e-6, 2.0, 3.0])
    report = check_operation(relu, relu_backward, x)
    assert report.passed
    assert "1 at a kink" in report.summary()
    assert not check_operation(relu, lambda dy, cache: dy, x)


def test_a_check_that_skips_nearly_everything_fails():
    assert check_operation(relu, relu_backward, np.array([0.0, 0, 0, 0, 1])).kind == "kinks"


def test_a_bias_before_batch_norm_has_zero_gradient():
    def forward(x, b):
        return batch_norm(x + b, np.ones(3), np.zeros(3))

    def backward(dy, cache):
        dx = batch_norm_backward(dy, cache)[0]
        return dx, dx.sum(axis=0)

    assert check_operation(forward, backward, X, np.ones(3))


def test_zeros_dont_pass_for_a_softmax():
    def softmax(x):
        return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), None

    assert check_operation(softmax, lambda dy, cache: 0 * dy, X).kind == "zeros"


def test_dropout_from_any_source_of_randomness():
    outer = np.random.default_rng(0)

    def given(x, rng):
        return x * (keep := rng.random(x.shape) > 0.5), keep

    def enclosed(x):
        return x * (keep := outer.random(x.shape) > 0.5), keep

    def legacy(x):
        return x * (keep := np.random.rand(*x.shape) > 0.5), keep  # noqa: NPY002

    def unseeded(x):
        return x * (keep := np.random.default_rng().random(x.shape)), keep

    assert check_operation(given, np.multiply, X, np.random.default_rng(1))
    assert check_operation(enclosed, np.multiply, X)
    assert check_operation(legacy, np.multiply, X)
    assert check_operation(unseeded, np.multiply, X).kind == "random"


def test_running_statistics_may_be_updated_and_inputs_are_left_alone():
    def forward(x, *, running):
        running += x.mean(axis=0)
        return 2 * x, None

    x, running = X.astype(np.float32), np.zeros(3)
    assert check_operation(forward, lambda dy, cache: 2 * dy, x, running=running)
    assert not running.any()
    np.testing.assert_array_equal(x, X.astype(np.float32))


def test_several_outputs_and_chosen_inputs():
    def forward(x, mask):
        return (x * mask, x.sum()), mask

    def backward(dy, mask):
        return dy[0] * mask + dy[1]

    assert check_operation(forward, backward, X, np.sign(X), wrt="x")
    assert "should return dx, dmask" in check_operation(forward, backward, X, np.sign(X)).summary()


@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
def test_a_tenth_of_a_percent_is_noticed_at_any_scale(scale):
    def forward(x):
        return scale * np.sin(x), x

    assert check_operation(forward, lambda dy, x: scale * np.cos(x) * dy, X)
    assert (
        check_operation(forward, lambda dy, x: scale * np.cos(x) * dy * 1.001, X).kind == "factor"
    )


def test_a_forward_that_breaks_the_contract_is_the_one_named():
    def no_cache(x):
        return x

    def in_place(x):
        x *= 2
        return x, None

    for forward, kind in [(no_cache, "returns"), (in_place, "in_place")]:
        report = check_operation(forward, lambda dy, cache: 2 * dy, X)
        assert (report.failure.name, report.kind) == (forward.__name__, kind)


@pytest.mark.parametrize(
    ("x", "message"), [(np.arange(3), "no float array"), (np.zeros(10**6), "small inputs")]
)
def test_inputs_that_cant_be_checked(x, message):
    with pytest.raises(InputError, match=message):
        check_operation(relu, relu_backward, x)


def test_a_flat_forward_proves_nothing():
    assert check_operation(relu, relu_backward, -np.abs(X)).kind == "flat"


def test_diagnosis_survives_a_forward_that_is_undefined_at_zero():
    def forward(p, q):
        length = np.linalg.norm(p, axis=1) * np.linalg.norm(q, axis=1)
        return (p * q).sum(axis=1) / length, (p, q, length)

    def lengths_held_constant(dy, cache):
        p, q, length = cache
        return (dy / length)[:, None] * q, (dy / length)[:, None] * p

    assert check_operation(forward, lengths_held_constant, X, X[::-1] + 1).kind == "unknown"


def test_shut_relus_dont_hide_a_wrong_layer():
    class Doubling(MLP):
        def backward(self, dy, caches):
            return 2 * super().backward(dy, caches)

    layer = Doubling(3, [1], np.random.default_rng(0))
    assert {check_layer(layer, np.abs(X), PREDICT, seed=s).kind for s in range(20)} == {"factor"}


def test_a_layer_must_add_to_its_gradients():
    class Replacing(Linear):
        def backward(self, dy, cache):
            self.clear_grads()
            return super().backward(dy, cache)

    assert check_layer(Replacing(3, 2, np.random.default_rng(0)), X).kind == "overwritten"
