import numpy as np

from recsys_scratch.nn.normalization import EPSILON, BatchNormCache


def batch_norm(x, gamma, beta):
    mean, variance = np.mean(x, axis=0), np.var(x, axis=0)
    x_hat = (x - mean) * (variance + EPSILON) ** -0.5
    return x_hat @ np.diag(gamma) + beta, BatchNormCache(x_hat, gamma, mean, variance)


def batch_norm_backward(dy, cache):
    x_hat, gamma, _, variance = cache
    n, std = len(dy), np.sqrt(variance + EPSILON)
    centred = x_hat * std
    dx_hat = dy * gamma
    dvariance = np.sum(dx_hat * centred, axis=0) * -0.5 / std**3
    dmean = np.sum(-dx_hat / std, axis=0) + dvariance * np.mean(-2 * centred, axis=0)
    dx = dx_hat / std + dvariance * 2 * centred / n + dmean / n
    return dx, np.diag(dy.T @ x_hat), np.sum(dy, axis=0)
