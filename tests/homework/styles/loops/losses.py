import math

import numpy as np

from recsys_scratch.nn.losses import BprCache, LossCache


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
