import math

import numpy as np

from recsys_scratch.nn.losses import BprCache, LossCache, SampledSoftmaxCache


def log_sigmoid(value):
    if value >= 0:
        return -math.log1p(math.exp(-value))
    return value - math.log1p(math.exp(value))


def log_loss(z, *, y):
    total = 0.0
    for logit, label in zip(z, y, strict=True):
        total -= label * log_sigmoid(logit) + (1 - label) * log_sigmoid(-logit)
    return total / len(z), LossCache(z, y)


def log_loss_backward(dloss, cache):
    z, y = cache
    dz = np.zeros_like(z)
    for i in range(len(z)):
        dz[i] = dloss * (math.exp(log_sigmoid(z[i])) - y[i]) / len(z)
    return dz


def squared_error(z, *, y):
    total = 0.0
    for i in range(len(z)):
        total += (y[i] - z[i]) ** 2
    return total / (2 * len(z)), LossCache(z, y)


def squared_error_backward(dloss, cache):
    dz = cache.z.copy()
    for i in range(len(dz)):
        dz[i] -= cache.y[i]
        dz[i] *= dloss / len(dz)
    return dz


def bpr_loss(z_pos, z_neg):
    margin, total = z_pos.copy(), 0.0
    for i in range(len(margin)):
        margin[i] -= z_neg[i]
        total -= log_sigmoid(margin[i])
    return total / len(margin), BprCache(margin)


def bpr_loss_backward(dloss, cache):
    dz_pos, dz_neg = np.zeros_like(cache.margin), np.zeros_like(cache.margin)
    for i, margin in enumerate(cache.margin):
        push = dloss * math.exp(log_sigmoid(-margin)) / len(cache.margin)
        dz_pos[i] -= push
        dz_neg[i] += push
    return dz_pos, dz_neg


def sampled_softmax(z_pos, z_neg, *, log_q):
    total, p = 0.0, np.zeros((len(z_pos), 1 + len(log_q)))
    for row in range(len(z_pos)):
        scores = [z_pos[row], *(z - q for z, q in zip(z_neg[row], log_q, strict=True))]
        log_sum = np.logaddexp.reduce(scores)
        total += log_sum - z_pos[row]
        p[row] = [np.exp(score - log_sum) for score in scores]
    return np.float64(total / len(z_pos)), SampledSoftmaxCache(p[:, 0], p[:, 1:])


def sampled_softmax_backward(dloss, cache):
    p_pos, p_neg = cache
    dz_pos, dz_neg = np.zeros_like(p_pos), np.zeros_like(p_neg)
    for row in range(len(p_pos)):
        for j in range(p_neg.shape[1]):
            dz_neg[row, j] = dloss * p_neg[row, j] / len(p_pos)
            dz_pos[row] -= dz_neg[row, j]
    return dz_pos, dz_neg
