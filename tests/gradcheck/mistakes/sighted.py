"""Mistakes written with the diagnosing code in view. The blind ones stand beside this file."""

import numpy as np

from recsys_scratch.models.deepfm import DeepFM
from recsys_scratch.models.fm import FM, second_order_backward
from recsys_scratch.models.lr import LR, first_order_backward
from recsys_scratch.models.mf import MF, dot_backward
from recsys_scratch.nn.activations import relu_backward, sigmoid, sigmoid_backward, tanh_backward
from recsys_scratch.nn.dropout import dropout_backward
from recsys_scratch.nn.embedding import embedding_backward, weigh_backward
from recsys_scratch.nn.linear import linear_backward
from recsys_scratch.nn.losses import bpr_loss_backward, log_loss_backward, squared_error_backward
from recsys_scratch.nn.mlp import Hidden
from recsys_scratch.nn.normalization import EPSILON, batch_norm_backward
from recsys_scratch.nn.penalty import l2_penalty_backward
from recsys_scratch.nn.rows import RowGrad
from tests.gradcheck.mistakes.planting import mistake


@mistake("sign", replaces=log_loss_backward)
def label_minus_probability(dloss, c):
    return (c.y - sigmoid(c.z)[0]) * dloss / len(c.z)


@mistake("sign", replaces=second_order_backward)
def own_vector_added(dy, c):
    return dy[:, None, None] * (c.s[:, None] + c.e)


@mistake("sign", replaces=bpr_loss_backward)
def both_scores_pushed_up(dloss, c):
    dz = -sigmoid(-c.margin)[0] * dloss / len(c.margin)
    return dz, dz


@mistake("factor", replaces=squared_error_backward)
def half_not_cancelled(dloss, c):
    return 2 * (c.z - c.y) * dloss / len(c.z)


@mistake("factor", replaces=first_order_backward)
def bias_averaged(dz, c):
    return dz[:, None, None].repeat(c.n_slots, 1), dz.mean(keepdims=True)


@mistake("factor", replaces=l2_penalty_backward)
def half_kept(dloss, c):
    return 0.5 * dloss * c.strength * c.w


@mistake("factor", replaces=dropout_backward)
def survivors_not_scaled(dy, c):
    return dy * c.keep


@mistake("transpose", replaces=linear_backward)
def weights_not_transposed(dy, c):
    return dy @ c.W, c.x.T @ dy, dy.sum(0)


@mistake("transpose", replaces=linear_backward)
def reshaped_not_transposed(dy, c):
    return dy @ c.W.T, (dy.T @ c.x).reshape(c.W.shape), dy.sum(0)


@mistake("shape", replaces=second_order_backward)
def sum_sent_to_no_slot(dy, c):
    return dy[:, None] * c.s


@mistake("shape", replaces=linear_backward)
def bias_not_summed(dy, c):
    return dy @ c.W.T, c.x.T @ dy, dy


@mistake("shape", replaces=dot_backward)
def upstream_without_an_axis(dy, c):
    return dy * c.q, dy * c.p


@mistake("overwritten", replaces=embedding_backward)
def one_row_for_each_read(dv, c):
    return RowGrad(c.lookup.ids.ravel(), dv.reshape(-1, dv.shape[-1]))


@mistake("overwritten", replaces=embedding_backward)
def first_read_only(dv, c):
    rows, first = np.unique(c.lookup.ids, return_index=True)
    return RowGrad(rows, dv.reshape(-1, dv.shape[-1])[first])


@mistake("padding", replaces=weigh_backward)
def value_forgotten(de, c):
    return de, (de * c.v).sum(2)


@mistake("padding", replaces=dropout_backward)
def dropped_units_revived(dy, c):
    return dy / (1 - c.rate)


@mistake("relu_mask", replaces=relu_backward)
def output_never_negative(dy, c):
    return dy * (c.y >= 0)


@mistake("relu_mask", replaces=Hidden.backward)
def activation_skipped(self, dh, cache):
    dh = self.dropout.backward(dh, cache[3])
    dh = self.norm.backward(dh, cache[1]) if self.norm else dh
    return self.linear.backward(dh, cache[0])


@mistake("diagonal", replaces=batch_norm_backward)
def statistics_held_constant(dy, c):
    return dy * c.gamma / np.sqrt(c.variance + EPSILON), (dy * c.x_hat).sum(0), dy.sum(0)


@mistake("left_out", replaces=second_order_backward)
def own_vector_not_removed(dy, c):
    return dy[:, None, None] * np.broadcast_to(c.s[:, None], c.e.shape)


@mistake("left_out", replaces=DeepFM.backward)
def deep_share_only(self, dz, c):
    dfields = self.mlp.backward(self.output.backward(dz[:, None], c.output), c.mlp)
    self.factors.backward(
        self.pool.backward(dfields.reshape(-1, *self.field_shape), c.pool), c.factors
    )
    self.linear.backward(dz, c.linear)


@mistake("left_out", replaces=LR.backward)
def bias_forgotten(self, dz, cache):
    self.weights.backward(first_order_backward(dz, cache[1])[0], cache[0])


@mistake("left_out", replaces=MF.backward)
def items_never_learn(self, dz, cache):
    dp, _ = dot_backward(dz, cache[2])
    self.factors.backward(np.stack([dp, 0 * dp], axis=1), cache[1])
    self.linear.backward(dz, cache[0])


@mistake("factor", replaces=FM.backward)
def upstream_split_between_the_parts(self, dz, cache):
    self.factors.backward(second_order_backward(dz / 2, cache[2]), cache[1])
    self.linear.backward(dz / 2, cache[0])


@mistake("zeros", replaces=dot_backward)
def placeholder_returned(dy, c):
    return dy[:, None] * c.q, np.zeros_like(c.q)


@mistake("nan", replaces=sigmoid_backward)
def through_the_odds(dy, c):
    return dy * c.y**2 * (1 / c.y - 1)


@mistake("in_place", replaces=tanh_backward)
def upstream_reused(dy, c):
    dy *= 1 - c.y**2
    return dy


@mistake("in_place", replaces=second_order_backward)
def input_reused(dy, c):
    e = c.e
    e -= c.s[:, None]
    return -dy[:, None, None] * e


@mistake("upstream", replaces=tanh_backward)
def slope_alone(dy, c):
    return 1 - c.y**2


@mistake("swapped", replaces=dot_backward)
def each_gets_its_own_vector(dy, c):
    return dy[:, None] * c.p, dy[:, None] * c.q
