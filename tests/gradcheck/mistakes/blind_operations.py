"""Mistakes written without sight of the checker, in operations that the package lacks.

Each is labelled by what the student did, not by how the wrong gradient looks.
"""

import numpy as np

from tests.gradcheck.mistakes.planting import mistake


def normals(rng, **shapes):
    return {name: rng.normal(size=shape) for name, shape in shapes.items()}


def real_steps():
    """A (4, 5) mask for four sequences that are padded at the end."""
    return np.arange(5) < np.array([5, 2, 3, 4])[:, None]


def squared_distance(p, q):
    return ((p - q) ** 2).sum(axis=1), p - q


def squared_distance_example(rng):
    return normals(rng, p=(5, 3), q=(5, 3))


@mistake("sign", forward=squared_distance)
def inner_minus_of_the_difference_dropped(dy, cache):
    return 2 * cache * dy[:, None], 2 * cache * dy[:, None]


def scaled_scores(queries, keys):
    return queries @ keys.T / np.sqrt(keys.shape[1]), (queries, keys)


def scaled_scores_example(rng):
    return normals(rng, queries=(4, 3), keys=(6, 3))


@mistake("factor", forward=scaled_scores)
def root_of_the_key_size_forgotten(dy, cache):
    queries, keys = cache
    return dy @ keys, dy.T @ queries


def rnn(x, Wx, Wh):
    """The last state.  (B, T, D), (D, H), (H, H) -> (B, H)"""
    states = [np.zeros((len(x), len(Wh)))]
    for t in range(x.shape[1]):
        states.append(np.tanh(x[:, t] @ Wx + states[-1] @ Wh))
    return states[-1], (x, Wx, Wh, states)


def rnn_example(rng):
    inputs = normals(rng, x=(5, 4, 2), Wx=(2, 3), Wh=(3, 3))
    return {name: 0.6 * value for name, value in inputs.items()}


@mistake("transpose", forward=rnn)
def state_sent_back_through_the_untransposed_matrix(dy, cache):
    x, Wx, Wh, states = cache
    dx, dWx, dWh, dh = np.zeros_like(x), np.zeros_like(Wx), np.zeros_like(Wh), dy
    for t in reversed(range(x.shape[1])):
        da = dh * (1 - states[t + 1] ** 2)
        dx[:, t] = da @ Wx.T
        dWx += x[:, t].T @ da
        dWh += states[t].T @ da
        dh = da @ Wh
    return dx, dWx, dWh


@mistake("left_out", forward=rnn)
def countdown_stops_before_the_first_step(dy, cache):
    x, Wx, Wh, states = cache
    dx, dWx, dWh, dh = np.zeros_like(x), np.zeros_like(Wx), np.zeros_like(Wh), dy
    for t in range(x.shape[1] - 1, 0, -1):
        da = dh * (1 - states[t + 1] ** 2)
        dx[:, t] = da @ Wx.T
        dWx += x[:, t].T @ da
        dWh += states[t].T @ da
        dh = da @ Wh.T
    return dx, dWx, dWh


def bilinear(p, M, q):
    return ((p @ M) * q).sum(axis=1), (p, M, q)


def bilinear_example(rng):
    return normals(rng, p=(5, 4), M=(4, 3), q=(5, 3))


@mistake("shape", forward=bilinear)
def one_outer_product_returned_for_each_row(dy, cache):
    p, M, q = cache
    dM = dy[:, None, None] * p[:, :, None] * q[:, None, :]
    return dy[:, None] * (q @ M.T), dM, dy[:, None] * (p @ M)


def gather(table, *, ids):
    return table[ids], (table.shape, ids)


def gather_example(rng):
    return {**normals(rng, table=(7, 3)), "ids": rng.permutation([0, 2, 2, 3, 5, 5, 5, 6])}


@mistake("overwritten", forward=gather)
def rows_assigned_in_a_loop(dy, cache):
    shape, ids = cache
    dtable = np.zeros(shape)
    for row, gradient in zip(ids, dy, strict=True):
        dtable[row] = gradient
    return dtable


def biased_rating(user_bias, item_bias, *, users, items):
    return user_bias[users] + item_bias[items], (len(user_bias), len(item_bias), users, items)


def biased_rating_example(rng):
    users, items = rng.permutation([0, 0, 1, 2, 2, 3, 3]), rng.permutation([0, 1, 1, 1, 2, 4, 5])
    return {**normals(rng, user_bias=4, item_bias=6), "users": users, "items": items}


@mistake("overwritten", forward=biased_rating)
def plus_equals_trusted_with_repeated_ids(dy, cache):
    n_users, n_items, users, items = cache
    duser_bias, ditem_bias = np.zeros(n_users), np.zeros(n_items)
    duser_bias[users] += dy
    ditem_bias[items] += dy
    return duser_bias, ditem_bias


def masked_mean(e, *, mask):
    return (e * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True), mask


def masked_mean_example(rng):
    return {**normals(rng, e=(4, 5, 3)), "mask": real_steps()}


@mistake("padding", forward=masked_mean)
def mean_shared_out_to_the_empty_steps_too(dy, cache):
    share = dy / cache.sum(axis=1, keepdims=True)
    return np.repeat(share[:, None], cache.shape[1], axis=1)


def embedding_bag(table, *, ids):
    """The sum of each bag's vectors, where id 0 is padding."""
    return (table[ids] * (ids != 0)[:, :, None]).sum(axis=1), (table.shape, ids)


def embedding_bag_example(rng):
    return {**normals(rng, table=(7, 3)), "ids": rng.integers(1, 7, (4, 5)) * real_steps()}


@mistake("padding", forward=embedding_bag)
def padding_row_trained_like_any_other(dy, cache):
    shape, ids = cache
    dtable = np.zeros(shape)
    np.add.at(dtable, ids, dy[:, None])
    return dtable


def target_attention(history, target, *, mask):
    """The history's items, weighed by their match with the target, with no softmax."""
    weights = np.einsum("btk,bk->bt", history, target) * mask
    return np.einsum("bt,btk->bk", weights, history), (history, target, weights)


def target_attention_example(rng):
    return {**normals(rng, history=(4, 5, 3), target=(4, 3)), "mask": real_steps()}


@mistake("padding", forward=target_attention)
def attention_scores_not_masked_on_the_way_back(dy, cache):
    history, target, weights = cache
    dscores = np.einsum("bk,btk->bt", dy, history)
    dhistory = weights[:, :, None] * dy[:, None] + dscores[:, :, None] * target[:, None]
    return dhistory, np.einsum("bt,btk->bk", dscores, history)


def dense_relu(x, W, b):
    a = x @ W + b
    return np.maximum(a, 0), (x, W, a)


def dense_relu_example(rng):
    return normals(rng, x=(6, 4), W=(4, 3), b=3)


@mistake("relu_mask", forward=dense_relu)
def bias_summed_from_the_unmasked_gradient(dy, cache):
    x, W, a = cache
    da = dy * (a > 0)
    return da @ W.T, x.T @ da, dy.sum(axis=0)


def softmax(z):
    p = np.exp(z - z.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    return p, p


def softmax_example(rng):
    return normals(rng, z=(5, 4))


@mistake("diagonal", forward=softmax)
def softmax_given_the_slope_of_a_sigmoid(dy, cache):
    return dy * cache * (1 - cache)


def log_softmax(z):
    p, _ = softmax(z)
    return np.log(p), p


def log_softmax_example(rng):
    return normals(rng, z=(3, 6))


@mistake("diagonal", forward=log_softmax)
def each_logit_thought_to_move_only_its_own_output(dy, cache):
    return dy - cache * dy


def attention_pool(values, query):
    weights, _ = softmax(values @ query)
    return np.einsum("bt,btk->bk", weights, values), (values, query, weights)


def attention_pool_example(rng):
    return normals(rng, values=(4, 5, 3), query=3)


@mistake("diagonal", forward=attention_pool)
def attention_weights_treated_as_independent(dy, cache):
    values, query, weights = cache
    dscores = np.einsum("bk,btk->bt", dy, values) * (weights - weights**2)
    dvalues = weights[:, :, None] * dy[:, None] + dscores[:, :, None] * query
    return dvalues, np.einsum("bt,btk->k", dscores, values)


def residual_block(x, W1, W2):
    h = np.tanh(x @ W1)
    return x + h @ W2, (x, W1, W2, h)


def residual_block_example(rng):
    return normals(rng, x=(5, 3), W1=(3, 4), W2=(4, 3))


@mistake("left_out", forward=residual_block)
def skip_connection_forgotten(dy, cache):
    x, W1, W2, h = cache
    da = (dy @ W2.T) * (1 - h**2)
    return da @ W1.T, x.T @ da, h.T @ dy


def signed_log(x):
    """Shrinks large numbers of either sign."""
    return np.sign(x) * np.log1p(np.abs(x)), x


def signed_log_example(rng):
    x = rng.normal(0, 3, size=(5, 4))
    x[1, 2] = x[3, 0] = 0
    return {"x": x}


@mistake("nan", forward=signed_log)
def sign_found_by_dividing_by_the_magnitude(dy, cache):
    sign = cache / np.abs(cache)
    return dy * sign * sign / (1 + np.abs(cache))
