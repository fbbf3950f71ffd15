import math

import numpy as np

from recsys_scratch.nn.activations import ActivationCache


def each(function, x):
    y = x.copy()
    for index in np.ndindex(x.shape):
        y[index] = function(x[index])
    return y


def logistic(value):
    if value >= 0:
        return 1 / (1 + math.exp(-value))
    return math.exp(value) / (1 + math.exp(value))


def relu(x):
    y = each(lambda value: max(value, 0), x)
    return y, ActivationCache(y)


def relu_backward(dy, cache):
    dx = dy.copy()
    for index in np.ndindex(dx.shape):
        if cache.y[index] <= 0:
            dx[index] = 0
    return dx


def sigmoid(x):
    y = each(logistic, x)
    return y, ActivationCache(y)


def sigmoid_backward(dy, cache):
    dx = dy.copy()
    for index, y in np.ndenumerate(cache.y):
        dx[index] *= y - y * y
    return dx


def tanh(x):
    y = each(math.tanh, x)
    return y, ActivationCache(y)


def tanh_backward(dy, cache):
    return dy * each(lambda y: 1 - y**2, cache.y)
