"""Mistakes written without sight of the checker: wrong versions of the package's backward passes.

Each is labelled by what the student did, not by how the wrong gradient looks.
"""

import numpy as np

from recsys_scratch.models.deepfm import DeepFM
from recsys_scratch.models.fm import FM, second_order_backward
from recsys_scratch.models.lr import first_order_backward
from recsys_scratch.models.mf import MF, dot_backward
from recsys_scratch.nn.activations import relu_backward, sigmoid, sigmoid_backward
from recsys_scratch.nn.dropout import dropout_backward
from recsys_scratch.nn.embedding import embedding_backward, weigh_backward
from recsys_scratch.nn.linear import linear_backward
from recsys_scratch.nn.losses import bpr_loss_backward, log_loss_backward, squared_error_backward
from recsys_scratch.nn.mlp import Hidden
from recsys_scratch.nn.normalization import EPSILON, batch_norm_backward
from recsys_scratch.nn.pooling import pool_backward
from recsys_scratch.nn.rows import RowGrad
from tests.gradcheck.mistakes.planting import mistake


@mistake("sign", replaces=squared_error_backward)
def error_taken_as_target_minus_prediction(dloss, cache):
    z, y = cache
    error = y - z
    return dloss * error / len(z)


@mistake("sign", replaces=bpr_loss_backward)
def negative_item_pushed_up_with_the_positive(dloss, cache):
    p, _ = sigmoid(cache.margin)
    dmargin = dloss * (p - 1) / len(p)
    return dmargin, dmargin.copy()


@mistake("sign", replaces=batch_norm_backward)
def inverse_root_differentiated_without_its_minus(dy, cache):
    x_hat, gamma, _, variance = cache
    std = np.sqrt(variance + EPSILON)
    centred, dx_hat = x_hat * std, dy * gamma
    dvariance = 0.5 * (dx_hat * centred).sum(axis=0) / std**3
    dmean = -dx_hat.sum(axis=0) / std
    dx = dx_hat / std + (2 * dvariance * centred + dmean) / len(dy)
    return dx, (dy * x_hat).sum(axis=0), dy.sum(axis=0)


@mistake("factor", replaces=linear_backward)
def parameter_gradients_averaged_over_the_batch_again(dy, cache):
    x, W = cache
    return dy @ W.T, x.T @ dy / len(x), dy.mean(axis=0)


@mistake("factor", replaces=dropout_backward)
def kept_units_multiplied_by_the_keep_probability(dy, cache):
    keep, rate = cache
    return dy * keep * (1 - rate)


@mistake("factor", replaces=second_order_backward)
def half_not_cancelled_by_the_square(dy, cache):
    e, s = cache
    return 0.5 * dy[:, None, None] * (s[:, None] - e)


@mistake("transpose", replaces=linear_backward)
def weight_gradient_laid_out_as_out_by_in(dy, cache):
    x, W = cache
    return dy @ W.T, dy.T @ x, dy.sum(axis=0)


@mistake("transpose", replaces=DeepFM.backward)
def deep_input_unflattened_with_its_axes_swapped(self, dz, cache):
    n_fields, size = self.field_shape
    dh = self.output.backward(dz[:, None], cache.output)
    dfields = self.mlp.backward(dh, cache.mlp).reshape(-1, size, n_fields).transpose(0, 2, 1)
    de = self.pool.backward(dfields, cache.pool) + second_order_backward(dz, cache.pairs)
    self.linear.backward(dz, cache.linear)
    self.factors.backward(de, cache.factors)


@mistake("shape", replaces=first_order_backward)
def slots_left_to_broadcasting(dz, cache):
    return dz.reshape(-1, 1, 1), np.array([dz.sum()])


@mistake("shape", replaces=weigh_backward)
def value_gradient_not_summed_over_the_vector(de, cache):
    v, x = cache
    return de * x[..., None], de * v


@mistake("overwritten", replaces=embedding_backward)
def each_slot_added_with_a_fancy_index(dv, cache):
    rows, positions = cache.lookup.rows, cache.lookup.positions
    values = np.zeros((len(rows), dv.shape[-1]), dv.dtype)
    for slot in range(dv.shape[1]):
        values[positions[:, slot]] += dv[:, slot]
    return RowGrad(rows, values)


@mistake("relu_mask", replaces=relu_backward)
def mask_true_for_every_output(dy, cache):
    return np.where(cache.y >= 0, dy, 0)


@mistake("relu_mask", replaces=Hidden.backward)
def hidden_layer_steps_over_its_relu(self, dh, cache):
    linear_cache, norm_cache, _, dropout_cache = cache
    dh = self.dropout.backward(dh, dropout_cache)
    if self.norm:
        dh = self.norm.backward(dh, norm_cache)
    return self.linear.backward(dh, linear_cache)


@mistake("left_out", replaces=DeepFM.backward)
def shared_table_hears_only_from_the_deep_branch(self, dz, cache):
    self.linear.backward(dz, cache.linear)
    de = second_order_backward(dz, cache.pairs)
    dh = self.output.backward(dz[:, None], cache.output)
    dfields = self.mlp.backward(dh, cache.mlp).reshape(-1, *self.field_shape)
    de = self.pool.backward(dfields, cache.pool)
    self.factors.backward(de, cache.factors)


@mistake("left_out", replaces=FM.backward)
def linear_part_never_sent_its_gradient(self, dz, cache):
    _, factors_cache, pairs_cache = cache
    self.factors.backward(second_order_backward(dz, pairs_cache), factors_cache)


@mistake("zeros", replaces=pool_backward)
def slots_filled_in_a_masked_copy(dy, cache):
    n_rows, n_fields, size = dy.shape
    de = np.zeros((n_rows, len(cache.field_of_slot), size), dy.dtype)
    for field in range(n_fields):
        slots = de[:, cache.field_of_slot == field]
        slots += dy[:, field, None]
    return de


@mistake("zeros", replaces=batch_norm_backward)
def shift_thought_to_cancel_with_the_mean(dy, cache):
    x_hat, gamma, _, variance = cache
    dx = dy - dy.mean(axis=0) - x_hat * (dy * x_hat).mean(axis=0)
    return dx * gamma / np.sqrt(variance + EPSILON), (dy * x_hat).sum(axis=0), np.zeros_like(gamma)


@mistake("zeros", replaces=MF.backward)
def vectors_assigned_through_chained_indexing(self, dz, cache):
    linear_cache, factors_cache, dot_cache = cache
    de = np.zeros((len(dz), 2, dot_cache.p.shape[1]), dz.dtype)
    de[:, [0]][:, 0], de[:, [1]][:, 0] = dot_backward(dz, dot_cache)
    self.factors.backward(de, factors_cache)
    self.linear.backward(dz, linear_cache)


@mistake("nan", replaces=log_loss_backward)
def chain_rule_divides_by_a_saturated_probability(dloss, cache):
    z, y = cache
    p, _ = sigmoid(z)
    dp = dloss * ((1 - y) / (1 - p) - y / p) / len(z)
    return dp * p * (1 - p)


@mistake("nan", replaces=sigmoid_backward)
def exponential_recovered_from_the_output(dy, cache):
    exp_minus_x = 1 / cache.y - 1
    return dy * exp_minus_x / (1 + exp_minus_x) ** 2


@mistake("in_place", replaces=relu_backward)
def upstream_gradient_masked_without_a_copy(dy, cache):
    dx = dy
    dx[cache.y <= 0] = 0
    return dx


@mistake("in_place", replaces=squared_error_backward)
def targets_subtracted_from_the_cached_scores(dloss, cache):
    residual, y = cache
    residual -= y
    return dloss * residual / len(y)


@mistake("in_place", replaces=dot_backward)
def cached_vectors_scaled_into_gradients(dy, cache):
    dq, dp = cache
    dp *= dy[:, None]
    dq *= dy[:, None]
    return dp, dq


@mistake("in_place", replaces=linear_backward)
def descent_step_taken_inside_the_backward_pass(dy, cache):
    x, W = cache
    dx, dW, db = dy @ W.T, x.T @ dy, dy.sum(axis=0)
    W -= 0.01 * dW
    return dx, dW, db
