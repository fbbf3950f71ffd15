import numpy as np

from recsys_scratch.nn.losses import BprCache, LossCache, SampledSoftmaxCache


def log_loss(z, *, y):
    return (y @ np.logaddexp(0, -z) + (1 - y) @ np.logaddexp(0, z)) / z.size, LossCache(z, y)


def log_loss_backward(dloss, cache):
    z, y = cache
    p, not_p = np.exp(-np.logaddexp(0, -z)), np.exp(-np.logaddexp(0, z))
    return dloss * ((1 - y) * p - y * not_p) / z.size


def squared_error(z, *, y):
    return np.linalg.norm(z - y) ** 2 / (2 * z.size), LossCache(z, y)


def squared_error_backward(dloss, cache):
    return -dloss * np.subtract(cache.y, cache.z) / cache.z.size


def bpr_loss(z_pos, z_neg):
    """The cross-entropy of a softmax over the two items."""
    return np.mean(np.logaddexp(z_pos, z_neg) - z_pos), BprCache(z_pos - z_neg)


def bpr_loss_backward(dloss, cache):
    dmargin = dloss * (np.tanh(cache.margin / 2) - 1) / (2 * cache.margin.size)
    return dmargin, -dmargin


def sampled_softmax(z_pos, z_neg, *, log_q):
    scores = np.column_stack([z_pos, z_neg - log_q])
    log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    return -log_p[:, 0].mean(), SampledSoftmaxCache(np.exp(log_p[:, 0]), np.exp(log_p[:, 1:]))


def sampled_softmax_backward(dloss, cache):
    dz_neg = cache.p_neg * (dloss / cache.p_neg.shape[0])
    return -dz_neg.sum(axis=1), dz_neg
