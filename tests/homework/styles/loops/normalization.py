import math

import numpy as np

from recsys_scratch.nn.normalization import EPSILON, BatchNormCache


def batch_norm(x, gamma, beta):
    n, width = x.shape
    mean, variance = np.zeros(width, x.dtype), np.zeros(width, x.dtype)
    x_hat, y = x.copy(), np.zeros_like(x)
    for h in range(width):
        mean[h] = sum(x[:, h]) / n
        variance[h] = sum((value - mean[h]) ** 2 for value in x[:, h]) / n
        for i in range(n):
            x_hat[i, h] -= mean[h]
            x_hat[i, h] /= math.sqrt(variance[h] + EPSILON)
            y[i, h] = gamma[h] * x_hat[i, h] + beta[h]
    return y, BatchNormCache(x_hat, gamma, mean, variance)


def batch_norm_backward(dy, cache):
    x_hat, gamma, _, variance = cache
    n, width = dy.shape
    dx, dgamma, dbeta = np.zeros_like(dy), np.zeros_like(gamma), np.zeros_like(gamma)
    for h in range(width):
        scale = gamma[h] / math.sqrt(variance[h] + EPSILON)
        for i in range(n):
            dgamma[h] += dy[i, h] * x_hat[i, h]
            dbeta[h] += dy[i, h]
            for j in range(n):  # output i depends on every input j
                slope = int(i == j) - (1 + x_hat[i, h] * x_hat[j, h]) / n
                dx[j, h] += dy[i, h] * scale * slope
    return dx, dgamma, dbeta
